#pragma once

#include <symshape/shape_env.hpp>

#include "expr/evaluate.hpp"
#include "solve/index/nest.hpp"
#include "solve/index/visit.hpp"
#include "solve/solver.hpp"

// What `LoopNest` answers, in terms of expressions. Each leaves the solver's facts as they were.

namespace symshape::detail::indexing {

Truth decide_in(Solver& solver, const Nest& nest, Expr condition);
Expr simplify_in(Solver& solver, const Nest& nest, Expr index);
Interval bounds_in(Solver& solver, Evaluator& scratch, const Nest& nest, Expr index, LoopSet over);
/// Null if none is found.
Expr stride_in(Solver& solver, const Nest& nest, Expr index, Expr variable);
/// A condition on the sizes under which `min <= index <= max` throughout.
Expr condition_within(Solver& solver, Evaluator& scratch, const Nest& nest, Expr index,
                      const Integer& min, const Integer& max);

}  // namespace symshape::detail::indexing
