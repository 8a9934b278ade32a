#pragma once

#include "ops/operand_checks.hpp"
#include "ops/term.hpp"

// PyTorch's primitives. Eager checks that a call is plain, with no broadcasting and no negative
// dimension, and then runs ATen. So each is those checks and a decomposition.

namespace symshape::ops {

void register_elementwise_prims(Registry& registry);
void register_inductor_prims(Registry& registry);

}  // namespace symshape::ops
