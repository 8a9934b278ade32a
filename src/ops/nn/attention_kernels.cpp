// CUDA's kernels of attention: flash, memory-efficient and cuDNN's. Each has a form for operands of
// `[batch, heads, length, width]`, and an inner one that also takes sequences of several lengths.

#include <symshape/aten.hpp>
#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/nn/attention.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// Where the heads are in an operand of the outer forms, and in one of the inner forms.
constexpr int64_t kHeadsFirst = -3;
constexpr int64_t kLengthFirst = -2;

SymInt rounded_up(SymInt size, int64_t multiple) {
  return floordiv(size + (multiple - 1), multiple) * multiple;
}

/// What NVIDIA's kernels do need not hold for another device's.
Tensor new_result_on_gpu(OpContext& op, Layout layout, DType dtype, bool confirmed = true) {
  layout.promised = layout.promised && confirmed && op.device().type == DeviceType::cuda;
  return op.empty_strided(std::move(layout), dtype);
}

Tensor new_like_operand(OpContext& op, const Tensor& operand) {
  return new_result_on_gpu(op, like_layout(op, operand.layout()), operand.dtype());
}

void require_kernel_operands(OpContext& op, const Tensor& query, const Tensor& key,
                             const Tensor& value, int64_t heads_dim, int64_t rank = 4) {
  for (const Tensor* operand : {&query, &key, &value}) {
    require_rank(op, *operand, "each of query, key and value", rank);
    require_floating(op, *operand, "each of query, key and value");
    require_dtype(op, *operand, "each of key and value", query.dtype());
  }
  op.require(equal(drop_last(key.sizes(), 1), drop_last(value.sizes(), 1)),
             "key {} and value {} may differ only in their last size", key, value);
  op.require(query.size(-1) == key.size(-1) && (rank < 4 || query.size(0) == key.size(0)),
             "query {} and key {} must agree in batch and head size", query, key);
  const SymInt heads = key.size(heads_dim);
  op.require(heads > 0, "key {} must have heads", key);
  op.require(query.size(heads_dim) % heads == 0,
             "the heads of key {} must divide those of query {}", key, query);
}

void require_bias(OpContext& op, const Tensor& bias, const Tensor& query, const Tensor& key) {
  if (!bias.defined()) return;
  require_broadcasts_to(op, bias.sizes(), joined(drop_last(query.sizes(), 1), {key.size(2)}),
                        "attn_bias");
}

void require_gradient(OpContext& op, const Tensor& grad_out, const Tensor& query,
                      const Tensor& value) {
  require_sizes(op, grad_out, "grad_out", joined(drop_last(query.sizes(), 1), {value.size(-1)}));
  require_dtype(op, grad_out, "grad_out", query.dtype());
}

void require_no_dropout(FormulaContext& c, Scalar dropout_p) {
  if (may_be_set(dropout_p)) c.unsupported("only its backward kernel knows what it has dropped");
}

Tensor new_seed(OpContext& op) { return op.empty({}, DType::int64); }

template <std::size_t kPlace>
bool drops(OpContext& op) {
  return may_be_set(op.arguments()[kPlace]);
}

// The flash kernel.

void require_flash_operands(OpContext& op, const Tensor& query, const Tensor& key,
                            const Tensor& value, int64_t heads_dim, int64_t rank = 4) {
  constexpr int64_t kAlignment = 8;
  constexpr int64_t kWidestHead = 256;
  require_kernel_operands(op, query, key, value, heads_dim, rank);
  op.require(item_size(query.dtype()) <= 2, "query must have half precision, but is {}", query);
  require_sizes(op, value, "value", key.sizes());
  op.require(query.size(-1) % kAlignment == 0 && query.size(-1) <= kWidestHead,
             "the head size of {} must be padded to a multiple of 8, up to 256", query);
}

