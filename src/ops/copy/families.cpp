#include "ops/families.hpp"

namespace symshape::ops {

void register_copy_rules(Registry&) {}

}  // namespace symshape::ops
