// Scaled dot-product attention. Eager runs a fused kernel where it can, and else two matrix
// products.

#include "ops/nn/attention.hpp"

#include <limits>
#include <symshape/aten.hpp>
#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/linalg/products.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/nn/layer_formulas.hpp"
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
  const Dims sizes =
      matmul_sizes(op, attention_weight_sizes(op, given), repeated_heads(op, given, value));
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
  attention_weight_sizes(op, given);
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
  // An export may pass the attention weights, of which the kernel reads the first of each row.
  require_rank(op, logsumexp, "logsumexp", 3, kAnyRank);
  op.require(equal(logsumexp.sizes().slice(0, 3), drop_last(query.sizes(), 1)),
             "logsumexp {} must have a value for each position of query {}", logsumexp, query);
  require_dtype(op, logsumexp, "logsumexp", math_dtype(dtype));
  return {new_heads_inside(op, query.sizes(), dtype), new_heads_inside(op, key.sizes(), dtype),
          new_heads_inside(op, value.sizes(), dtype)};
}

/// A boolean mask as one that is added to the scores.
Tensor added_mask(FormulaContext& c, const Tensor& mask, DType dtype) {
  if (!mask.defined() || mask.dtype() != DType::boolean) return mask;
  const double least = -std::numeric_limits<double>::infinity();
  return in_dtype(c, aten::where_Scalar(c, mask, 0.0, least), dtype);
}

/// Whether the CPU's kernel surely runs. Which one a GPU has is known only at run time.
bool surely_fuses(FormulaContext& c, const Attention& given, double dropout_p) {
  if (c.device().type != DeviceType::cpu) return false;
  for (const Tensor* operand : {&given.query, &given.key, &given.value}) {
    if (!operand->layout().promised) return false;
  }
  return c.proves(target_of(c).fuses_attention(given, dropout_p) &&
                  !is_empty(given.query.sizes()) && !is_empty(given.key.sizes()));
}

Tensor attention_formula(FormulaContext& c, const Tensor& query, const Tensor& key,
                         const Tensor& value, const Tensor& mask, double dropout_p, bool is_causal,
                         Scalar scale, bool enable_gqa) {
  const Tensor added = added_mask(c, mask, query.dtype());
  if (surely_fuses(c, {query, key, value, mask, enable_gqa}, dropout_p)) {
    return aten::_scaled_dot_product_flash_attention_for_cpu(c, query, key, value, 0.0, is_causal,
                                                             added, scale)[0];
  }
  const Scores scores{query, key, value, added, causal_diagonal(is_causal), scale, enable_gqa};
  return attend(c, scores, dropout_p, {})[0];
}

Tensors by_products(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                    const Tensor& mask, double dropout_p, bool is_causal, const Tensor& kept,
                    Unused, bool enable_gqa) {
  const Attention given{query, key, value, mask, enable_gqa};
  for (const Tensor* operand : {&query, &key, &value}) {
    require_rank(op, *operand, "each of query, key and value", 2, kAnyRank);
    // The scale makes a query or a key of integers floating.
    op.require(math_dtype(to_inexact(operand->dtype())) == math_dtype(value.dtype()),
               "{} must have the precision of value {}", *operand, value);
  }
  require_floating(op, value, "value");
  op.require(!is_causal || !mask.defined(), "is_causal excludes an attn_mask");
  op.require(dropout_p <= 1 || kept.defined(), "dropout_p must be a probability, but is {}",
             dropout_p);
  const Dims weights = attention_weight_sizes(op, given);
  if (dropout_p > 0 && kept.defined()) {
    require_broadcasts_to(op, kept.sizes(), weights, "dropout_mask");
  }
  const Dims sizes = matmul_sizes(op, weights, repeated_heads(op, given, value));
  return {op.empty(sizes, query.dtype()), op.empty(weights, query.dtype())};
}

Tensors by_products_formula(FormulaContext& c, const Tensor& query, const Tensor& key,
                            const Tensor& value, const Tensor& mask, double dropout_p,
                            bool is_causal, const Tensor& kept, Scalar scale, bool enable_gqa) {
  Tensors results = attend(
      c, {query, key, value, mask, causal_diagonal(is_causal), scale, enable_gqa}, dropout_p, kept);
  results[1] = in_dtype(c, results[1], query.dtype());
  return results;
}

