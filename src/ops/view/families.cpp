#include "ops/families.hpp"

namespace symshape::ops {

void register_view_rules(Registry&) {}

}  // namespace symshape::ops
