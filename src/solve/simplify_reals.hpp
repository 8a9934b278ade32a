#pragma once

#include <vector>

#include "expr/arena.hpp"
#include "solve/ranges.hpp"

// Turns arithmetic on doubles into arithmetic on integers, where no rounding can change the result.

namespace symshape::detail {

/// An expression without floats that equals the rounding or comparison `node`, or null.
Expr as_integers(Arena& arena, Ranges& ranges, Expr node);

/// `value` equals a rounding unless one of `exceptions` holds. Each says that an integer has
/// passed 2**53.
struct ExactUnless {
  Expr value = nullptr;
  std::vector<Expr> exceptions;
};
/// The same for a rounding, with no need of upper bounds. `value` may be null, or longer.
ExactUnless as_integers_while_small(Arena& arena, Ranges& ranges, Expr rounding);

}  // namespace symshape::detail
