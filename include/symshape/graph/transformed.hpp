#pragma once

#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/graph.hpp>

// New graphs from old ones.

namespace symshape {

/// Together they give per-example gradients of the functional program.
struct GraphTransforms {
  /// Adds an output of role `gradient` for each parameter: a weight that requires grad. It is that
  /// of the user's first output. Unless that has no dimensions, a last input takes its gradient.
  bool grad = false;
  /// The user's inputs and outputs, and the gradients, gain a leading dimension, whose size is a
  /// new symbol. Each example draws its own random numbers.
  bool vmap = false;
  /// Nothing is written in place. An output of role `mutation` has the new contents of each input
  /// that was.
  bool functionalize = false;
};

/// `graph` under the transforms, without dead nodes. Its traced guards also say what the transforms
/// relied on. It is valid as long as `context`, whose environment must lack the graph's symbols,
/// and is left as it was.
SYMSHAPE_API Graph transformed(Context& context, const Graph& graph,
                               const GraphTransforms& transforms);

/// `parts` without the nodes whose results nothing needs. Those that write, check something or draw
/// random numbers stay. The nodes must come from a `Graph`, which finds their operators.
SYMSHAPE_API GraphParts without_dead_nodes(GraphParts parts);

}  // namespace symshape
