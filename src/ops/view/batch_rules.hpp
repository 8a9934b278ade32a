#pragma once

#include <symshape/operator_parts.hpp>

// The batch rules of views that do more than move their dimensions up by one.

namespace symshape::ops {

/// The rule's result for the call's own arguments, with `first` in the place of the first. No
/// interpreter sees it.
Tensor result_on(FormulaContext& c, const Tensor& first);
/// A tensor of its own with the layout of `example`.
inline Tensor lookalike(const Tensor& example) {
  return {example.layout(), example.dtype(), example.device()};
}

/// A copy of the batch of `self` as `like`'s dtype and on its device. `format` is each example's.
Tensor copied_batch(BatchContext& batch, const Tensor& self, const Tensor& like,
                    const Value& format);

Value batch_reshape(BatchContext& batch, const Tensor& self, const Dims& sizes);
Value batch_expand(BatchContext& batch, const Tensor& self, const Dims& sizes);
Value batch_permute(BatchContext& batch, const Tensor& self, const Value& dims);
Value batch_unsqueeze(BatchContext& batch, const Tensor& self, const Value& dim);
/// For a view that only reorders dimensions and perhaps conjugates, and has no `_copy` form.
Value batch_permutation(BatchContext& batch, const Tensor& self);
/// For the calls that name no dimension of an example. It leaves the others to the class.
Value batch_without_dims(BatchContext& batch, const Tensor& self);

}  // namespace symshape::ops
