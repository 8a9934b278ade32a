#pragma once

#include <cstddef>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/rule.hpp"

// What the formulas of operators that move elements are written with.

namespace symshape::ops {

/// `tensor` with the elements in `sizes`. Unlike `reshape` it needs no guard, since it copies
/// unless a view surely exists.
Tensor reshaped(FormulaContext& c, const Tensor& tensor, const Dims& sizes);
inline Tensor flattened(FormulaContext& c, const Tensor& tensor) {
  return reshaped(c, tensor, {tensor.numel()});
}
/// `tensor` expanded to `sizes`. It makes no call if it has them.
Tensor stretched_to(FormulaContext& c, const Tensor& tensor, const Dims& sizes);
/// `tensor` as `dtype`. It makes no call if it has that, or is undefined.
Tensor in_dtype(FormulaContext& c, const Tensor& tensor, DType dtype);
/// 0, 1, ... `count` - 1 on the device of the call, followed by `trailing` dimensions of size 1.
Tensor counting(FormulaContext& c, SymInt count, int64_t trailing = 0, DType dtype = DType::int64);
/// Zeros on the device of the call.
Tensor blank(FormulaContext& c, const Dims& sizes, DType dtype);

/// For each element of `layout`, where it lies in a storage of `extent` elements.
Tensor storage_places(FormulaContext& c, const Layout& layout, SymInt extent);

/// The first result of the operator `name` on `leading` and this call's arguments from `first` on.
Tensor call_sibling(FormulaContext& c, std::string_view name, Values leading, std::size_t first);

/// The `transpose` of an operator that keeps the elements in their order.
void transpose_reshape(TransposeContext& c, const Tensor& self);
/// The `jvp` of an operator that only moves the elements of its tensors, whatever their dtypes.
Value move_tangents(JvpContext& c);
/// The `jvp` of an operator that is linear in its first operand, and has no derivative by others.
Value linear_in_first(JvpContext& c, const Tensor& self);

/// `stacked`, with memory of its own for each example. An operator that keeps the strides of its
/// operand would otherwise ask whether there are several.
Tensor stacked_apart(BatchContext& batch, const Tensor& example);
/// The batch rule of an operator that takes the batches as they are.
Value batch_as_given(BatchContext& batch);
/// The batch rule of an operator whose first operand is one sample, or with `kRank` several.
template <int64_t kRank>
Value batch_samples(BatchContext& batch, const Tensor& first) {
  return first.rank() >= kRank ? batch_by_folding(batch) : batch_by_stacking(batch);
}
/// `batch_by_folding` for an operator whose argument `index` lists sizes that start with the
/// number of samples.
Value batch_with_sizes(BatchContext& batch, const Tensor& first, std::size_t index);
template <std::size_t kIndex>
Value batch_sized_samples(BatchContext& batch, const Tensor& first) {
  return batch_with_sizes(batch, first, kIndex);
}

}  // namespace symshape::ops
