#include "ops/families.hpp"

#include "ops/nn/families.hpp"

namespace symshape::ops {

void register_seldom_image_rules(Registry& registry) {
  register_grid_sampling(registry);
  register_seldom_adaptive_pooling(registry);
  register_seldom_pooling(registry);
  register_seldom_upsampling(registry);
}

void register_nn_rules(Registry& registry) {
  register_activations(registry);
  register_adaptive_pooling(registry);
  register_attention(registry);
  register_batch_norms(registry);
  register_class_losses(registry);
  register_convolutions(registry);
  register_dropouts(registry);
  register_elementwise_losses(registry);
  register_group_norms(registry);
  register_layer_norms(registry);
  register_pooling(registry);
  register_softmax(registry);
  register_upsampling(registry);
}

void register_layer_kernel_rules(Registry& registry) {
  register_attention_kernels(registry);
  register_batch_norm_kernels(registry);
  register_convolution_kernels(registry);
  register_sync_batch_norm(registry);
  register_transformer_layers(registry);
  register_weight_norms(registry);
}

}  // namespace symshape::ops
