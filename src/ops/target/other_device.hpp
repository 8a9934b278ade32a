#pragma once

#include "ops/target/target.hpp"

namespace symshape::ops {

/// For a device without a target of its own. It promises nothing in which the CPU and CUDA differ.
const Target& target_of_other_devices();

}  // namespace symshape::ops
