#include "ops/families.hpp"

namespace symshape::ops {

void register_indexing_rules(Registry&) {}

}  // namespace symshape::ops
