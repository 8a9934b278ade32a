#pragma once

#include "expr/arena.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

inline bool is_extremum(Expr node) { return node->kind == Kind::min || node->kind == Kind::max; }

/// A sum of minima and maxima of sums is linear in each *cell*, where their winners are fixed. This
/// gives the smallest expression of `integer`'s value that joins those linear pieces with at most
/// one `min` and one `max`. It is null if there is none, or if there are many cells.
Expr from_linear_pieces(Arena& arena, Ranges& ranges, Expr integer);

}  // namespace symshape::detail
