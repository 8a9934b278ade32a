#pragma once

#include "ops/operand_checks.hpp"
#include "ops/term.hpp"

// What the activations share with their gradients.

namespace symshape::ops {

/// The kernels convert each `Scalar` to the dtype that they compute in.
void require_numbers_fit(OpContext& op, DType dtype);
/// The result of a kernel that writes into a tensor like `self`, to which `weight` broadcasts.
Tensor prelu_kernel(OpContext& op, const Tensor& self, const Tensor& weight);
/// The first half of `self` along `dim`.
Tensor gated_half(OpContext& op, const Tensor& self, int64_t dim);

void register_activation_gradients(Registry& registry);

}  // namespace symshape::ops
