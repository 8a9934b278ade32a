#include "ops/families.hpp"

#include "ops/quantisation/families.hpp"

namespace symshape::ops {

void register_quantisation_rules(Registry& registry) {
  register_fake_quantisation(registry);
  register_integer_conversions(registry);
  register_learned_grids(registry);
  register_observers(registry);
  register_packed_weights(registry);
}

}  // namespace symshape::ops
