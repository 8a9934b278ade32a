#include "support/files.hpp"

#include <doctest/doctest.h>

#include <fstream>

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

TEST_CASE("an entry whose stated size is off by one is refused") {
  const std::string whole = test::zip({{"b.json", "some text that gets a checksum"}});
  for (const int error : {-1, 1}) {
    std::string archive = whole;
    for (const std::size_t place : {std::size_t{22}, archive.find("PK\x01\x02") + 24}) {
      archive[place] = static_cast<char>(archive[place] + error);
    }
    CHECK(test::error_kind_of([&] { read_entry(archive); }) == "invalid_file");
  }
}

/// Little-endian numbers, each with its width in bytes.
std::string packed(std::initializer_list<std::pair<std::uint64_t, int>> numbers) {
  std::string bytes;
  for (const auto& [number, width] : numbers) {
    for (int i = 0; i < width; ++i) bytes += static_cast<char>(number >> (8 * i));
  }
  return bytes;
}

TEST_CASE("an entry that lies past 4 GiB is read") {
  constexpr std::uint64_t kStart = std::uint64_t{5} << 30;
  constexpr std::uint64_t kInZip64 = 0xFFFFFFFF;
  const std::uint64_t checksum = crc32(0, reinterpret_cast<const Bytef*>("{}"), 2);
  const std::string common = packed({{45, 2}, {0, 8}, {checksum, 4}, {2, 4}, {2, 4}, {6, 2}});
  const std::string entry = "PK\3\4" + common + packed({{0, 2}}) + "b.json{}";
  const std::string directory = "PK\1\2" + packed({{45, 2}}) + common +
                                packed({{12, 2}, {0, 2}, {0, 8}, {kInZip64, 4}}) + "b.json" +
                                packed({{1, 2}, {8, 2}, {kStart, 8}});
  const std::uint64_t directory_start = kStart + entry.size();
  const std::string end =
      "PK\6\6" +
      packed({{44, 8},
              {45, 2},
              {45, 2},
              {0, 8},
              {1, 8},
              {1, 8},
              {directory.size(), 8},
              {directory_start, 8}}) +
      "PK\6\7" + packed({{0, 4}, {directory_start + directory.size(), 8}, {1, 4}}) + "PK\5\6" +
      packed({{0, 4}, {1, 2}, {1, 2}, {directory.size(), 4}, {kInZip64, 4}, {0, 2}});

  // The hole before the entry takes no room on disk.
  const test::TempFile file("PK\3\4");
  std::ofstream(file.path(), std::ios::binary | std::ios::in).seekp(kStart)
      << entry << directory << end;
  CHECK(Input(open_zip_file_entry(file.path(), rank_json)).rest() == "{}");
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
