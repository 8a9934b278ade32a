#pragma once

#include "solve/answers.hpp"
#include "solve/budget.hpp"
#include "solve/problem.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

/// Evaluates `problem` at every point of its symbols' ranges, if the budget is enough for all. It is
/// what settles arithmetic on doubles and on bits.
Finding enumerate(const Problem& problem, Ranges& ranges, Budget& budget);

}  // namespace symshape::detail
