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

void register_seldom_reduction_rules(Registry& registry) {
  register_sample_statistic_rules(registry);
  register_histogram_rules(registry);
  register_calculus_rules(registry);
  register_segment_rules(registry);
}

}  // namespace symshape::ops
