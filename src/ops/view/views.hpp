#pragma once

#include "ops/rule.hpp"

// The view rules that composite rules are written with.

namespace symshape::ops {

Tensor view(OpContext& op, const Tensor& self, const Dims& sizes);
Tensor reshape(OpContext& op, const Tensor& self, const Dims& sizes);
Tensor flatten_dims(OpContext& op, const Tensor& self, int64_t first, int64_t last);
Tensor expand(OpContext& op, const Tensor& self, const Dims& sizes);
Tensor permute(OpContext& op, const Tensor& self, const Ints& dims);
Tensor transpose(OpContext& op, const Tensor& self, int64_t dim0, int64_t dim1);
Tensor movedim(OpContext& op, const Tensor& self, int64_t source, int64_t destination);
Tensor unsqueeze(OpContext& op, const Tensor& self, int64_t dim);
Tensor squeeze_dim(OpContext& op, const Tensor& self, int64_t dim);
Tensor select_index(OpContext& op, const Tensor& self, int64_t dim, SymInt index);
Tensor slice(OpContext& op, const Tensor& self, int64_t dim, std::optional<SymInt> start,
             std::optional<SymInt> end, SymInt step);
Tensor narrow(OpContext& op, const Tensor& self, int64_t dim, SymInt start, SymInt length);
Tensor diagonal(OpContext& op, const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2);
Tensor as_strided(OpContext& op, const Tensor& self, const Dims& sizes, const Dims& strides,
                  std::optional<SymInt> offset);
/// `self` if it is contiguous in `format`, else a copy that is.
Tensor contiguous(OpContext& op, const Tensor& self, MemoryFormat format);
/// `self` if it has `dtype`, else a copy that has.
Tensor to_dtype(OpContext& op, const Tensor& self, DType dtype);

}  // namespace symshape::ops
