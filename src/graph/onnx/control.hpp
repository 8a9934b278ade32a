#pragma once

#include <optional>

#include "graph/infer/evaluator.hpp"

// ONNX's operators with subgraphs. Unlike PyTorch's, its branches may differ in rank, and the
// values that its loops carry may grow.

namespace symshape::graph {

/// The arguments are the condition; the regions are `then_branch` and `else_branch`.
Value run_onnx_if(Evaluator& evaluator, const Node& node, Arguments arguments);
/// The arguments are the trip count, the condition and the carried values.
Value run_onnx_loop(Evaluator& evaluator, const Node& node, Arguments arguments);
/// The arguments are a list of the inputs, `num_scan_inputs`, `scan_input_axes`,
/// `scan_output_axes`, and whether there is a batch as in opset 8. The directions may follow.
Value run_onnx_scan(Evaluator& evaluator, const Node& node, Arguments arguments);
Value run_onnx_sequence_map(Evaluator& evaluator, const Node& node, Arguments arguments);

/// The one element of a condition or a count, or none if it is unknown.
Value sole_element(ShapeEnv& env, const Value& scalar);
/// `then` where `condition` holds, and else `otherwise`. Without a condition, data decides.
Tensor merge_onnx(ShapeEnv& env, const std::optional<SymBool>& condition, const Tensor& then,
                  const Tensor& otherwise);

}  // namespace symshape::graph
