#include "io/json_writer.hpp"

#include <fmt/format.h>
#include <utf8.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace symshape::io {
namespace {

using namespace std::string_view_literals;

constexpr auto kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (std::size_t c = 0x20; c < 0x80; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

bool is_plain(unsigned char c) { return kIsPlain[c]; }

void append_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (c == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
}

}  // namespace

/// Appends at once, after a comma if one is due. Each call into `std::string` is slow.
template <class... Pieces>
void JsonWriter::put(Pieces... pieces) {
  const std::string_view comma(", ", after_value_ ? 2 : 0);
  after_value_ = true;
  std::array<char, 128> joined;
  if ((comma.size() + ... + pieces.size()) > joined.size()) {
    ((out_ += comma) += ... += pieces);
    return;
  }
  char* end = std::copy_n(comma.data(), 2, joined.data()) - (2 - comma.size());
  ((end = std::copy(pieces.begin(), pieces.end(), end)), ...);
  out_.append(joined.data(), static_cast<std::size_t>(end - joined.data()));
}

void JsonWriter::quote(std::string_view text, std::string_view closing) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return is_plain(c); })) {
    return put("\""sv, text, closing);
  }
  put("\""sv);
  append_escaped(out_, utf8::replace_invalid(text));
  out_ += closing;
}

JsonWriter& JsonWriter::open(char bracket) {
  put(std::string_view(&bracket, 1));
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  quote(name, "\": ");
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  put(json);
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  quote(text, "\"");
  return *this;
}

JsonWriter& JsonWriter::integer(std::int64_t number) {
  const fmt::format_int digits(number);
  return raw({digits.data(), digits.size()});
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
