#pragma once

#include <vector>

#include "solve/minimise/minimise.hpp"

namespace symshape::detail {

/// Drops each guard that a float is finite, such as `abs(n * scale) < math.inf`, if the others
/// leave only a symbol past 64 bits to break it. No input of a guard is that large.
std::vector<MinimalGuard> without_idle_overflow_guards(Solver& solver,
                                                       std::vector<MinimalGuard> guards);

}  // namespace symshape::detail
