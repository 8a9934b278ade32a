#include "ops/families.hpp"

#include "ops/elementwise/pointwise.hpp"

namespace symshape::ops {

void register_elementwise_rules(Registry& registry) {
  register_unary_rules(registry);
  register_activation_rules(registry);
  register_arithmetic_rules(registry);
  register_binary_function_rules(registry);
  register_logic_rules(registry);
  register_selection_rules(registry);
}

}  // namespace symshape::ops
