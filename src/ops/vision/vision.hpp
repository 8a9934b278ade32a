#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the operators of torchvision that its file holds.
void register_deformable_convolution(Registry& registry);
void register_region_rules(Registry& registry);

}  // namespace symshape::ops
