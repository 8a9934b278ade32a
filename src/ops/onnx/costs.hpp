#pragma once

#include <cstddef>
#include <symshape/operator_parts.hpp>

#include "ops/onnx/rule.hpp"

// The costs of ONNX's operators: 2 for each multiplication of a product, a convolution, an
// attention or a recurrent layer, in whatever dtype. A template's numbers are places of parameters.

namespace symshape::onnx {

/// For an operator whose work depends on data, or on more than its rule reads.
inline Value unknown_cost(ResultContext&) { return {}; }

SymInt matmul_cost(ResultContext& op, Input a);
SymInt gemm_cost(ResultContext& op, Input a);
SymInt einsum_cost(ResultContext& op, const Tensors& inputs, std::string_view equation);

/// Each element of `side` meets one slice of `weight`.
SymInt filtering_cost(Input side, Input weight);
template <std::size_t kWeight>
SymInt conv_cost(ResultContext& op) {
  return filtering_cost(op.result(), op.arguments()[kWeight].as_tensor());
}
SymInt conv_transpose_cost(ResultContext& op, Input x, Input weight);
SymInt recurrent_cost(ResultContext& op, Input x, Input w, Input r);

SymInt attention_cost(ResultContext& op, Input q, Input k, Unused v, Unused mask, Input past_key);
Value multi_head_attention_cost(ResultContext& op, Input q, Input k, Unused v, Unused bias,
                                Unused mask, Unused score_bias, Input past_key, Unused past_value,
                                Input past_length);
Value group_query_attention_cost(ResultContext& op, Unused q, Unused k, Unused v, Unused past_key,
                                 Unused past_value, Unused lengths, Input total_length);
/// For an attention that also projects its input.
SymInt projected_attention_cost(ResultContext& op, Input x, Input weights, Input past);
template <std::size_t kPast, std::size_t kSharesBuffer>
Value self_attention_cost(ResultContext& op, Input x, Input weights) {
  if (!op.arguments()[kSharesBuffer].as_int().is(0)) return {};
  return projected_attention_cost(op, x, weights, op.arguments()[kPast].as_tensor());
}

}  // namespace symshape::onnx
