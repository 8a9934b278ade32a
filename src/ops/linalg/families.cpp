#include "ops/families.hpp"

namespace symshape::ops {

void register_linalg_rules(Registry&) {}

}  // namespace symshape::ops
