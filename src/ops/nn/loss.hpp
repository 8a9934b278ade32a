#pragma once

#include "ops/rule.hpp"

namespace symshape::ops {

/// The `reduction` that keeps a loss for each element. Every other value gives a single number.
inline constexpr int64_t kNoReduction = 0;

inline Tensor new_loss(OpContext& op, const Dims& sizes, DType dtype, int64_t reduction) {
  return op.empty(reduction == kNoReduction ? sizes : Dims(), dtype);
}

}  // namespace symshape::ops
