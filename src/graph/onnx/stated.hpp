#pragma once

#include <functional>
#include <symshape/graph/parts.hpp>

// The values of the types that ONNX has.

namespace symshape::graph {

inline bool is_onnx_kind(TensorKind kind) { return kind >= TensorKind::sizes_only; }

/// The value of `type`, whose own sizes are `sizes`. `number` reads one of its `contents`, and
/// gives none if that is unknown.
Tensor make_onnx_value(ShapeEnv& env, const ValueType& type, const Dims& sizes,
                       const std::function<Value(const Formula&)>& number);

/// `value` with its sizes simplified, if it is ONNX's. Having no hints, such a size keeps every
/// case that was open when it was made, even those that a later node has ruled out.
Value with_settled_sizes(Value value);

/// The tensor of `type` if that has only constants, and else an undefined one. ONNX's tensors never
/// change, so every run of a graph can share it.
Tensor shared_onnx_constant(const ValueType& type);

}  // namespace symshape::graph