/// The output, the logarithms of the softmax's sums, two states of the generator, and a mask.
/// `rows` are the sizes of those logarithms.
Tensors flash_results(OpContext& op, const Tensor& query, const Dims& rows, bool debugs) {
  const DType dtype = item_size(query.dtype()) == 1 ? DType::bfloat16 : query.dtype();
  Tensor mask = op.empty({0}, dtype);
  if (debugs) {
    Dims padded{op.unbacked_size(0, std::nullopt), rows[rows.size() - 2],
                op.unbacked_size(0, std::nullopt), op.unbacked_size(0, std::nullopt)};
    if (rows.size() == 3) padded[0] = rows[0];
    mask = new_result_on_gpu(op, dense_layout(padded), dtype, false);
  }
  // AMD's and Intel's kernels keep a seed and an offset.
  const bool has_seed = op.device().type == DeviceType::hip || op.device().type == DeviceType::xpu;
  return {new_result_on_gpu(op, like_layout(op, query.layout()), dtype),
          op.empty(rows, DType::float32), has_seed ? new_seed(op) : op.empty({2}, DType::uint64),
          has_seed ? new_seed(op) : op.empty({}, DType::uint64), mask};
}

Values flash(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value, Unused,
             Unused, bool debugs) {
  require_flash_operands(op, query, key, value, kHeadsFirst);
  const Tensors made = flash_results(op, query, drop_last(query.sizes(), 1), debugs);
  return {made[0], made[1], {}, {}, query.size(2), key.size(2), made[2], made[3], made[4]};
}

Values quantised_flash(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                       Unused, Unused, Unused, Unused dropout_p, Unused is_causal, bool debugs) {
  return flash(op, query, key, value, dropout_p, is_causal, debugs);
}

Tensors inner_flash(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                    const Tensor& query_starts, const Tensor& key_starts, Unused, Unused, Unused,
                    Unused, bool debugs) {
  if (!query_starts.defined()) {
    op.require(!key_starts.defined(), "cum_seq_k needs cum_seq_q");
    require_flash_operands(op, query, key, value, kLengthFirst);
    return flash_results(op, query, {query.size(0), query.size(2), query.size(1)}, debugs);
  }
  require_rank(op, query, "query", 3);
  // The key and the value may be pages of a cache.
  require_rank(op, key, "key", 3, 4);
  require_sizes(op, value, "value", key.sizes());
  if (key.rank() == 3) require_flash_operands(op, query, key, value, kLengthFirst, 3);
  return flash_results(op, query, {query.size(1), query.size(0)}, debugs);
}

Tensor inner_flash_into(OpContext& op, const Tensor& out, const Tensor& query, const Tensor& key,
                        const Tensor& value, const Tensor& query_starts, const Tensor& key_starts,
                        Unused max_q, Unused max_k, Scalar dropout_p, Unused is_causal) {
  op.require(!may_be_set(dropout_p), "dropout_p must be 0, but is {}", dropout_p);
  require_sizes(op, out, "out", query.sizes());
  require_writable(op, out);
  return inner_flash(op, query, key, value, query_starts, key_starts, max_q, max_k, dropout_p,
                     is_causal, false)[1];
}

/// The backward operators of the flash kernel and of cuDNN's.
template <int64_t kHeadsDim>
Tensors gradients_like_operands(OpContext& op, const Tensor& grad_out, const Tensor& query,
                                const Tensor& key, const Tensor& value) {
  const bool packed = query.rank() == 3;
  require_kernel_operands(op, query, key, value, packed ? kLengthFirst : kHeadsDim, packed ? 3 : 4);
  require_gradient(op, grad_out, query, value);
  return {new_like_operand(op, query), new_like_operand(op, key), new_like_operand(op, value)};
}

/// Its causal mask ends at the last key.
Scores flash_scores(const Tensor& query, const Tensor& key, const Tensor& value, bool is_causal,
                    Scalar scale) {
  return {query, key, value, {}, causal_diagonal(is_causal, key.size(2) - query.size(2)), scale};
}

Tensor flash_jvp(JvpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                 Scalar dropout_p, bool is_causal, Unused, Scalar scale) {
  require_no_dropout(c, dropout_p);
  return attention_tangent(c, flash_scores(query, key, value, is_causal, scale));
}

void flash_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
               Scalar dropout_p, bool is_causal, Unused, Scalar scale) {
  give_each(c, {query, key, value},
            aten::_scaled_dot_product_flash_attention_backward(
                c, c.cotangent(), query, key, value, c.result(0), c.result(1), {}, {},
                query.size(2), key.size(2), dropout_p, is_causal, c.result(6), c.result(7), scale));
}

