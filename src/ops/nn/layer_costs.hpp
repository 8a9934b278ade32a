#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// The costs of convolutions, attention and recurrent layers, as PyTorch's `FlopCounterMode` has
// them: 2 for each multiplication of their products, whatever a mask or the padding spares.

namespace symshape::ops {

SymInt conv_cost(ResultContext& op, Unused input, const Tensor& weight);
SymInt transposed_conv_cost(ResultContext& op, const Tensor& input, const Tensor& weight);
/// For `convolution` and `_convolution`, which may be either.
SymInt convolution_cost(ResultContext& op, const Tensor& input, const Tensor& weight, Unused bias,
                        Unused stride, Unused padding, Unused dilation, bool transposed);
SymInt convolution_backward_cost(ResultContext& op, const Tensor& grad_output, const Tensor& input,
                                 const Tensor& weight, Unused bias_sizes, Unused stride,
                                 Unused padding, Unused dilation, bool transposed,
                                 Unused output_padding, SymInt groups, const Value& output_mask);

/// For operands of `[..., length, width]`.
SymInt attention_cost(ResultContext& op, const Tensor& query, const Tensor& key,
                      const Tensor& value);
SymInt attention_backward_cost(ResultContext& op, const Tensor& grad_out, const Tensor& query,
                               const Tensor& key, const Tensor& value);

/// For operands of `[batch, length, heads, width]`. Not known if `offsets` pack the sequences,
/// whose lengths are then data.
Value cost_of_length_first(Arguments query_key_value, const Value& offsets, bool is_backward);
/// The numbers are the places of the parameters.
template <std::size_t kQuery, std::size_t kOffsets>
Value length_first_cost(ResultContext& op) {
  return cost_of_length_first(op.arguments().subspan(kQuery), op.arguments()[kOffsets], false);
}
inline Value length_first_backward_cost(ResultContext& op) {
  return cost_of_length_first(op.arguments().subspan(1), op.arguments()[6], true);
}

SymInt recurrent_cost(ResultContext& op, const Tensor& input, Unused hx, const Tensors& params);
SymInt packed_recurrent_cost(ResultContext& op, const Tensor& data, Unused batch_sizes, Unused hx,
                             const Tensors& params);
SymInt cell_cost(ResultContext& op, const Tensor& input, Unused hx, const Tensor& w_ih,
                 const Tensor& w_hh);

}  // namespace symshape::ops
