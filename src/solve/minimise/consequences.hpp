#pragma once

#include <vector>

#include "solve/solver.hpp"

namespace symshape::detail {

/// Plain guards on an integer `symbol` that the solver's facts imply and that `before`, an earlier
/// range of it, does not: its value, or else its bounds and congruence. At `Effort::ranges` it does
/// not search for tighter bounds than the range has.
std::vector<Expr> plain_consequences(Solver& solver, Expr symbol, const Range& before,
                                     Effort effort);

}  // namespace symshape::detail
