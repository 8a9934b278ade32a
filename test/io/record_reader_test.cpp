#include "io/record_reader.hpp"

#include <doctest/doctest.h>

#include "support/archives.hpp"
#include "support/encodings.hpp"
#include "support/errors.hpp"

namespace symshape::io {
namespace {

/// Each record's `n`, or `!` and the line of a broken one.
std::string read_all(std::string_view bytes) {
  Input input(open_memory(bytes));
  RecordReader reader(input);
  std::string seen;
  while (const auto record = reader.next()) {
    seen += record->error ? "!" + std::to_string(record->line)
                          : std::string(record->value.at("n").raw());
    seen += ' ';
  }
  return seen;
}

using test::utf16;

TEST_CASE("records read the same however they are laid out") {
  for (const std::string_view text :
       {"{\"n\": 1}\n{\"n\": 2}\n", "\xEF\xBB\xBF{\"n\": 1}\r\n\r\n{\"n\": 2}",
        "{\"n\": 1}\r{\"n\": 2}\r", "{\n  \"n\": 1, \"s\": \"}\\\"\"\n}\n{\n  \"n\": 2\n}",
        "{\n\"n\": 1,\n\"a\": [\n{\n}\n]\n}\n{\"n\": 2}", "[{\"n\": 1}, {\"n\": 2}]",
        "\n[\n{\"n\": 1},\n{\"n\": 2}\n]\n", "{\"n\":\n 1}\n\xEF\xBB\xBF{\"n\": 2}"}) {
    CAPTURE(text);
    CHECK(read_all(text) == "1 2 ");
  }
  CHECK(read_all("") == "");
  CHECK(read_all("[]") == "");
}

TEST_CASE("UTF-16 and gzip are undone") {
  for (const bool little_endian : {true, false}) {
    CHECK(read_all(utf16(u"\uFEFF{\"n\": \"é😀\"}\r\n", little_endian)) == "\"é😀\" ");
    CHECK(read_all(utf16(u"{\"n\": 1}", little_endian)) == "1 ");
  }
  CHECK(read_all(test::gzip("{\"n\": 1}\n") + test::gzip("{\"n\": 2}\n")) == "1 2 ");
  CHECK(test::error_of([] { read_all(test::gzip("{\"n\": 1}\n").substr(0, 15)); }) ==
        "invalid_file: the gzip data is cut short");
}

TEST_CASE("a broken record names its line, and the others are still read") {
  CHECK(read_all("{\"n\": 1}\n{\"n\": [2,\n{\"n\": 3}\n") == "1 !2 3 ");
  CHECK(read_all("{\"n\": \"cut\n{\"n\": 2}\n") == "!1 2 ");
  CHECK(read_all("title\n[1, 2]\n{\"n\": 3}") == "!1 !2 3 ");
  CHECK(read_all("{\"n\": 1], \"m\": 2}\n{\"n\": 3}") == "!1 3 ");
  CHECK(read_all("{\n \"n\": 1\n{\n \"n\": 2\n}") == "!1 2 ");
  CHECK(read_all("[{\"n\": 1}, {\"n\": oops}, 7, \"a,]\", {\"n\": 3}]") == "1 !1 !1 !1 3 ");
  CHECK(read_all("[{\"n\": 1},\n") == "1 !2 ");
}

TEST_CASE("records cross the edges of the buffer") {
  std::string text;
  std::string expected;
  for (int n = 0; n < 40; ++n) {
    text += "{\"n\": " + std::to_string(n) + ", \"pad\": \"" + std::string(n * 4001, 'x') + "\"}\n";
    expected += std::to_string(n) + " ";
  }
  CHECK(read_all(text) == expected);
  CHECK(read_all("[" + text + "]") == expected);
}

TEST_CASE("a gzip bomb is refused") {
  const std::string member = test::gzip(std::string(1U << 20, 'x'));
  std::string bomb;
  for (int i = 0; i < 80; ++i) bomb += member;
  CHECK(test::error_kind_of([&] { Input(open_memory(bomb)).rest(); }) == "limit");
}

TEST_CASE("every kind of line break counts as one line") {
  for (const std::string_view line_break : {"\n", "\r\n", "\r"}) {
    const std::string text =
        test::with_line_breaks("{\"n\": 1}\n\n{\"n\": [2,\n{\"n\": 4}\n", line_break);
    CHECK(read_all(text) == "1 !3 4 ");
    CHECK(read_all(test::gzip(utf16(text)) + std::string(512, '\0')) == "1 !3 4 ");
  }
}

TEST_CASE("a file of another format is named as that") {
  const auto complaint = [](const std::string& bytes) {
    return test::error_of([&] { read_all(bytes); });
  };
  CHECK(complaint("\x28\xB5\x2F\xFD....") ==
        "invalid_file: the file is compressed with zstd; unpack it, or use gzip");
  CHECK(complaint(utf16(std::string("\0{\0", 3))) ==
        "invalid_file: the file is UTF-32; save it as UTF-8");
  CHECK(complaint(test::zip({{"a.jsonl", "{}"}})) ==
        "invalid_file: the file is a zip archive; expected JSON records");
}

}  // namespace
}  // namespace symshape::io
