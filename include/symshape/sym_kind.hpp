#pragma once

#include <cstdint>
#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

/// The outermost operation of an expression, with Python's meaning. Unless a comment says
/// otherwise there are two operands, both integers or both floats.
enum class SymKind : std::uint8_t {
  constant,  ///< No operands. An integer past 64 bits is not concrete; `str` gives its digits.
  symbol,    ///< No operands. `str` gives its name.
  add,       ///< Two or more, taken from the left, like `mul`, `min` and `max`.
  sub,
  mul,
  neg,  ///< One operand, like `abs`.
  abs,
  floordiv,
  mod,  ///< With the sign of the divisor.
  truediv,
  pow,  ///< A shift is a product or a quotient with a power of 2.
  min,
  max,
  bit_and,  ///< Of integers, like the next two.
  bit_or,
  bit_xor,
  select,    ///< A condition, the value where it holds, and the value elsewhere.
  to_float,  ///< Of one integer.
  sqrt,      ///< Of one float, like the next four, which give integers.
  floor,
  ceil,
  trunc,
  round,
  eq,  ///< A comparison may be of an integer with a float, and is exact.
  ne,
  lt,
  le,
  logical_not,  ///< Of one condition.
  logical_and,  ///< Two or more. Each needs a value only where those before it do not decide.
  logical_or,
  shift_right,   ///< Of two integers. A shift by a small constant is a `floordiv`.
  copysign,      ///< Of two floats.
  round_digits,  ///< A float, and a constant number of decimal digits.
  cos,           ///< Of one float, like all that follow.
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

/// The enumerator's own name, as in `floordiv`.
SYMSHAPE_API std::string_view name(SymKind kind);

}  // namespace symshape
