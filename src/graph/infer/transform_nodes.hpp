#pragma once

#include "graph/infer/evaluator.hpp"

// The nodes whose regions run under a transform, or in the service of one.

namespace symshape::graph {

Value run_custom_function(Evaluator& evaluator, const Node& node, Arguments arguments);
Value run_grad(Evaluator& evaluator, const Node& node, Arguments arguments);
Value run_vmap(Evaluator& evaluator, const Node& node, Arguments arguments);

}  // namespace symshape::graph
