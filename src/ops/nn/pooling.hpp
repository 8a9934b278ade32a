#pragma once

#include "ops/view/formula_calls.hpp"

namespace symshape::ops {

/// The result, of `sizes`, of pooling the last `count` dimensions of `self`. It is channels-last if
/// `self` is a whole batch that looks so.
Tensor new_pooled(OpContext& op, const Tensor& self, const Dims& sizes, int64_t count);

/// The elements of `planes` that `indices` name, each within its last `count` dimensions.
Tensor picked_in_planes(FormulaContext& c, const Tensor& planes, const Tensor& indices,
                        int64_t count);

/// The `jvp` of a pooling that returns maxima and their indices.
template <int64_t kCount>
Tensor maxima_jvp(JvpContext& c, const Tensor& self) {
  return along(c, self,
               [&](const Tensor& t) { return picked_in_planes(c, t, c.result(1), kCount); });
}

Value batch_maxima_gradient(BatchContext& batch, int64_t count);

/// Completes the gradient of such a pooling, whose last argument is the indices.
template <int64_t kCount>
void define_maxima_gradient(Definition gradient) {
  gradient.out_same_dtype()
      .shape_only("self")
      .batch(+[](BatchContext& batch) { return batch_maxima_gradient(batch, kCount); })
      .transpose(+[](TransposeContext& c, const Tensor& grad_output) {
        const Tensor& indices = c.arguments().back().as_tensor();
        c.give(grad_output, picked_in_planes(c, c.cotangent(), indices, kCount));
      });
}

/// A pooling of lines as the operator `name` on images of height 1. It takes this call's arguments,
/// where each list gets the `heights` in turn, and returns as many results as this call does.
Value pool_as_images(FormulaContext& c, std::string_view name, const Ints& heights);

}  // namespace symshape::ops
