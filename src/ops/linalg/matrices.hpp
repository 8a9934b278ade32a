#pragma once

#include "ops/operand_checks.hpp"

// What the rules that stand for LAPACK routines share.

namespace symshape::ops {

/// The arguments of the call without its `out`s.
Arguments given_operands(const OpContext& op);
/// Gives back `results`, for an operator that computes in its `out`s only if they are empty or fit.
/// It lays any other out in a way that is not modelled.
Tensors computed_in_outs(OpContext& op, Tensors results);

/// Requires matrices of a dtype that LAPACK has, and gives the sizes of their batch. Some operators
/// call no routine for an empty operand, and so then take any dtype of the domain `if_empty`.
Dims matrix_batch(OpContext& op, const Tensor& matrices, std::string_view name,
                  std::optional<Domain> if_empty = std::nullopt);
/// Like `matrix_batch`, for square matrices.
Dims square_batch(OpContext& op, const Tensor& matrices, std::string_view name,
                  std::optional<Domain> if_empty = std::nullopt);
inline SymInt shorter_side(const Tensor& matrices) {
  return min(matrices.size(-2), matrices.size(-1));
}
/// Whether the right-hand side `b` is a vector, or has one for each matrix of `a`.
bool holds_vectors(OpContext& op, const Tensor& a, const Tensor& b);

/// New matrices, as the target's routines lay them out.
Tensor new_factor(OpContext& op, const Dims& sizes, DType dtype);
/// The same, with the batch and the dtype of `like`.
Tensor new_matrices(OpContext& op, const Tensor& like, SymInt rows, SymInt columns);
/// What stands for a result that was not asked for.
inline Tensor omitted_factor(OpContext& op, DType dtype) { return op.empty({0}, dtype); }
/// The status code of each matrix.
inline Tensor new_info(OpContext& op, const Dims& batch) { return op.empty(batch, DType::int32); }

}  // namespace symshape::ops
