#include "ops/families.hpp"

#include "ops/factory/factories.hpp"

namespace symshape::ops {

void register_factory_rules(Registry& registry) {
  register_filled_rules(registry);
  register_sequence_rules(registry);
  register_random_rules(registry);
}

void register_seldom_factory_rules(Registry& registry) {
  register_distribution_rules(registry);
  register_seldom_sequence_rules(registry);
  register_sampler_rules(registry);
  register_out_factory_rules(registry);
}

}  // namespace symshape::ops
