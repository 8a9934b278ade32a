#pragma once

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

/// The rule of `Gather`.
Tensor gather(OpContext& op, Input data, Input indices, int64_t axis);

}  // namespace symshape::onnx
