#include "ops/families.hpp"

#include "ops/copy/copies.hpp"

namespace symshape::ops {

void register_copy_rules(Registry& registry) {
  register_clone_rules(registry);
  register_join_rules(registry);
  register_rearranging_rules(registry);
  register_padding_rules(registry);
  register_patch_rules(registry);
}

}  // namespace symshape::ops
