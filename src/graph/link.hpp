#pragma once

#include "graph/data.hpp"

namespace symshape::graph {

/// Fills in `data` from its parts: checks their structure, numbers the nodes, finds the operators
/// and binds their arguments. With `trusts_ops`, a node that has an `op` is taken as bound.
void link(Data& data, const Registry& registry, bool trusts_ops);

}  // namespace symshape::graph
