#pragma once

#include <string>
#include <string_view>

namespace symshape::test {

inline std::string utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

/// ASCII `text` as Windows saves "Unicode": little-endian, after a byte order mark.
inline std::string utf16(std::string_view text) {
  return utf16(u"\uFEFF" + std::u16string(text.begin(), text.end()), true);
}

/// `text` with `line_break` in place of each line feed.
inline std::string with_line_breaks(std::string_view text, std::string_view line_break) {
  std::string changed;
  for (const char& c : text) changed += c == '\n' ? line_break : std::string_view(&c, 1);
  return changed;
}

}  // namespace symshape::test
