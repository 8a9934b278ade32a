#pragma once

#include "ops/rule.hpp"

namespace symshape::ops {

/// The sizes of the `matmul` of tensors of sizes `left` and `right`.
Dims matmul_sizes(OpContext& op, const Dims& left, const Dims& right);

}  // namespace symshape::ops
