#pragma once

#include <span>
#include <vector>

#include "solve/minimise/minimise.hpp"

// The list as it was given, which is what the minimiser starts from and has to beat.

namespace symshape::detail {

/// The span may point at `condition` itself.
std::span<const Expr> conjuncts(const Expr& condition);

/// Where a power has no value for us, Python does not raise but gives a float or a complex number.
/// So a guard with such a power cannot be left to reject there by itself.
bool has_partial_power(Expr guard);

/// Whether `defined`, which says where a guard has a value, repeats much of that guard. For an `or`
/// of divisions it has a part for each, which holds all those before it.
bool is_repetitive(Expr defined);

struct GivenPart {
  Expr condition;
  std::size_t place;
};

/// The conjuncts of `conditions`, less the repetitive ones that only say where another has a value.
std::vector<GivenPart> given_parts(Solver& solver, std::span<const Expr> conditions);

/// `result`, or else `given` if that has fewer operators.
std::vector<MinimalGuard> shorter_list(Solver& solver, std::vector<MinimalGuard> result,
                                       std::vector<GivenPart> given);

}  // namespace symshape::detail
