#pragma once

#include "expr/node.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

/// Whether `condition` is sure to have `value`, by the quick half of linear reasoning: from the
/// outside in, each division, `min` and `max` of a comparison is replaced by what bounds it, until
/// ranges settle the rest. It builds no node, and uses no fact that relates two terms.
bool holds_by_descent(Expr condition, bool value, Ranges& ranges);

}  // namespace symshape::detail
