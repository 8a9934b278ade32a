#pragma once

#include "frontend/variables/kinds.hpp"

// Lists, tuples and dicts as trees whose leaves are all other values.

namespace symshape::frontend {

struct Leaves {
  Vars leaves;
  /// Equal for trees of the same containers and keys.
  std::string structure;
};

Leaves leaves_of(Trace& trace, Var tree);
/// A copy of `tree` with `change` of each leaf, in order.
Var map_leaves(Trace& trace, Var tree, const std::function<Var(Var)>& change);

}  // namespace symshape::frontend
