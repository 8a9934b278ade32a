#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// The derivatives, batch rules and decompositions of matrix products.

namespace symshape::ops {

/// The `matmul` of the two, by the plainest operator that fits their sizes.
Tensor matrix_product(Context& c, const Tensor& left, const Tensor& right);
/// `beta * self + alpha * product`, which does not read `self` if `beta` is 0.
Tensor blended_product(FormulaContext& c, const Tensor& self, const Tensor& product, Scalar beta,
                       Scalar alpha);

/// For `matmul` and the products of fixed ranks.
void product_vjp(VjpContext& c, const Tensor& left, const Tensor& right);
Tensor product_batch(BatchContext& batch, const Tensor& left, const Tensor& right);

/// For `addmm` and its kin.
void added_product_vjp(VjpContext& c, const Tensor& self, const Tensor& left, const Tensor& right,
                       Scalar beta, Scalar alpha);
Tensor added_product_calls(FormulaContext& c, const Tensor& self, const Tensor& left,
                           const Tensor& right, Scalar beta, Scalar alpha);

void linear_vjp(VjpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias);
Tensor linear_calls(FormulaContext& c, const Tensor& input, const Tensor& weight,
                    const Tensor& bias);

/// For a product whose first operand has rows, and whose others the examples share.
Value batch_by_rows(BatchContext& batch, const Tensor& rows);

}  // namespace symshape::ops
