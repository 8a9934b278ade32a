#pragma once

#include "solve/solver.hpp"

namespace symshape::detail {

/// For a condition on one symbol that repeats with a short period: a single test of a remainder
/// that agrees with it on the symbol's residue class. Null if there is none.
Expr as_remainder_test(Solver& solver, Expr condition);

}  // namespace symshape::detail
