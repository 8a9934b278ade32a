#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace symshape::detail {

bool is_name_character(char letter);

/// Whether `text` is an ASCII identifier of Python, and no keyword.
bool is_python_name(std::string_view text);

/// A Python literal in single quotes, on one line. A byte that is not UTF-8 becomes the surrogate
/// that Python's `surrogateescape` gives it.
std::string python_quoted(std::string_view text);

/// Reads a literal in either kind of quotes off the front of `rest`.
std::optional<std::string> take_python_string(std::string_view& rest);

}  // namespace symshape::detail
