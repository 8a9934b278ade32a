#pragma once

#include "solve/solver.hpp"

// Ranges and forms that take proofs, at `Effort::built_in`. They are for users who ask for them:
// operators make do with `Solver::range` and `Solver::simplify`, which cost far less.

namespace symshape::detail {

/// `solver.range(integer)`, with each end moved in as far as the solver can prove. It is empty only
/// if the facts contradict each other.
Range proved_range(Solver& solver, Expr integer);

/// `solver.simplify(expr)`, and then without the operands of a `min` or `max` that are proved to
/// lose, and with a constant for each part that is proved to be one.
Expr proved_form(Solver& solver, Expr expr);

}  // namespace symshape::detail
