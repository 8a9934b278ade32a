#pragma once

#include <span>

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

/// The sizes of `parts` side by side along `axis`. There is at least one.
Dims joined_sizes(OpContext& op, std::span<const Input> parts, int64_t axis);
/// The consecutive parts of `input` that have `lengths` along `axis`, which must use it up.
Tensors cut_into(OpContext& op, Input input, int64_t axis, const Entries& lengths);

}  // namespace symshape::onnx