Tensors flash_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& query,
                               const Tensor& key, const Tensor& value, Unused, Unused, Unused,
                               Unused, Unused, Unused, Scalar dropout_p, bool is_causal, Unused,
                               Unused, Scalar scale) {
  require_no_dropout(c, dropout_p);
  require_rank(c, query, "query", 4);
  return attention_gradients(c, flash_scores(query, key, value, is_causal, scale), grad_out, false);
}

void inner_flash_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                     const Tensor& query_starts, const Tensor& key_starts, SymInt max_q,
                     SymInt max_k, Scalar dropout_p, bool is_causal, Unused, Scalar scale,
                     Scalar left, Scalar right) {
  give_each(
      c, {query, key, value},
      aten::_flash_attention_backward(c, c.cotangent(), query, key, value, c.result(0), c.result(1),
                                      query_starts, key_starts, max_q, max_k, dropout_p, is_causal,
                                      c.result(2), c.result(3), scale, left, right));
}

// The memory-efficient kernel.

/// NVIDIA's pads each row to whole blocks.
Tensor new_padded_logarithms(OpContext& op, SymInt batch, SymInt heads, SymInt length,
                             bool computed) {
  constexpr int64_t kBlock = 32;
  const SymInt padded = rounded_up(length, kBlock);
  if (!computed) return op.empty({batch, heads, 0}, DType::float32);
  const bool is_known = op.device().type == DeviceType::cuda;
  return new_result_on_gpu(
      op, dense_layout({batch, heads, is_known ? padded : op.unbacked_size(length, padded)}),
      DType::float32);
}

/// Its rows are padded to whole vectors.
Tensor new_bias_gradient(OpContext& op, const Tensor& bias) {
  constexpr int64_t kVector = 16;
  require_rank(op, bias, "the bias", 4);
  Dims padded = bias.sizes();
  padded.back() = rounded_up(padded.back(), kVector);
  return narrow(op, new_result_on_gpu(op, dense_layout(padded), bias.dtype()), -1, 0,
                bias.size(-1));
}

Tensor new_by_positions(OpContext& op, const Dims& sizes, DType dtype) {
  return new_result_on_gpu(op, dense_layout(sizes, {0, 2, 1, 3}), dtype);
}

Tensors efficient(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                  const Tensor& bias, bool computes_logarithms) {
  require_kernel_operands(op, query, key, value, kHeadsFirst);
  require_bias(op, bias, query, key);
  const Dims sizes = joined(drop_last(query.sizes(), 1), {value.size(3)});
  return {new_by_positions(op, sizes, query.dtype()),
          new_padded_logarithms(op, sizes[0], sizes[1], sizes[2], computes_logarithms),
          new_seed(op), new_seed(op)};
}

Tensors efficient_backward(OpContext& op, const Tensor& grad_out, const Tensor& query,
                           const Tensor& key, const Tensor& value, const Tensor& bias, Unused,
                           Unused, Unused, Unused, Unused, const Value& grad_input_mask) {
  const GradientMask wanted(op, grad_input_mask, 4);
  require_kernel_operands(op, query, key, value, kHeadsFirst);
  require_bias(op, bias, query, key);
  require_gradient(op, grad_out, query, value);
  const DType dtype = query.dtype();
  return {new_by_positions(op, query.sizes(), dtype), new_by_positions(op, key.sizes(), dtype),
          new_by_positions(op, value.sizes(), dtype),
          bias.defined() && wanted[3] ? new_bias_gradient(op, bias) : Tensor()};
}

Tensor efficient_jvp(JvpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                     const Tensor& bias, Unused, Scalar dropout_p, bool is_causal, Scalar scale) {
  require_no_dropout(c, dropout_p);
  return attention_tangent(c, {query, key, value, bias, causal_diagonal(is_causal), scale});
}

void efficient_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                   const Tensor& bias, bool has_logarithms, Scalar dropout_p, bool is_causal,
                   Scalar scale) {
  if (!has_logarithms) {
    require_no_dropout(c, dropout_p);
    const Scores scores{query, key, value, bias, causal_diagonal(is_causal), scale};
    return give_each(c, {query, key, value, bias},
                     attention_gradients(c, scores, c.cotangent(), true));
  }
  give_each(c, {query, key, value, bias},
            aten::_scaled_dot_product_efficient_attention_backward(
                c, c.cotangent(), query, key, value, bias, c.result(0), c.result(1), c.result(2),
                c.result(3), dropout_p, {true, true, true, c.wants(bias)}, is_causal, scale));
}