bool products_draw(OpContext&, Unused, Unused, Unused, Unused, Unused dropout_p, Unused,
                   const Tensor& kept) {
  return may_be_set(dropout_p) && !kept.defined();
}

/// The number of the kernel: 0 for matrix products, 1 for the flash kernel.
SymInt kernel_choice(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value,
                     const Tensor& mask, double dropout_p, Unused, Unused, bool enable_gqa) {
  constexpr int64_t kLastKernel = 4;
  const SymBool fused =
      target_of(op).fuses_attention({query, key, value, mask, enable_gqa}, dropout_p);
  if (fused.is(false)) return 0;
  if (op.device().type != DeviceType::cpu) return op.unbacked_size(0, kLastKernel);
  detail::compute_from_layouts(op);
  SymBool fits = true;
  const Dims scores{query.size(0), query.size(1), query.size(2), key.size(2)};
  for (int64_t back = 1; mask.defined() && back <= mask.rank(); ++back) {
    fits = fits && (mask.size(-back) == 1 || mask.size(-back) == scores[4 - back]);
  }
  return select(fused && fits && query.size(2) > 0 && key.size(2) > 0, 1, 0);
}

Tensor fused_attention_jvp(JvpContext& c, const Tensor& query, const Tensor& key,
                           const Tensor& value, Unused, bool is_causal, const Tensor& mask,
                           Scalar scale) {
  return attention_tangent(c, {query, key, value, mask, causal_diagonal(is_causal), scale});
}

void fused_attention_vjp(VjpContext& c, const Tensor& query, const Tensor& key, const Tensor& value,
                         Unused, bool is_causal, const Tensor& mask, Scalar scale) {
  // The kernel has no gradient of the mask.
  if (c.wants(mask)) {
    const Scores scores{query, key, value, mask, causal_diagonal(is_causal), scale};
    return give_each(c, {query, key, value, mask},
                     attention_gradients(c, scores, c.cotangent(), true));
  }
  give_each(c, {query, key, value},
            aten::_scaled_dot_product_flash_attention_for_cpu_backward(
                c, c.cotangent(), query, key, value, c.result(0), c.result(1), 0.0, is_causal, mask,
                scale));
}

Tensors fused_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& query,
                               const Tensor& key, const Tensor& value, Unused, Unused, Unused,
                               bool is_causal, const Tensor& mask, Scalar scale) {
  return attention_gradients(c, {query, key, value, mask, causal_diagonal(is_causal), scale},
                             grad_out, false);
}

}  // namespace

Dims attention_weight_sizes(OpContext& op, const Attention& given) {
  Dims keys = repeated_heads(op, given, given.key);
  op.require(given.query.size(-1) == keys.back(), "query {} and key {} must have one last size",
             given.query, given.key);
  std::swap(keys[keys.size() - 2], keys.back());
  const Dims sizes = matmul_sizes(op, given.query.sizes(), keys);
  if (given.mask.defined()) require_broadcasts_to(op, given.mask.sizes(), sizes, "attn_mask");
  return sizes;
}

Tensor new_heads_inside(OpContext& op, const Dims& sizes, DType dtype) {
  return op.empty_strided(dense_layout(sizes, sizes.size() == 3 ? Ints{0, 2, 1} : Ints{0, 2, 1, 3}),
                          dtype);
}

void register_attention(Registry& registry) {
  Family family(registry, "aten");
  family.def("scaled_dot_product_attention", attention)
      .decomposition(attention_formula)
      .cost(attention_cost)
      .random(attention_draws);
  family.def("_scaled_dot_product_attention_math", by_products)
      .decomposition(by_products_formula)
      .cost(attention_cost)
      .random(products_draw);
  family.def("_fused_sdp_choice", kernel_choice).differentiable(0);
  family.def("_scaled_dot_product_flash_attention_for_cpu", fused_attention)
      .differentiable(0b1)
      .jvp(fused_attention_jvp)
      .vjp(fused_attention_vjp)
      .batch(batch_attention_kernel<0, 5>)
      .cost(attention_cost);
  family.def("_scaled_dot_product_flash_attention_for_cpu_backward", fused_attention_backward)
      .decomposition(fused_backward_formula)
      .batch(batch_attention_kernel<1, 8>)
      .cost(attention_backward_cost);
}

}  // namespace symshape::ops
