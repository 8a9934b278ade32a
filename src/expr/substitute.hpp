#pragma once

#include <functional>

#include "expr/arena.hpp"

namespace symshape::detail {

/// `expr` with each node for which `replacement` gives an expression replaced by that, in canonical
/// form. It asks from the top down, gets null for a node to keep, and does not look into what it
/// puts in. Null if that leaves no value anywhere, as `x // y` with 0 for `y`. An operand of `and`,
/// `or` or a select may lose its value without harm if the others protect it.
Expr substitute(Arena& arena, Expr expr, const std::function<Expr(Expr)>& replacement);
/// The same, for the one node `from`.
Expr substitute(Arena& arena, Expr expr, Expr from, Expr to);

/// The condition under which Python evaluates the printed text of `expr` without an error.
Expr definedness(Arena& arena, Expr expr);

}  // namespace symshape::detail
