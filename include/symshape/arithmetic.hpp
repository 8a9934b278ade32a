#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/value.hpp>

// Python's arithmetic on numbers whose types are known only at run time.

namespace symshape {

enum class Arithmetic : std::uint8_t {
  add,
  sub,
  mul,
  truediv,
  floordiv,
  mod,
  pow,
  lshift,
  rshift,
  bit_and,
  bit_or,
  bit_xor,
  eq,
  ne,
  lt,
  le,
  gt,
  ge,
  min,
  max,
  logical_and,  ///< Gives a boolean, and both operands are evaluated.
  logical_or,
  logical_not,
  neg,
  pos,
  invert,
  abs,
  floor,
  ceil,
  trunc,
  round,
  to_float,
  sqrt,
  select,        ///< A condition, then two numbers of one type.
  round_digits,  ///< `round(x, digits)`. Symbolic digits are guarded.
  copysign,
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

/// The name of the function in Python's `operator`, `math` or `builtins`: `add`, `and_`, `floor`,
/// `float`. The others are `and`, `or`, `select` and `round_digits`.
SYMSHAPE_API std::string_view name(Arithmetic operation);
SYMSHAPE_API std::optional<Arithmetic> parse_arithmetic(std::string_view name);

/// Mixed operands become floats. Like the operators of `sym.hpp` it `check`s that the result has a
/// value. Throws `invalid_argument` for operands of the wrong number or kind.
SYMSHAPE_API Value compute(ShapeEnv& env, Arithmetic operation, Arguments operands);
/// Python's `bool(number)`, as a condition.
SYMSHAPE_API SymBool truth(const Value& number);
/// Whether it is a number that is no constant.
SYMSHAPE_API bool is_symbolic(const Value& value);

}  // namespace symshape
