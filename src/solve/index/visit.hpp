#pragma once

#include "expr/evaluate.hpp"
#include "solve/index/algebra.hpp"

namespace symshape::detail::indexing {

/// Inclusive. An end is null if there is none.
struct Interval {
  Expr min = nullptr;
  Expr max = nullptr;
};

/// The exact range of the normal form `p`, if it names only variables of `over`, and those span a
/// small box with constant ends. Else `known`, which holds the range.
Interval tightened_by_visit(Algebra& algebra, Evaluator& evaluator, Expr p, LoopSet over,
                            const Interval& known);

}  // namespace symshape::detail::indexing
