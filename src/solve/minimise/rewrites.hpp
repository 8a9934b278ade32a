#pragma once

#include <span>
#include <string_view>

#include "solve/solver.hpp"

namespace symshape::detail {

/// A step towards plain guards. Its result has the value of the comparison wherever that has one
/// and the solver's facts hold. It is null where the step does not apply.
struct GuardRewrite {
  std::string_view name;
  Expr (*apply)(Solver& solver, Expr comparison);
};

/// In the order in which they are tried, on comparisons of integers.
std::span<const GuardRewrite> guard_rewrites();

/// `condition` after the rewrites, within `and` and `or` too. Often it is a conjunction.
Expr rewrite_guard(Solver& solver, Expr condition);

}  // namespace symshape::detail
