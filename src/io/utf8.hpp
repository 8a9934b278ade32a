#pragma once

#include <string>
#include <string_view>

namespace symshape::io {

/// The length of the well-formed character that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text);
/// The length of the longest well-formed start of `text`.
std::size_t valid_utf8_prefix(std::string_view text);
void append_utf8(std::string& out, char32_t code);

}  // namespace symshape::io
