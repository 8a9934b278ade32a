#include "ops/families.hpp"

namespace symshape::ops {

void register_elementwise_rules(Registry&) {}

}  // namespace symshape::ops