Tensors efficient_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& query,
                                   const Tensor& key, const Tensor& value, const Tensor& bias,
                                   Unused, Unused, Unused, Unused, Scalar dropout_p,
                                   const Value& grad_input_mask, bool is_causal, Scalar scale) {
  require_no_dropout(c, dropout_p);
  Tensors found = attention_gradients(
      c, {query, key, value, bias, causal_diagonal(is_causal), scale}, grad_out, true);
  const bool of_bias = bias.defined() && GradientMask(c, grad_input_mask, 4)[3];
  found[3] =
      of_bias ? in_dtype(c, aten::sum_to_size(c, found[3], bias.sizes()), bias.dtype()) : Tensor();
  return found;
}

Values inner_efficient(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                       Unused, const Tensor& query_starts, Unused, std::optional<SymInt> max_q,
                       std::optional<SymInt> max_k, Unused, Unused, bool computes_logarithms) {
  require_kernel_operands(op, query, key, value, kLengthFirst);
  const bool packed = query_starts.defined();
  op.require(!packed || max_q.has_value(), "cu_seqlens_q needs max_seqlen_q");
  const SymInt batch = packed ? query_starts.size(0) - 1 : query.size(0);
  const SymInt length = packed ? *max_q : query.size(1);
  // For sequences of several lengths, the kernel and its meta function report other maxima.
  const SymInt keys = packed ? op.unbacked_size(0, max_k.value_or(key.size(1))) : key.size(1);
  const Dims sizes = joined(drop_last(query.sizes(), 1), {value.size(3)});
  return {new_result_on_gpu(op, dense_layout(sizes), query.dtype()),
          new_padded_logarithms(op, batch, query.size(2), length, computes_logarithms),
          new_seed(op),
          new_seed(op),
          length,
          keys};
}

Tensors inner_efficient_backward(OpContext& op, const Tensor& grad_out, const Tensor& query,
                                 const Tensor& key, const Tensor& value, const Tensor& bias, Unused,
                                 Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                                 Unused, bool of_bias, Unused, Unused, Unused,
                                 bool shares_storage) {
  require_kernel_operands(op, query, key, value, kLengthFirst);
  require_gradient(op, grad_out, query, value);
  op.require(!of_bias || bias.defined(), "bias_requires_grad needs a bias");
  Tensors found;
  if (shares_storage) {
    require_sizes(op, key, "key", query.sizes());
    require_sizes(op, value, "value", query.sizes());
    Dims sizes = query.sizes();
    sizes.insert_at(2, 3);
    const Tensor all = new_result_on_gpu(op, dense_layout(sizes), query.dtype());
    for (const int64_t n : {0, 1, 2}) found.push_back(select_index(op, all, 2, n));
  } else {
    for (const Tensor* operand : {&query, &key, &value}) {
      found.push_back(new_result_on_gpu(op, dense_layout(operand->sizes()), operand->dtype(),
                                        is_standard(op, *operand)));
    }
  }
  found.push_back(of_bias ? new_bias_gradient(op, bias) : Tensor());
  return found;
}

void inner_efficient_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                         const Tensor& bias, const Tensor& query_starts, const Tensor& key_starts,
                         std::optional<SymInt> max_q, std::optional<SymInt> max_k, Scalar dropout_p,
                         Scalar mask_type, bool has_logarithms, Scalar scale, Unused,
                         Scalar window) {
  c.require(has_logarithms, "its gradient needs compute_log_sumexp");
  const bool packed = query_starts.defined();
  give_each(c, {query, key, value, bias},
            aten::_efficient_attention_backward(
                c, c.cotangent(), query, key, value, bias, c.result(0), query_starts, key_starts,
                packed ? *max_q : query.size(1), packed ? max_k.value_or(key.size(1)) : key.size(1),
                c.result(1), dropout_p, c.result(2), c.result(3), mask_type, c.wants(bias), scale,
                {}, window));
}

// cuDNN's kernel.

