#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace symshape::io {

/// Appends JSON to a string, on one line, and places the commas itself:
///
///     out.begin_object().field("id", "a").key("sizes").begin_array().value(2).end_array();
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& null() { return raw("null"); }
  /// Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& value(std::string_view text);
  /// Reads back as the same float: `2.0`, and bare `NaN` and `Infinity` as Python writes them.
  JsonWriter& value(double number);
  template <std::integral Int>
  JsonWriter& value(Int number) {
    if constexpr (std::same_as<Int, bool>) return raw(number ? "true" : "false");
    return integer(static_cast<std::int64_t>(number));
  }
  template <class T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  /// A value that is JSON already, such as the digits of a big integer.
  JsonWriter& raw(std::string_view json);

  template <class T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }
  /// An array of all that `range` holds.
  template <class Range>
  JsonWriter& array(const Range& range) {
    begin_array();
    for (const auto& element : range) value(element);
    return end_array();
  }

 private:
  JsonWriter& integer(std::int64_t number);
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void quote(std::string_view text, std::string_view closing);
  template <class... Pieces>
  void put(Pieces... pieces);

  std::string& out_;
  bool after_value_ = false;
};

}  // namespace symshape::io
