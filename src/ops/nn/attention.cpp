// Scaled dot-product attention. Eager runs a fused kernel where it can, and else two matrix
// products.

#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/linalg/products.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/target/cpu.hpp"

namespace symshape::ops {
namespace {

void require_dtypes(OpContext& op, const Attention& given) {
  const DType dtype = given.query.dtype();
  require_dtype(op, given.key, "key", dtype);
  require_dtype(op, given.value, "value", dtype);
  if (!given.mask.defined() || given.mask.dtype() == DType::boolean) return;
  op.require(given.mask.dtype() == DType::float32 || given.mask.dtype() == dtype,
             "attn_mask must be bool, float32 or {}, but is {}", dtype, given.mask);
}

/// The sizes of `shared` with its heads repeated to those of the query.
Dims repeated_heads(OpContext& op, const Attention& given, const Tensor& shared) {
  Dims sizes = shared.sizes();
  if (!given.grouped) return sizes;
  require_rank(op, given.query, "query", 3, kAnyRank);
  require_rank(op, shared, "each of key and value", 3, kAnyRank);
  SymInt& heads = sizes[sizes.size() - 3];
  op.require(heads > 0, "{} must have heads", shared);
  op.require(given.query.size(-3) % heads == 0, "the heads of {} must divide those of query {}",
             shared, given.query);
  heads = given.query.size(-3);
  return sizes;
}

/// The sizes of the attention weights.
Dims weight_sizes(OpContext& op, const Attention& given) {
  Dims keys = repeated_heads(op, given, given.key);
  op.require(given.query.size(-1) == keys.back(), "query {} and key {} must have one last size",
             given.query, given.key);
  std::swap(keys[keys.size() - 2], keys.back());
  const Dims sizes = matmul_sizes(op, given.query.sizes(), keys);
  if (given.mask.defined()) require_broadcasts_to(op, given.mask.sizes(), sizes, "attn_mask");
  return sizes;
}

Tensor attention(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                 const Tensor& mask, double dropout_p, bool is_causal, Unused, bool enable_gqa) {
  const Attention given{query, key, value, mask, enable_gqa};
  require_dtypes(op, given);
  for (const Tensor* operand : {&query, &key, &value}) {
    require_rank(op, *operand, "each of query, key and value", 2, kAnyRank);
  }
  // Without queries or values, eager returns zeros at once and broadcasts nothing.
  const SymBool skipped =
      detail::folded(op, query.size(-2) == 0) || detail::may_be_empty(op, value.sizes());
  const Dims unbroadcast = joined(drop_last(query.sizes(), 1), {value.size(-1)});
  if (is_special_case(op, skipped)) return op.empty(unbroadcast, query.dtype());

  require_floating(op, query, "query");
  op.require(dropout_p <= 1, "dropout_p must be a probability, but is {}", dropout_p);
  op.require(key.size(-2) == value.size(-2), "key {} and value {} must have one length", key,
             value);
  const Dims sizes = matmul_sizes(op, weight_sizes(op, given), repeated_heads(op, given, value));
  if (!identical(sizes, unbroadcast)) {
    op.require(!skipped || equal(sizes, unbroadcast), "an empty operand is not broadcast");
  }

  const SymBool fused = target_of(op).fuses_attention(given, dropout_p);
  if (is_causal && mask.defined()) {
    detail::require_of_layouts(op, fused, "is_causal excludes an attn_mask");
  }
  return op.empty_strided(target_of(op).attention_layout(op, sizes, given, fused, skipped),
                          query.dtype());
}

bool attention_draws(OpContext&, Unused, Unused, Unused, Unused, Unused dropout_p) {
  return may_be_set(dropout_p);
}

void require_fused_operands(OpContext& op, const Attention& given, double dropout_p) {
  require_floating(op, given.query, "query");
  require_dtypes(op, given);
  op.require(dropout_p == 0, "dropout_p must be 0, but is {}", dropout_p);
  op.require(!given.mask.defined() || given.mask.dtype() != DType::boolean,
             "attn_mask must be floating");
  op.require(fits_fused_kernel(given),
             "query {}, key {} and value {} must have rank 4 and agree in batch and head size, and "
             "attn_mask must have rank 2 or 4",
             given.query, given.key, given.value);
  require_sizes(op, given.value, "value", given.key.sizes());
  weight_sizes(op, given);
}

/// The kernels hold the heads of one position together.
Tensor new_heads_inside(OpContext& op, const Dims& sizes, DType dtype) {
  return op.empty_strided(dense_layout(sizes, sizes.size() == 3 ? Ints{0, 2, 1} : Ints{0, 2, 1, 3}),
                          dtype);
}

Tensors fused_attention(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                        double dropout_p, Unused, const Tensor& mask) {
  require_fused_operands(op, {query, key, value, mask, true}, dropout_p);
  return {new_like(op, query),
          new_heads_inside(op, drop_last(query.sizes(), 1), math_dtype(query.dtype()))};
}

Tensors fused_attention_backward(OpContext& op, const Tensor& grad_out, const Tensor& query,
                                 const Tensor& key, const Tensor& value, const Tensor& out,
                                 const Tensor& logsumexp, Unused, Unused, const Tensor& mask) {
  require_fused_operands(op, {query, key, value, mask, true}, 0);
  const DType dtype = query.dtype();
  for (const Tensor* result : {&grad_out, &out}) {
    require_sizes(op, *result, "each of grad_out and out", query.sizes());
    require_dtype(op, *result, "each of grad_out and out", dtype);
  }
  require_sizes(op, logsumexp, "logsumexp", drop_last(query.sizes(), 1));
  require_dtype(op, logsumexp, "logsumexp", math_dtype(dtype));
  return {new_heads_inside(op, query.sizes(), dtype), new_heads_inside(op, key.sizes(), dtype),
          new_heads_inside(op, value.sizes(), dtype)};
}

}  // namespace

void register_attention(Registry& registry) {
  Family family(registry, "aten");
  family.def("scaled_dot_product_attention", attention)
      .cost(attention_cost)
      .saves(Saves::inputs_and_outputs)
      .autocast(Autocast::lower_precision)
      .random(attention_draws);
  family.def("_scaled_dot_product_flash_attention_for_cpu", fused_attention)
      .cost(attention_cost)
      .saves(Saves::inputs_and_outputs)
      .differentiable(0b1);
  family.def("_scaled_dot_product_flash_attention_for_cpu_backward", fused_attention_backward)
      .cost(attention_backward_cost);
}

}  // namespace symshape::ops
