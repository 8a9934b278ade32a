#pragma once

#include "ops/rule.hpp"

namespace symshape::ops {

/// The result, of `sizes`, of pooling the last `count` dimensions of `self`. It is channels-last if
/// `self` is a whole batch that looks so.
Tensor new_pooled(OpContext& op, const Tensor& self, const Dims& sizes, int64_t count);

}  // namespace symshape::ops
