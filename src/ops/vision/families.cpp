#include "ops/families.hpp"

#include "ops/vision/vision.hpp"

namespace symshape::ops {

void register_vision_rules(Registry& registry) {
  register_deformable_convolution(registry);
  register_region_rules(registry);
}

}  // namespace symshape::ops
