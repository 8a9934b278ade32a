#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// The costs of products, as PyTorch's `FlopCounterMode` has them: 2 for each multiplication of a
// product of matrices, and nothing where eager multiplies by a vector or elementwise.

namespace symshape::ops {

/// For `mm`, `bmm` and their like, whose first parameter is the left factor.
SymInt product_cost(ResultContext& op, const Tensor& left);
/// For `addmm` and `baddbmm`.
SymInt added_product_cost(ResultContext& op, Unused addend, const Tensor& left);
/// For `matmul` and `linear`.
SymInt matmul_cost(ResultContext& op, const Tensor& left, const Tensor& right);
SymInt multi_dot_cost(ResultContext& op, const Tensors& factors);

SymInt einsum_cost(ResultContext& op, std::string_view equation, const Tensors& operands,
                   const std::optional<Ints>& path);
SymInt tensordot_cost(ResultContext& op, const Tensor& self, const Tensor& other,
                      const Ints& dims_self, const Ints& dims_other);
SymInt inner_cost(ResultContext& op, const Tensor& self, const Tensor& other);

}  // namespace symshape::ops
