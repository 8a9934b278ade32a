#pragma once

#include <symshape/frontend/compiled.hpp>
#include <unordered_map>

namespace symshape::frontend {

/// The meta values of a running graph.
using Bindings = std::unordered_map<ValueId, Value>;

/// The meta value of `node`, through the interpreters of `context`.
Value evaluate(Context& context, const Node& node, const Bindings& values);

}  // namespace symshape::frontend
