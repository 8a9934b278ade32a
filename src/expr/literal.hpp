#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/integer.hpp"

// Numbers as Python spells them.

namespace symshape::detail {

/// Decimal, or with `0x`, `0o` or `0b`; underscores may separate digits.
std::optional<Integer> read_integer(std::string_view text);
/// What `float(text)` gives, so also `inf` and `nan`, with a sign.
std::optional<double> read_real(std::string_view text);
/// The shortest expression that gives `value` back, and as a float.
std::string write_real(double value);

}  // namespace symshape::detail
