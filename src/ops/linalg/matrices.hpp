#pragma once

#include "ops/operand_checks.hpp"

// What the rules that stand for LAPACK routines share.

namespace symshape::ops {

/// Requires matrices of a dtype that LAPACK has, and gives the sizes of their batch.
Dims matrix_batch(OpContext& op, const Tensor& matrices, std::string_view name);
/// Like `matrix_batch`, for square matrices.
Dims square_batch(OpContext& op, const Tensor& matrices, std::string_view name);
/// New matrices, as the target's routines lay them out.
Tensor new_factor(OpContext& op, const Dims& sizes, DType dtype);
/// The status code of each matrix.
inline Tensor new_info(OpContext& op, const Dims& batch) { return op.empty(batch, DType::int32); }

}  // namespace symshape::ops
