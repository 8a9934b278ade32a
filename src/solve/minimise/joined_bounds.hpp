#pragma once

#include <span>
#include <vector>

#include "solve/minimise/minimise.hpp"

namespace symshape::detail {

/// Where one equation of `conditions` became two bounds that a quotient can state, as
/// `int(math.log2(n)) == 7` does, makes them one guard again: `n // 128 == 1`.
std::vector<MinimalGuard> with_bounds_joined(Arena& arena, std::vector<MinimalGuard> guards,
                                             std::span<const Expr> conditions);

}  // namespace symshape::detail
