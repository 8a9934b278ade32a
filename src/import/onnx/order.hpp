#pragma once

#include "import/onnx/model.hpp"

namespace symshape::onnx {

/// Puts each node of `graph` and of its subgraphs after those whose outputs it reads, and otherwise
/// keeps their order. Gives the names that it reads and does not define. Throws `invalid_file` for
/// a cycle.
Names sort_nodes(GraphProto& graph);

}  // namespace symshape::onnx