Values cudnn_attention(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                       const Tensor& bias, bool computes_logarithms) {
  require_kernel_operands(op, query, key, value, kHeadsFirst);
  require_bias(op, bias, query, key);
  const Dims rows = drop_last(query.sizes(), 1);
  const Dims sizes = joined(rows, {value.size(3)});
  // Other sizes get the order of the query's strides.
  const bool is_plain_query = is_standard(op, query);
  const Tensor output = op.proves(query.size(3) == value.size(3)) ? new_like_operand(op, query)
                        : is_plain_query ? new_result_on_gpu(op, dense_layout(sizes), query.dtype())
                                         : new_result_on_gpu(op, dense_layout(sizes, {0, 2, 1, 3}),
                                                             query.dtype(), false);
  const Tensor logarithms =
      new_result_on_gpu(op, dense_layout(joined(rows, {1})), DType::float32, computes_logarithms);
  return {output, logarithms, {}, {}, query.size(2), key.size(2), new_seed(op), new_seed(op), {}};
}

Values inner_cudnn(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                   const Tensor& bias, const Tensor& query_starts, const Tensor& key_starts,
                   SymInt max_q, SymInt max_k, bool computes_logarithms) {
  if (!query_starts.defined()) {
    return cudnn_attention(op, query, key, value, bias, computes_logarithms);
  }
  require_kernel_operands(op, query, key, value, kLengthFirst, 3);
  const Dims sizes = joined(drop_last(query.sizes(), 1), {value.size(2)});
  const Dims rows{query.size(1), query.size(0)};
  return {new_result_on_gpu(op, dense_layout(sizes), query.dtype(), false),
          new_result_on_gpu(op, dense_layout(rows), DType::float32, false),
          query_starts,
          key_starts,
          max_q,
          max_k,
          new_seed(op),
          new_seed(op),
          {}};
}

Tensor cudnn_jvp(JvpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                 const Tensor& bias, Unused logarithms, Scalar dropout_p, bool is_causal, Unused,
                 Scalar scale) {
  return efficient_jvp(c, query, key, value, bias, logarithms, dropout_p, is_causal, scale);
}

void cudnn_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
               const Tensor& bias, bool has_logarithms, Scalar dropout_p, bool is_causal, Unused,
               Scalar scale) {
  // The kernel has no gradient of the bias.
  if (!has_logarithms || c.wants(bias)) {
    return efficient_vjp(c, query, key, value, bias, false, dropout_p, is_causal, scale);
  }
  give_each(
      c, {query, key, value},
      aten::_scaled_dot_product_cudnn_attention_backward(
          c, c.cotangent(), query, key, value, c.result(0), c.result(1), c.result(6), c.result(7),
          bias, {}, {}, query.size(2), key.size(2), dropout_p, is_causal, scale));
}

Tensors cudnn_attention_backward_formula(FormulaContext& c, const Tensor& grad_out,
                                         const Tensor& query, const Tensor& key,
                                         const Tensor& value, Unused, Unused, Unused, Unused,
                                         const Tensor& bias, Unused, Unused, Unused, Unused,
                                         Scalar dropout_p, bool is_causal, Scalar scale) {
  require_no_dropout(c, dropout_p);
  if (query.rank() != 4) c.unsupported("sequences of several lengths have no formula");
  return attention_gradients(c, {query, key, value, bias, causal_diagonal(is_causal), scale},
                             grad_out, false);
}

void inner_cudnn_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                     const Tensor& bias, const Tensor& query_starts, const Tensor& key_starts,
                     SymInt max_q, SymInt max_k, bool has_logarithms, Scalar dropout_p,
                     bool is_causal, Unused, Scalar scale) {
  c.require(has_logarithms, "its gradient needs compute_log_sumexp");
  if (c.wants(bias)) c.unsupported("it has no derivative by attn_bias");
  give_each(
      c, {query, key, value},
      aten::_cudnn_attention_backward(c, c.cotangent(), query, key, value, c.result(0), c.result(1),
                                      c.result(6), c.result(7), bias, query_starts, key_starts,
                                      max_q, max_k, dropout_p, is_causal, scale));
}

