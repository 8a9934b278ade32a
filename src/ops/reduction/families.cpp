#include "ops/families.hpp"

namespace symshape::ops {

void register_reduction_rules(Registry&) {}

}  // namespace symshape::ops
