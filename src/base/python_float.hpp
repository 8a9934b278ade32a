#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/integer.hpp"

// Python's arithmetic on floats, for expressions and guard programs alike. A function gives nothing
// where Python raises an error or gives a complex number.

namespace symshape::detail {

enum class RealOp : std::uint8_t {
  add,
  sub,
  mul,
  div,
  floordiv,
  mod,
  pow,
  min,
  max,
  copysign,
  round_digits,  ///< `round(a, b)` for a whole `b`.
  // These have one operand.
  neg,
  abs,
  // These are functions of Python's `math`.
  sqrt,
  cos,
  cosh,
  sin,
  sinh,
  tan,
  tanh,
  asin,
  acos,
  atan,
  asinh,
  exp,
  log,
  log2,
};

/// The name of the enumerator. From `sqrt` on it is that of Python's function, and of C's.
std::string_view name_of(RealOp op);

/// An operation of one operand ignores `b`.
std::optional<double> apply_real(RealOp op, double a, double b = 0);

enum class Rounding : std::uint8_t { floor, ceil, trunc, round };

/// What is not finite stays so.
inline double to_whole(Rounding rounding, double a) {
  if (rounding == Rounding::floor) return std::floor(a);
  if (rounding == Rounding::ceil) return std::ceil(a);
  if (rounding == Rounding::trunc || std::isinf(a)) return std::trunc(a);
  // The IEEE remainder rounds ties to even whatever rounding mode the host has set.
  return a - std::remainder(a, 1.0);
}
std::optional<Integer> round_real(Rounding rounding, double a);

/// `a / b`, which is `float(a)` if `b` is 1.
std::optional<double> divide_to_real(const Integer& a, const Integer& b);

}  // namespace symshape::detail
