#pragma once

#include "ops/recurrent/steps.hpp"

namespace symshape::ops {

/// Checks `states` and the parameters of each layer, and gives the features of the output. An LSTM
/// whose cell state is wider than its hidden state has a projection after each layer.
SymInt stack_features(OpContext& op, const Tensor& input, SymInt batch, const Tensors& states,
                      const LayerStack& stack);
/// The output and the last states of `stack`, for sequences of one length.
Tensors stack_results(OpContext& op, const Tensor& input, const Tensors& states,
                      const LayerStack& stack, bool batch_first);

}  // namespace symshape::ops
