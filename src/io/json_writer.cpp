#include "io/json_writer.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "io/utf8.hpp"

namespace symshape::io {
namespace {

bool is_plain(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x20 && byte < 0x80 && c != '"' && c != '\\';
}

/// Appends the character that `text` starts with, and returns its length.
std::size_t append_special(std::string& out, std::string_view text) {
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte >= 0x80) {
    const std::size_t length = utf8_length(text);
    out += length > 0 ? text.substr(0, length) : "\\ufffd";
    return length > 0 ? length : 1;
  }
  out += '\\';
  if (byte == '\n') {
    out += 'n';
  } else if (byte >= 0x20) {
    out += text[0];
  } else {
    out += byte < 0x10 ? "u000" : "u001";
    out += "0123456789abcdef"[byte & 0xF];
  }
  return 1;
}

}  // namespace

void JsonWriter::separate() {
  if (after_value_) {
    out_ += ',';
    out_ += ' ';
  }
  after_value_ = true;
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  out_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ':';
  out_ += ' ';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  out_ += json;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
  out_ += '"';
  while (!text.empty()) {
    std::size_t plain = 0;
    while (plain < text.size() && is_plain(text[plain])) ++plain;
    out_.append(text.data(), plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_special(out_, text));
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::integer(std::int64_t number) {
  std::array<char, 24> digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return raw({digits.data(), end});
}

JsonWriter& JsonWriter::value(double number) {
  if (std::isnan(number)) return raw("NaN");
  if (std::isinf(number)) return raw(number > 0 ? "Infinity" : "-Infinity");
  std::array<char, 32> digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  const std::string_view text(digits.data(), end);
  raw(text);
  if (text.find_first_of(".e") == std::string_view::npos) out_ += ".0";
  return *this;
}

}  // namespace symshape::io
