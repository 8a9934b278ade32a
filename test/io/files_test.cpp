#include "support/files.hpp"

#include <doctest/doctest.h>

#include "io/atomic_file.hpp"
#include "io/input.hpp"
#include "io/zip.hpp"
#include "support/archives.hpp"
#include "support/errors.hpp"

namespace symshape::io {
namespace {

using test::error_of;

int rank_json(std::string_view name) { return name.ends_with(".json") ? 1 : 0; }

std::string read_entry(std::string_view archive) {
  return std::string(Input(open_zip_memory_entry(archive, rank_json)).rest());
}

TEST_CASE("an entry of an archive is read from a file or from memory") {
  const std::string archive = test::zip({{"a/weights", "0123"}, {"a/b.json", "{}"}});
  const test::TempFile file(archive);
  CHECK(is_zip(archive));
  CHECK(read_entry(archive) == "{}");
  CHECK(Input(open_zip_file_entry(file.path(), rank_json)).rest() == "{}");
  CHECK(open_zip_memory_entry(test::zip({{"other", ""}}), rank_json) == nullptr);
}

TEST_CASE("a cut or damaged archive is refused") {
  std::string archive = test::zip({{"b.json", "some text that gets a checksum"}});
  const std::string complaint = "invalid_file: the zip archive is cut short or damaged";
  CHECK(error_of([&] { read_entry(archive.substr(0, archive.size() / 2)); }) == complaint);
  archive[45] ^= 1;
  CHECK(error_of([&] { read_entry(archive); }) == complaint);
}

TEST_CASE("an entry that claims to be a bomb is not unpacked") {
  std::string archive = test::zip({{"b.json", "{}"}});
  constexpr std::size_t kTopByteOfUnpackedSize = 27;
  archive[archive.find("PK\x01\x02") + kTopByteOfUnpackedSize] = 0x7F;
  CHECK(test::error_kind_of([&] { read_entry(archive); }) == "limit");
}

TEST_CASE("lines come without their breaks") {
  Input input(open_memory("a\r\n\nb"));
  CHECK(input.next_line() == "a");
  CHECK(input.next_line() == "");
  CHECK(input.line() == 3);
  CHECK(input.next_line() == "b");
  CHECK(!input.next_line());
}

TEST_CASE("a file is replaced whole, and a failure names it") {
  const test::TempFile file("the old content");
  write_file_atomically(file.path(), "new");
  CHECK(file.read() == "new");
  const std::string missing = file.path() + ".folder/file";
  CHECK(error_of([&] { write_file_atomically(missing, ""); }) ==
        "invalid_file: cannot write " + missing + ": No such file or directory");
  CHECK(error_of([&] { Input input(missing); }) ==
        "invalid_file: cannot read " + missing + ": No such file or directory");
}

}  // namespace
}  // namespace symshape::io
