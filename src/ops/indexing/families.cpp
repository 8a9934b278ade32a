#include "ops/families.hpp"

#include "ops/indexing/indexing.hpp"

namespace symshape::ops {

void register_indexing_rules(Registry& registry) {
  register_advanced_index_rules(registry);
  register_gather_rules(registry);
  register_scatter_rules(registry);
  register_embedding_rules(registry);
  register_data_dependent_rules(registry);
  register_scalar_rules(registry);
}

}  // namespace symshape::ops
