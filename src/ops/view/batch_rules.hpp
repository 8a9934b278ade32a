#pragma once

#include <symshape/operator_parts.hpp>

// The batch rules of views that do more than move their dimensions up by one.

namespace symshape::ops {

Value batch_reshape(BatchContext& batch, const Tensor& self, const Dims& sizes);
Value batch_expand(BatchContext& batch, const Tensor& self, const Dims& sizes);
Value batch_permute(BatchContext& batch, const Tensor& self, const Value& dims);
Value batch_unsqueeze(BatchContext& batch, const Tensor& self, const Value& dim);
Value batch_matrix_transpose(BatchContext& batch, const Tensor& self);
/// For a view of the last two dimensions.
Value batch_matrices(BatchContext& batch, const Tensor& self);

}  // namespace symshape::ops
