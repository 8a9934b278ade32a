#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its folder.
void register_view_rules(Registry& registry);
void register_seldom_view_rules(Registry& registry);
void register_seldom_copy_rules(Registry& registry);
void register_seldom_indexing_rules(Registry& registry);
void register_seldom_image_rules(Registry& registry);
void register_vision_rules(Registry& registry);
void register_elementwise_rules(Registry& registry);
void register_factory_rules(Registry& registry);
void register_reduction_rules(Registry& registry);
void register_copy_rules(Registry& registry);
void register_indexing_rules(Registry& registry);
void register_nn_rules(Registry& registry);
void register_product_rules(Registry& registry);
void register_layer_kernel_rules(Registry& registry);
void register_linalg_rules(Registry& registry);
void register_recurrent_rules(Registry& registry);
void register_quantisation_rules(Registry& registry);
void register_collective_rules(Registry& registry);
/// These are seldom used, and so come late.
void register_special_function_rules(Registry& registry);
void register_seldom_factory_rules(Registry& registry);
void register_seldom_loss_rules(Registry& registry);
void register_seldom_reduction_rules(Registry& registry);
void register_optimizer_rules(Registry& registry);
void register_prims_rules(Registry& registry);
void register_foreach_rules(Registry& registry);

}  // namespace symshape::ops
