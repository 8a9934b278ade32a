#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its file.
void register_activations(Registry& registry);
void register_adaptive_pooling(Registry& registry);
void register_attention(Registry& registry);
void register_batch_norms(Registry& registry);
void register_class_losses(Registry& registry);
void register_convolutions(Registry& registry);
void register_dropouts(Registry& registry);
void register_elementwise_losses(Registry& registry);
void register_group_norms(Registry& registry);
void register_grid_sampling(Registry& registry);
void register_layer_norms(Registry& registry);
void register_pooling(Registry& registry);
void register_seldom_adaptive_pooling(Registry& registry);
void register_seldom_pooling(Registry& registry);
void register_seldom_upsampling(Registry& registry);
void register_softmax(Registry& registry);
void register_upsampling(Registry& registry);

/// These make up `register_layer_kernel_rules`.
void register_attention_kernels(Registry& registry);
void register_batch_norm_kernels(Registry& registry);
void register_convolution_kernels(Registry& registry);
void register_sync_batch_norm(Registry& registry);
void register_transformer_layers(Registry& registry);
void register_weight_norms(Registry& registry);

}  // namespace symshape::ops
