#include "ops/families.hpp"

namespace symshape::ops {

void register_nn_rules(Registry&) {}

}  // namespace symshape::ops
