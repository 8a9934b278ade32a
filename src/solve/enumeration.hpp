#pragma once

#include "expr/evaluate.hpp"
#include "solve/answers.hpp"
#include "solve/budget.hpp"
#include "solve/problem.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

/// Evaluates `problem` at every point of its symbols' ranges, which settles arithmetic on doubles
/// and on bits. If the budget is too small for that, it looks for a model among the points near 0.
Finding enumerate(const Problem& problem, Ranges& ranges, Evaluator& evaluator, Budget& budget);

}  // namespace symshape::detail
