#include "ops/families.hpp"

#include "ops/reduction/reductions.hpp"

namespace symshape::ops {

void register_reduction_rules(Registry& registry) {
  register_total_rules(registry);
  register_running_total_rules(registry);
  register_statistic_rules(registry);
  register_norm_rules(registry);
  register_order_rules(registry);
}

}  // namespace symshape::ops
