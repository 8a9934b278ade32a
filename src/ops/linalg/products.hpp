#pragma once

#include "ops/rule.hpp"

namespace symshape::ops {

/// The kernels promote nothing.
void require_factors(OpContext& op, const Tensor& left, const Tensor& right);
/// The sizes of the `matmul` of tensors of sizes `left` and `right`.
Dims matmul_sizes(OpContext& op, const Dims& left, const Dims& right);
/// The sizes of a product of factors of fixed ranks, whose batch dimension is not broadcast.
Dims product_sizes(OpContext& op, const Tensor& left, int64_t left_rank, const Tensor& right,
                   int64_t right_rank);

}  // namespace symshape::ops
