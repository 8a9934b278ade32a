#include "ops/onnx/costs.hpp"

#include "ops/linalg/product_costs.hpp"

namespace symshape::onnx {
namespace {

SymInt length_of_past(Input past) { return past.present() ? past.size(-2) : 0; }

}  // namespace

SymInt matmul_cost(ResultContext& op, Input a) { return ops::product_cost(op, a.tensor()); }

SymInt gemm_cost(ResultContext& op, Input a) {
  return a.tensor().numel() * (2 * op.result().size(1));
}

SymInt einsum_cost(ResultContext& op, const Tensors& inputs, std::string_view equation) {
  return ops::einsum_cost(op, equation, inputs, std::nullopt);
}

SymInt filtering_cost(Input side, Input weight) {
  return side.tensor().numel() * (2 * product(weight.sizes().slice(1, weight.sizes().size())));
}

SymInt conv_transpose_cost(ResultContext&, Input x, Input weight) {
  return filtering_cost(x, weight);
}

SymInt recurrent_cost(ResultContext&, Input x, Input w, Input r) {
  return x.size(0) * x.size(1) * (2 * (w.tensor().numel() + r.tensor().numel()));
}

// Each element of the queries, and each of the result, meets each key.
SymInt attention_cost(ResultContext& op, Input q, Input k, Unused, Unused, Input past_key) {
  return 2 * (q.tensor().numel() + op.result().numel()) * (k.size(-2) + length_of_past(past_key));
}

Value multi_head_attention_cost(ResultContext& op, Input q, Input k, Unused, Unused, Unused, Unused,
                                Input past_key, Unused, Input past_length) {
  if (past_key.present() && past_length.present()) return {};
  const SymInt queries = k.present() ? q.tensor().numel() : op.result().numel();
  const SymInt keys = !k.present() ? q.size(1) : k.size(k.rank() == 4 ? 2 : 1);
  return 2 * (queries + op.result().numel()) * (keys + length_of_past(past_key));
}

Value group_query_attention_cost(ResultContext& op, Unused, Unused, Unused, Unused, Unused, Unused,
                                 Input total_length) {
  const std::span<const Value> total = total_length.elements();
  if (total.empty() || total[0].is_none()) return {};
  return 4 * op.result().numel() * total[0].as_int();
}

SymInt projected_attention_cost(ResultContext& op, Input x, Input weights, Input past) {
  // The columns are those of the queries, as many of the keys, and those of the values.
  const SymInt twice_queries_and_values = weights.size(1) + op.result().size(-1);
  const SymInt keys = x.size(1) + length_of_past(past);
  return x.size(0) * x.size(1) * (2 * weights.tensor().numel() + twice_queries_and_values * keys);
}

}  // namespace symshape::onnx
