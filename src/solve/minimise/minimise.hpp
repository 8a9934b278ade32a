#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "solve/solver.hpp"

namespace symshape::detail {

struct MinimalGuard {
  Expr condition;
  /// The places of the conditions that it came from, ascending and never empty.
  std::vector<std::size_t> inputs;
};

/// A short list that accepts what `conditions` accept, wherever the bounds and facts of `solver`
/// hold. A condition accepts where it has a value and is true; give parsed text as
/// `defined and value`. The result never has more operators than the conditions. Unless they are
/// shorter as they stand, or the budget ends, none of its guards can be shown at `effort` to follow
/// from the others. They come in the order of their first inputs, with those that may lack a value
/// last. A list that is found to accept nothing becomes the one guard `False`. The solver's facts
/// are left as they were.
std::vector<MinimalGuard> minimise(Solver& solver, std::span<const Expr> conditions,
                                   Effort effort = Effort::built_in);

}  // namespace symshape::detail
