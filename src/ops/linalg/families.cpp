#include "ops/families.hpp"

#include "ops/linalg/families.hpp"

namespace symshape::ops {

void register_linalg_rules(Registry& registry) {
  register_products(registry);
}

}  // namespace symshape::ops