/// The batch rule of a backward kernel whose `dropout_p` is parameter `kDropout`.
template <std::size_t kDropout>
Value batch_backward_kernel(BatchContext& c, const Tensor& grad_out) {
  bool forward_was_batched = false;
  for (const Value& argument : c.arguments().subspan(1)) {
    if (!argument.is_tensor() || argument.as_tensor().rank() <= 2) continue;
    if (!argument.as_tensor().size(0).identical(grad_out.size(0))) return {};
    forward_was_batched = forward_was_batched || c.is_batched(argument.as_tensor());
  }
  // In a larger batch than the forward call's, the kernel would drop other weights.
  if (drops<kDropout>(c) && !forward_was_batched) return {};
  return attend_to_batch(c, 1, kNoMask);
}

/// The draws by which the efficient kernel drops weights.
Tensor fill_dropout_mask(OpContext& op, const Tensor& self) {
  require_dtype(op, self, "self", DType::float32);
  op.require(self.rank() >= 4, "self must have at least 4 dimensions, but is {}", self);
  detail::require_of_layouts(op, is_contiguous(self.layout()), "{} must be contiguous", self);
  return self;
}

}  // namespace

void register_attention_kernels(Registry& registry) {
  Family forward(registry, "aten", {.differentiable = 0b1});
  forward.def("_scaled_dot_product_flash_attention", flash)
      .random(drops<3>)
      .jvp(flash_jvp)
      .vjp(flash_vjp)
      .batch(batch_attention_kernel<0>)
      .cost(attention_cost);
  forward.def("_scaled_dot_product_efficient_attention", efficient)
      .random(drops<5>)
      .jvp(efficient_jvp)
      .vjp(efficient_vjp)
      .batch(batch_attention_kernel<0, 3>)
      .cost(attention_cost);
  forward.def("_scaled_dot_product_cudnn_attention", cudnn_attention)
      .random(drops<5>)
      .jvp(cudnn_jvp)
      .vjp(cudnn_vjp)
      .batch(batch_attention_kernel<0, 3>)
      .cost(attention_cost);
  forward.def("_flash_attention_forward", inner_flash)
      .cost(length_first_cost<0, 3>)
      .random(drops<7>)
      .vjp(inner_flash_vjp)
      .batch(batch_attention_kernel<0>);
  forward.def("_efficient_attention_forward", inner_efficient)
      .cost(length_first_cost<0, 4>)
      .random(drops<8>)
      .vjp(inner_efficient_vjp)
      .batch(batch_attention_kernel<0, 3>);
  forward.def("_cudnn_attention_forward", inner_cudnn)
      .random(drops<9>)
      .vjp(inner_cudnn_vjp)
      .batch(batch_attention_kernel<0, 3>);

  Family inference(registry, "aten", {.differentiable = 0});
  inference.def("_scaled_dot_product_flash_attention.quantized", quantised_flash)
      .random(drops<6>)
      .cost(attention_cost);
  inference.def("_flash_attention_forward.quantized", inner_flash)
      .cost(length_first_cost<0, 3>)
      .random(drops<7>);
  inference.def("_flash_attention_forward_no_dropout_inplace", inner_flash_into)
      .cost(length_first_cost<1, 4>);

  Family backward(registry, "aten");
  backward.def("_scaled_dot_product_flash_attention_backward", gradients_like_operands<kHeadsFirst>)
      .decomposition(flash_backward_formula)
      .batch(batch_backward_kernel<10>)
      .cost(attention_backward_cost);
  backward.def("_scaled_dot_product_efficient_attention_backward", efficient_backward)
      .decomposition(efficient_backward_formula)
      .batch(batch_backward_kernel<9>)
      .cost(attention_backward_cost);
  for (const char* name :
       {"_scaled_dot_product_cudnn_attention_backward", "_cudnn_attention_backward"}) {
    backward.def(name, gradients_like_operands<kHeadsFirst>)
        .decomposition(cudnn_attention_backward_formula)
        .batch(batch_backward_kernel<13>)
        .cost(attention_backward_cost);
  }
  backward.def("_flash_attention_backward", gradients_like_operands<kLengthFirst>)
      .cost(length_first_backward_cost)
      .batch(batch_backward_kernel<10>);
  backward.def("_efficient_attention_backward", inner_efficient_backward)
      .cost(length_first_backward_cost)
      .batch(batch_backward_kernel<11>);
  Family(registry, "aten", {.differentiable = 0})
      .def("_fill_mem_eff_dropout_mask_", fill_dropout_mask);
}

}  // namespace symshape::ops
