#pragma once

#include "ops/rule.hpp"

namespace symshape::ops {

/// Checks the sizes and the strides of a grouped product, and gives its result.
Tensor grouped_result(OpContext& op, const Tensor& left, const Tensor& right, const Tensor& offs,
                      const Tensor& bias, DType dtype);

}  // namespace symshape::ops
