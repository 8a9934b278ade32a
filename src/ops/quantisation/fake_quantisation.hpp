#pragma once

#include "ops/term.hpp"

namespace symshape::ops {

/// The result, and the mask of the elements that are in range.
Tensors rounded_with_mask(OpContext& op, const Tensor& self, SymInt min, SymInt max);
/// For an operator whose second result is that mask.
Value through_mask_jvp(JvpContext& c, const Tensor& self);
void require_channel_grids(OpContext& op, const Tensor& self, const Tensor& scale,
                           const Tensor& zero_point, int64_t axis);

/// The decomposition of an operator that is `kWithMask` but for the mask.
template <OverloadName kWithMask>
Value without_mask(FormulaContext& c) {
  const Value both = call_in_order(c, kWithMask.text, c.arguments());
  return both.as_list()[0];
}

}  // namespace symshape::ops
