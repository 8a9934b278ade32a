#include "ops/families.hpp"

#include "ops/copy/copies.hpp"

namespace symshape::ops {

void register_copy_rules(Registry& registry) {
  register_clone_rules(registry);
  register_join_rules(registry);
  register_padding_rules(registry);
  register_rearranging_rules(registry);
  register_shift_rules(registry);
  register_triangle_rules(registry);
}

void register_seldom_copy_rules(Registry& registry) {
  register_assembling_rules(registry);
  register_diagonal_rules(registry);
  register_patch_rules(registry);
  register_seldom_clone_rules(registry);
  register_seldom_join_rules(registry);
  register_seldom_padding_rules(registry);
  register_shuffle_rules(registry);
}

}  // namespace symshape::ops
