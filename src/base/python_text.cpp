#include "base/python_text.hpp"

#include <utf8.h>
#include <algorithm>
#include <charconv>

namespace symshape::detail {
namespace {

constexpr std::string_view kKeywords[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};

void append_hex(std::string& out, std::string_view prefix, unsigned byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += prefix;
  out += kDigits[byte >> 4U];
  out += kDigits[byte & 0xfU];
}

std::optional<unsigned> take_hex_byte(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix) || rest.size() < prefix.size() + 2) return std::nullopt;
  const char* digits = rest.data() + prefix.size();
  unsigned byte = 0;
  if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
  rest.remove_prefix(prefix.size() + 2);
  return byte;
}

/// Reads what follows a backslash.
bool take_escape(std::string_view& rest, std::string& out) {
  if (const auto code = take_hex_byte(rest, "x")) {
    utf8::append(static_cast<char32_t>(*code), out);
    return true;
  }
  if (const auto byte = take_hex_byte(rest, "udc")) {
    out += static_cast<char>(*byte);
    return *byte >= 0x80;
  }
  constexpr std::string_view kWritten = "\\'\"nrt";
  constexpr std::string_view kMeant = "\\'\"\n\r\t";
  const std::size_t place = rest.empty() ? std::string_view::npos : kWritten.find(rest.front());
  if (place == std::string_view::npos) return false;
  out += kMeant[place];
  rest.remove_prefix(1);
  return true;
}

}  // namespace

bool is_name_character(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

bool is_python_name(std::string_view text) {
  if (text.empty() || (text.front() >= '0' && text.front() <= '9')) return false;
  // No keyword ends in a digit, as most names of symbols do.
  return std::all_of(text.begin(), text.end(), is_name_character) &&
         (text.back() <= '9' ||
          !std::binary_search(std::begin(kKeywords), std::end(kKeywords), text));
}

std::string python_quoted(std::string_view text) {
  std::string out = "'";
  auto invalid = utf8::find_invalid(text.begin(), text.end());
  for (auto at = text.begin(); at != text.end(); ++at) {
    const auto byte = static_cast<unsigned char>(*at);
    if (at == invalid) {
      append_hex(out, "\\udc", byte);
      invalid = utf8::find_invalid(at + 1, text.end());
    } else if (byte < 0x20 || byte == 0x7f) {
      append_hex(out, "\\x", byte);
    } else {
      if (byte == '\\' || byte == '\'') out += '\\';
      out += *at;
    }
  }
  return out + "'";
}

std::optional<std::string> take_python_string(std::string_view& rest) {
  if (!rest.starts_with('\'') && !rest.starts_with('"')) return std::nullopt;
  const char quote = rest.front();
  std::string_view body = rest.substr(1);
  std::string out;
  while (!body.empty()) {
    const char letter = body.front();
    body.remove_prefix(1);
    if (letter == quote) {
      rest = body;
      return out;
    }
    if (letter != '\\') {
      out += letter;
    } else if (!take_escape(body, out)) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace symshape::detail
