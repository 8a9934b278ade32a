// The fused layers that `nn.MultiheadAttention` and `nn.TransformerEncoderLayer` run in evaluation.

#include <limits>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>

#include "ops/nn/families.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// `[batch, length, heads * width]` as `[batch, heads, length, width]`.
Tensor in_heads(FormulaContext& c, const Tensor& tensor, SymInt heads) {
  const Dims sizes{tensor.size(0), tensor.size(1), heads, floordiv(tensor.size(2), heads)};
  return aten::transpose_int(c, reshaped(c, tensor, sizes), 1, 2);
}

Tensor scaled_query(FormulaContext& c, const Tensor& heads) {
  return aten::div_Scalar(c, heads, sqrt(to_float(max(heads.size(-1), 1))));
}

void require_heads(OpContext& op, SymInt width, SymInt heads) {
  op.require(heads > 0, "the number of heads must be positive, but is {}", heads);
  op.require(width % heads == 0, "{} features cannot be split into {} heads", width, heads);
}

/// The three results lie one after another in one storage.
Tensors split_into_heads(FormulaContext& c, const Tensor& qkv, const Tensor& bias, SymInt heads) {
  require_rank(c, qkv, "qkv", 3);
  require_floating(c, qkv, "qkv");
  require_sizes(c, bias, "qkv_bias", {qkv.size(2)});
  require_dtype(c, bias, "qkv_bias", qkv.dtype());
  c.require(qkv.size(2) % 3 == 0, "the last size of qkv {} must divide by 3", qkv);
  const SymInt width = floordiv(qkv.size(2), 3);
  require_heads(c, width, heads);
  Tensors parts = aten::split_with_sizes(c, aten::add(c, qkv, bias), {width, width, width}, 2);
  for (Tensor& part : parts) part = in_heads(c, part, heads);
  parts[0] = scaled_query(c, parts[0]);
  const Tensor all = aten::clone(c, aten::stack(c, parts), MemoryFormat::contiguous);
  return {aten::select_int(c, all, 0, 0), aten::select_int(c, all, 0, 1),
          aten::select_int(c, all, 0, 2)};
}

/// A mask of `type` 0 is for each query and key, one of 1 for each sample and key, and any other
/// for each score. It is true for what is left out.
Tensor masked_scores(FormulaContext& c, const Tensor& scores, const Tensor& mask,
                     std::optional<int64_t> type) {
  if (!mask.defined()) return scores;
  const SymInt length = scores.size(3);
  Tensor hidden = in_dtype(c, mask, DType::boolean);
  if (mask.rank() != 2 || type.value_or(2) == 2) {
    require_sizes(c, mask, "mask", scores.sizes());
  } else if (type == 1) {
    require_sizes(c, mask, "mask", {scores.size(0), length});
    hidden = reshaped(c, hidden, {scores.size(0), 1, 1, length});
  } else {
    c.require(type == 0, "mask_type must be 0, 1 or 2, not {}", *type);
    require_sizes(c, mask, "mask", {length, length});
  }
  return aten::masked_fill_Scalar(c, scores, hidden, -std::numeric_limits<double>::infinity());
}

Tensors multi_head_attention(FormulaContext& c, const Tensor& query, const Tensor& key,
                             const Tensor& value, SymInt width, SymInt heads,
                             const Tensor& qkv_weight, const Tensor& qkv_bias,
                             const Tensor& proj_weight, const Tensor& proj_bias, const Tensor& mask,
                             bool needs_weights, bool averages, std::optional<int64_t> mask_type) {
  require_rank(c, query, "query", 3);
  require_floating(c, query, "query");
  for (const Tensor* operand : {&query, &key, &value}) {
    require_sizes(c, *operand, "each of query, key and value",
                  {query.size(0), query.size(1), width});
  }
  require_sizes(c, qkv_weight, "qkv_weight", {3 * width, width});
  require_sizes(c, qkv_bias, "qkv_bias", {3 * width});
  require_heads(c, width, heads);
  if (guard_corner(c, is_empty(query.sizes()))) return {aten::clone(c, query), {}};

  const Tensors weights = aten::split_with_sizes(c, qkv_weight, {width, width, width});
  const Tensors biases = aten::split_with_sizes(c, qkv_bias, {width, width, width});
  Tensors parts{query, key, value};
  for (std::size_t n = 0; n < parts.size(); ++n) {
    parts[n] = in_heads(c, aten::linear(c, parts[n], weights[n], biases[n]), heads);
  }
  const Tensor scaled = scaled_query(c, parts[0]);
  const Tensor scores = aten::matmul(c, scaled, aten::transpose_int(c, parts[1], 2, 3));
  const Tensor shares = aten::softmax_int(c, masked_scores(c, scores, mask, mask_type), -1);
  const Tensor attended = aten::transpose_int(c, aten::matmul(c, shares, parts[2]), 1, 2);
  require_rank(c, proj_weight, "proj_weight", 2);
  const Tensor output =
      aten::linear(c, reshaped(c, attended, query.sizes()), proj_weight, proj_bias);
  if (!needs_weights) return {output, {}};
  return {output, averages ? aten::mean_dim(c, shares, {1}) : shares};
}

Tensor encoder_layer(FormulaContext& c, const Tensor& source, SymInt width, SymInt heads,
                     const Tensor& qkv_weight, const Tensor& qkv_bias, const Tensor& proj_weight,
                     const Tensor& proj_bias, bool uses_gelu, bool norm_first, Scalar eps,
                     const Tensor& first_scale, const Tensor& first_shift,
                     const Tensor& second_scale, const Tensor& second_shift,
                     const Tensor& in_weight, const Tensor& in_bias, const Tensor& out_weight,
                     const Tensor& out_bias, const Tensor& mask, Scalar mask_type) {
  if (guard_corner(c, is_empty(source.sizes()))) return aten::clone(c, source);
  const auto residual = [&](const Tensor& input, const Tensor& scale, const Tensor& shift,
                            const auto& block) {
    const auto normalised = [&](const Tensor& tensor) {
      return aten::layer_norm(c, tensor, {width}, scale, shift, eps);
    };
    const Tensor change = block(norm_first ? normalised(input) : input);
    require_sizes(c, change, "the result of each block", input.sizes());
    const Tensor sum = in_dtype(c, aten::add(c, change, input), change.dtype());
    return norm_first ? sum : normalised(sum);
  };
  const Tensor attended = residual(source, first_scale, first_shift, [&](const Tensor& x) {
    return aten::_native_multi_head_attention(c, x, x, x, width, heads, qkv_weight, qkv_bias,
                                              proj_weight, proj_bias, mask, false, true,
                                              mask_type)[0];
  });
  return residual(attended, second_scale, second_shift, [&](const Tensor& x) {
    const Tensor hidden = aten::linear(c, x, in_weight, in_bias);
    return aten::linear(c, uses_gelu ? aten::gelu(c, hidden) : aten::relu(c, hidden), out_weight,
                        out_bias);
  });
}

}  // namespace

void register_transformer_layers(Registry& registry) {
  Family family(registry, "aten");
  family.def("_transform_bias_rescale_qkv", split_into_heads);
  family.def("_native_multi_head_attention", multi_head_attention);
  family.def("_transformer_encoder_layer_fwd", encoder_layer);
}

}  // namespace symshape::ops
