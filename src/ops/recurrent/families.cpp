#include "ops/families.hpp"

#include "ops/recurrent/families.hpp"

namespace symshape::ops {

void register_recurrent_rules(Registry& registry) {
  register_fused_cells(registry);
  register_library_layers(registry);
  register_packed_sequences(registry);
  register_recurrent_layers(registry);
}

}  // namespace symshape::ops
