#include "ops/families.hpp"

namespace symshape::ops {

void register_factory_rules(Registry&) {}

}  // namespace symshape::ops
