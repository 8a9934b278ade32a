#include "ops/nn/layer_costs.hpp"

namespace symshape::ops {
namespace {

/// Each element of `side` meets one slice of the weight.
SymInt cost_of_filtering(const Tensor& side, const Tensor& weight) {
  return side.numel() * (2 * product(weight.sizes().slice(1, weight.sizes().size())));
}

SymInt count_rows(const Tensor& tensor) {
  return product(tensor.sizes().slice(0, tensor.sizes().size() - 1));
}

}  // namespace

SymInt conv_cost(ResultContext& op, Unused, const Tensor& weight) {
  return cost_of_filtering(op.result(), weight);
}

SymInt transposed_conv_cost(ResultContext&, const Tensor& input, const Tensor& weight) {
  return cost_of_filtering(input, weight);
}

SymInt convolution_cost(ResultContext& op, const Tensor& input, const Tensor& weight, Unused,
                        Unused, Unused, Unused, bool transposed) {
  return cost_of_filtering(transposed ? input : op.result(), weight);
}

SymInt convolution_backward_cost(ResultContext&, const Tensor& grad_output, const Tensor& input,
                                 const Tensor& weight, Unused, Unused, Unused, Unused,
                                 bool transposed, Unused, SymInt groups, const Value& output_mask) {
  const auto wanted = [&](std::size_t place) { return output_mask.as_list()[place].as_int(); };
  // PyTorch counts the weight's gradient as if there were no groups.
  return cost_of_filtering(transposed ? input : grad_output, weight) *
         (wanted(0) + wanted(1) * groups);
}

SymInt attention_cost(ResultContext& op, const Tensor& query, const Tensor& key,
                      const Tensor& value) {
  return count_rows(op.result()) * key.size(-2) * (2 * (query.size(-1) + value.size(-1)));
}

// The scores are computed again, and each of the two products has two gradients.
SymInt attention_backward_cost(ResultContext&, const Tensor& grad_out, const Tensor& query,
                               const Tensor& key, const Tensor& value) {
  return count_rows(grad_out) * key.size(-2) * (6 * query.size(-1) + 4 * value.size(-1));
}

Value cost_of_length_first(Arguments query_key_value, const Value& offsets, bool is_backward) {
  const Tensor& query = query_key_value[0].as_tensor();
  // Some backward passes are given an empty tensor for none.
  if (query.rank() != 4 || (!offsets.is_none() && !offsets.as_tensor().numel().is(0))) return {};
  const SymInt value_width = query_key_value[2].as_tensor().size(-1);
  return count_rows(query) * query_key_value[1].as_tensor().size(1) *
         (is_backward ? 6 * query.size(-1) + 4 * value_width : 2 * (query.size(-1) + value_width));
}

SymInt recurrent_cost(ResultContext&, const Tensor& input, Unused, const Tensors& params) {
  SymInt weights = 0;
  for (const Tensor& parameter : params) {
    if (parameter.rank() == 2) weights += parameter.numel();
  }
  return count_rows(input) * (2 * weights);
}

SymInt packed_recurrent_cost(ResultContext& op, const Tensor& data, Unused, Unused hx,
                             const Tensors& params) {
  return recurrent_cost(op, data, hx, params);
}

SymInt cell_cost(ResultContext& op, const Tensor& input, Unused hx, const Tensor& w_ih,
                 const Tensor& w_hh) {
  return recurrent_cost(op, input, hx, {w_ih, w_hh});
}

}  // namespace symshape::ops
