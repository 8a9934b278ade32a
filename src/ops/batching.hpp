#pragma once

#include <symshape/operator_parts.hpp>

// What batch rules share. An undefined tensor, which stands for a missing operand, stays undefined.

namespace symshape::ops {

/// Calls the operator on the whole batch, with another argument at `index`.
Value call_wholes_with(BatchContext& batch, std::size_t index, Value argument);
/// Gives the examples of `whole` leading dimensions of size 1.
Tensor pad_rank(Context& context, Tensor whole, std::int64_t example_rank);
/// Where the dimension or dimensions `dims` of an example lie in its batch, after `first`. None if
/// `dims` is missing, empty or out of range: what those mean varies with the operator.
Value shifted_dims(const Value& dims, std::int64_t rank, Ints first = {});

/// `sizes` after the batch size.
Dims batched_sizes(const BatchContext& batch, Dims sizes);
/// The whole of `example`, with the batch in dimension 0 even if all examples share it.
Tensor stacked(BatchContext& batch, const Tensor& example);
/// The whole of `example`, such that it broadcasts against batches of examples of `rank`.
Tensor aligned(BatchContext& batch, const Tensor& example, std::int64_t rank);
/// `tensor` with its dimension `from` at `to`. Both count from the start.
Tensor move_dim(Context& context, const Tensor& tensor, std::int64_t from, std::int64_t to);
/// All examples joined along their dimension `dim`, one after another.
Tensor folded(BatchContext& batch, const Tensor& example, std::int64_t dim = 0);
/// Undoes `folded` for result `index`, of which `joined` holds all examples along `dim`.
Tensor unfolded(BatchContext& batch, const Tensor& joined, std::int64_t dim = 0,
                std::size_t index = 0);
/// `whole`, whose elements are in the right order, in the sizes of the batch of result `index`.
Tensor shaped_as_result(BatchContext& batch, const Tensor& whole, std::size_t index = 0);

/// The batch rule of an operator that treats the first dimension of all its tensors and results as
/// one of independent samples.
Value batch_by_folding(BatchContext& batch);
/// The batch rule of an operator whose tensors may all have the same further leading dimensions.
Value batch_by_stacking(BatchContext& batch);

}  // namespace symshape::ops
