#include "ops/families.hpp"

#include "ops/indexing/indexing.hpp"

namespace symshape::ops {

void register_indexing_rules(Registry& registry) {
  register_advanced_index_rules(registry);
  register_data_dependent_rules(registry);
  register_embedding_rules(registry);
  register_gather_rules(registry);
  register_scalar_rules(registry);
  register_scatter_rules(registry);
  register_slice_scatter_rules(registry);
}

void register_seldom_indexing_rules(Registry& registry) {
  register_bag_rules(registry);
  register_indexing_gradients(registry);
  register_seldom_advanced_index_rules(registry);
  register_seldom_data_dependent_rules(registry);
  register_seldom_embedding_rules(registry);
  register_seldom_gather_rules(registry);
  register_seldom_scalar_rules(registry);
  register_seldom_scatter_rules(registry);
  register_search_rules(registry);
}

}  // namespace symshape::ops
