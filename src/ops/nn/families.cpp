#include "ops/families.hpp"

#include "ops/nn/families.hpp"

namespace symshape::ops {

void register_nn_rules(Registry& registry) {
  register_adaptive_pooling(registry);
  register_attention(registry);
  register_batch_norms(registry);
  register_convolutions(registry);
  register_dropouts(registry);
  register_layer_norms(registry);
  register_pooling(registry);
  register_recurrent_layers(registry);
  register_softmax(registry);
  register_upsampling(registry);
}

}  // namespace symshape::ops
