#pragma once

#include <functional>

#include "expr/arena.hpp"
#include "solve/budget.hpp"
#include "solve/facts.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

struct MonotoneContext {
  Arena& arena;
  const Facts& facts;
  Ranges& ranges;
  Budget& budget;
  /// Whether a condition is seen to fail at some point. It only saves trying to prove that one.
  std::function<bool(Expr condition)> seems_false;
};

/// Whether `condition` is sure to have `value` wherever it has one, by descent through products.
///
/// A polynomial that grows with one of its factors is at least what it is at a lower bound of that
/// factor, so the bound may take the factor's place. Bounds come from what a factor is, as `n - 1`
/// does for `f % n`, from the facts, and from comparing it with the others. That proves how large
/// padded, pooled and tiled tensors are, and that an index in mixed radix stays inside its tensor.
bool holds_by_monotony(Expr condition, bool value, const MonotoneContext& context);

/// Whether `condition` is a comparison with a product in it, or joins one with others. Only then
/// can it hold by monotony.
bool compares_products(Expr condition);

/// A symbol that `condition` divides by and that may have either sign, or null. That stops
/// `holds_by_monotony`, which can be asked for each sign.
Expr divisor_of_either_sign(Expr condition, Ranges& ranges);

}  // namespace symshape::detail
