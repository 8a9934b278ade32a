#include "io/json.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "io/json_writer.hpp"
#include "support/errors.hpp"

namespace symshape::io {
namespace {

using test::error_kind_of;
using test::error_of;

TEST_CASE("values are found by key and by index, in any order") {
  JsonDocument document;
  const Json root = document.parse(R"({"b": [1, {"c": "x\n\u00e9"}, true], "a": null, "d": -2.5})");
  CHECK(root.at("d").as_double() == -2.5);
  CHECK(root.at("b").at(1).at("c").as_string() == "x\né");
  CHECK(root.at("b").at(2).as_bool());
  CHECK(root.at("b").items().size() == 3);
  CHECK(root.at("b").at(1).raw() == R"({"c": "x\n\u00e9"})");
  CHECK(!root.at("a"));
  CHECK(root.find("z").is_missing());
  CHECK(root.find("z").items().size() == 0);
}

TEST_CASE("long lists keep their values and their paths, also in a document that is used again") {
  const auto repeated = [](const std::string& item, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += item + std::to_string(i) + "], ";
    return text;
  };
  JsonDocument document;
  for (const int before : {3000, 0, 1500}) {
    const Json root =
        document.parse("[" + repeated("[", before) + "[" + repeated("[{}, ", 2000) + "[]]]");
    const Json inner = root.at(before);
    CHECK(inner.items().size() == 2001);
    CHECK(inner.at(1999).at(1).as_int() == 1999);
    if (before > 0) CHECK(root.at(before - 1).at(0).as_int() == before - 1);
    CHECK(error_of([&] { inner.at(1200).at(0).fail("is odd"); }) ==
          "invalid_argument: line 1: `[" + std::to_string(before) + "][1200][0]` is odd");
  }
}

TEST_CASE("numbers are exact, and Python's bare words are floats") {
  JsonDocument document;
  const Json list =
      document.parse("[-9223372036854775808, 9223372036854775808 , NaN, -Infinity, 1e999, 2.0]");
  CHECK(list.at(0).as_int() == std::numeric_limits<std::int64_t>::min());
  CHECK(list.at(1).is_big_int());
  CHECK(list.at(1).raw() == "9223372036854775808");
  CHECK(std::isnan(list.at(2).as_double()));
  CHECK(list.at(3).as_double() == -std::numeric_limits<double>::infinity());
  CHECK(std::isinf(list.at(4).as_double()));
  CHECK(list.at(5).is_real());
  CHECK(list.at(5).as_int() == 2);
  CHECK(error_kind_of([&] { list.at(2).as_int(); }) == "invalid_argument");
}

TEST_CASE("an accessor's error names the line, the path and the expected type") {
  JsonDocument document;
  const Json root = document.parse("{\"a\":\n {\"b\": [0, \"x\"]}}", 7);
  CHECK(error_of([&] { root.at("a").at("b").at(1).as_int(); }) ==
        "invalid_argument: line 8: `a.b[1]` must be an integer, not a string");
  CHECK(error_of([&] { root.at("query"); }) ==
        "invalid_argument: line 7: the record has no key `query`");
}

TEST_CASE("text that is not JSON is refused") {
  JsonDocument document;
  for (const std::string_view text :
       {"", "x", "{", "{\"a\": }", "[1 2]", "[1,]", "[\"a\": 1]", "{\"a\": \"b\" : 1}",
        "[\"a\" \"b\"]", "[tru]", "{\"a\": 1} {}", "{\"a\": [}", "[\"\xE9\"]", "[inf]", "[1x]",
        "{'a': 1}", "[\"a\nb\"]", "[[1]", "{\"a\": {\"b\": 1}"}) {
    CAPTURE(text);
    CHECK(error_kind_of([&] { document.parse(text); }) == "invalid_file");
  }
}

TEST_CASE("nesting has a limit") {
  JsonDocument document;
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(document.parse(nested(kMaxJsonDepth)).is_array());
  CHECK(error_kind_of([&] { document.parse(nested(100000)); }) == "limit");
}

TEST_CASE("the writer places commas, escapes text and keeps floats floats") {
  std::string out;
  JsonWriter json(out);
  json.begin_object().field("a\"", "\n\x01é\xFF").key("b").begin_array();
  json.value(1).value(2.0).value(true).value(std::optional<int>()).end_array().end_object();
  CHECK(out == R"({"a\"": "\n\u0001é�", "b": [1, 2.0, true, null]})");
}

TEST_CASE("a key that comes twice is refused, since readers differ on which counts") {
  JsonDocument document;
  CHECK(test::error_of([&] { document.parse("{\"min\": 1, \"max\": 2,\n\"m\\u0069n\": 3}"); }) ==
        "invalid_file: line 2: the key `min` comes twice in one object; remove one");
  CHECK(document.parse(R"({"abc": {"abc": 1}, "axc": 2})").at("axc").as_int() == 2);
}

TEST_CASE("a text with too many values is refused before it is parsed") {
  const std::string text = "[" + std::string(kMaxJsonValues, ',');
  CHECK(test::error_of([&] { JsonDocument().parse(text); }) ==
        "limit: line 1: the JSON has more than 16,000,000 values");
}

TEST_CASE("what follows a text that does not close changes nothing") {
  for (const std::string text : {R"({"a": {"b": 1})", R"(["a")"}) {
    for (const char next : {'}', ']', ',', ':', ' '}) {
      const std::string padded = text + std::string(kJsonPadding, next);
      CHECK(error_of([&] {
              JsonDocument().parse_padded({padded.data(), text.size()});
            }) ==
            "invalid_file: line 1: not valid JSON: it is cut short, or a quote or a bracket is not "
            "closed");
    }
  }
}

TEST_CASE("strings with and without escapes may follow each other in any way") {
  JsonDocument document;
  const Json root = document.parse(R"({"a\\" : "\"" , "" :"", "b":["c\n", "d" ], "\u0065": "f"})");
  CHECK(root.at("a\\").as_string() == "\"");
  CHECK(root.at("").as_string().empty());
  CHECK(root.at("b").at(0).as_string() == "c\n");
  CHECK(root.at("b").at(1).as_string() == "d");
  CHECK(root.at("e").as_string() == "f");
}

}  // namespace
}  // namespace symshape::io
