// What onnxruntime's optimiser fuses, but for attention and quantisation.

#include <algorithm>

#include "ops/onnx/costs.hpp"
#include "ops/onnx/families.hpp"
#include "ops/onnx/products.hpp"
#include "ops/onnx/windows.hpp"

namespace symshape::onnx {
namespace {

Tensor with_bias(OpContext& op, Input x, Input bias) {
  require_sizes(op, bias, {x.size(-1)}, "the bias");
  return like(x);
}

Tensor bias_add(OpContext& op, Input x, Input bias, Input skip) {
  require_sizes(op, skip, x.sizes(), "skip");
  return with_bias(op, x, bias);
}

Tensor bias_split_gelu(OpContext& op, Input x, Input bias) {
  Dims sizes = with_bias(op, x, bias).sizes();
  sizes.back() = exact_share(op, sizes.back(), 2, "the hidden size");
  return tensor_of(sizes, x.dtype());
}

Value bias_dropout(OpContext& op, Input data, Input bias, Input residual, Unused, Unused,
                   int64_t outputs) {
  require_fits(op, bias, data.sizes(), "the bias");
  require_sizes(op, residual, data.sizes(), "residual");
  return first_results(op, outputs, {like(data), like(data, DType::boolean)});
}

Values skip_norm(OpContext& op, Input x, Input skip, std::initializer_list<Input> per_feature,
                 int64_t outputs) {
  if (!x.ranked()) {
    return first_results(op, outputs,
                         {like(x), unranked(DType::float32), unranked(DType::float32), like(x)});
  }
  // Only the batch of `skip` broadcasts.
  require_fits(op, skip, x.sizes(), "skip");
  for (const int64_t d : {-2, -1}) {
    if (skip.ranked()) same_size(op, x.size(d), skip.size(d), "the sizes of the input and of skip");
  }
  for (const Input operand : per_feature)
    require_sizes(op, operand, {x.size(-1)}, "a scale or bias");
  if (outputs == 1) return {like(x)};
  Dims each = x.sizes();
  each.back() = 1;
  const Tensor statistic = tensor_of(each, DType::float32);
  return first_results(op, outputs, {like(x), statistic, statistic, like(x)});
}

Value skip_layer_norm(OpContext& op, Input x, Input skip, Input gamma, Input beta, Input bias,
                      int64_t outputs) {
  return skip_norm(op, x, skip, {gamma, beta, bias}, outputs);
}

Value skip_rms_norm(OpContext& op, Input x, Input skip, Input gamma, Input bias, int64_t outputs) {
  return skip_norm(op, x, skip, {gamma, bias}, outputs);
}

Values embedded(OpContext& op, Input ids, Input segments, Input words, Input places, Input mask,
                Input positions, DType dtype, int64_t outputs) {
  Dims sizes = sizes_of_rank(op, ids, 2);
  require_sizes(op, segments, sizes, "segment_ids");
  require_sizes(op, mask, sizes, "mask");
  if (positions.present()) {
    require_fits(op, positions, sizes, "position_ids");
    same_size(op, positions.size(-1), sizes[1], "the lengths of position_ids and input_ids");
  } else {
    op.require(sizes[1] <= places.size(0), "there are only {} positions", places.size(0));
  }
  sizes.push_back(words.size(1));
  const Tensor output = tensor_of(sizes, dtype);
  return first_results(op, outputs, {output, tensor_of({sizes[0]}, DType::int32), output});
}

Value embed_layer_norm(OpContext& op, Input ids, Input segments, Input words, Input places, Unused,
                       Unused, Unused, Input mask, Input positions, int64_t outputs) {
  return embedded(op, ids, segments, words, places, mask, positions, words.dtype(), outputs);
}

Value quantized_embed_layer_norm(OpContext& op, Input ids, Input segments, Input words,
                                 Input places, Unused, Unused, Unused, Input mask, Unused,
                                 int64_t outputs) {
  return embedded(op, ids, segments, words, places, mask, Tensor(), DType::float32, outputs);
}

Tensor fused_group_norm(OpContext& op, Input x, Input gamma, Input beta, SymInt groups,
                        int64_t last) {
  const SymInt channels = channels_first(op, x, last != 0)[1];
  exact_share(op, channels, groups, "the channels");
  require_sizes(op, gamma, {channels}, "gamma");
  require_sizes(op, beta, {channels}, "beta");
  return like(x);
}

Value skip_group_norm(OpContext& op, Input x, Input gamma, Input beta, Unused, Unused,
                      SymInt groups, int64_t last, int64_t outputs) {
  return first_results(op, outputs, {fused_group_norm(op, x, gamma, beta, groups, last), like(x)});
}

Dims as_multiplied(Input operand, int64_t transposed, int64_t rows_lead) {
  Dims sizes = operand.sizes();
  if (sizes.size() < 2) return sizes;
  if (rows_lead != 0) std::rotate(sizes.begin(), sizes.begin() + 1, sizes.end() - 1);
  if (transposed != 0) std::swap(sizes[sizes.size() - 2], sizes.back());
  return sizes;
}

Tensor fused_matmul(OpContext& op, Input a, Input b, int64_t transpose_a, int64_t transpose_b,
                    int64_t batch_a, int64_t batch_b) {
  return tensor_of(matmul_sizes(op, as_multiplied(a, transpose_a, batch_a),
                                as_multiplied(b, transpose_b, batch_b)),
                   a.dtype());
}

SymInt fused_matmul_cost(ResultContext& op, Input a, Unused, int64_t transpose_a, Unused,
                         int64_t batch_a) {
  return op.result().numel() * (2 * as_multiplied(a, transpose_a, batch_a).back());
}

Tensor matmul_with_bias(OpContext& op, Input x, Input weight, Input bias) {
  return with_bias(op, matmul_as(op, x, weight, x.dtype()), bias);
}

template <bool kChannelsLast>
Tensor fused_conv(OpContext& op, Input x, Input weight, Input bias, Input addend, SymInt groups,
                  const Sliding& sliding) {
  const Dims sizes = channels_restored(
      convolved_sizes(op, channels_first(op, x, kChannelsLast), weight, bias, groups, sliding),
      kChannelsLast);
  require_sizes(op, addend, sizes, "Z");
  return tensor_of(sizes, x.dtype());
}

/// Its weight has the channels last too.
Tensor channels_last_conv(OpContext& op, Input x, Input weight, Input bias, SymInt groups,
                          const Sliding& sliding) {
  const Tensor kernel = tensor_of(channels_first(op, weight, true), weight.dtype());
  return fused_conv<true>(op, x, kernel, bias, Tensor(), groups, sliding);
}

Tensor channels_last_pool(OpContext& op, Input x, int64_t ceil_mode, const Sliding& sliding) {
  return tensor_of(
      channels_restored(pooled_sizes(op, channels_first(op, x, true), ceil_mode != 0, sliding),
                        true),
      x.dtype());
}

Tensor experts(OpContext& op, Input x, Input routes) {
  same_size(op, routes.size(0) * x.size(-1), product(x.sizes()),
            "the routed and the given elements");
  return like(x);
}

void define_fused_norms(Catalog& catalog) {
  const std::string counted = "*, int outputs=1, float epsilon=1e-12";
  catalog.def_typed(
      "SkipLayerNormalization(Tensor input, Tensor skip, Tensor gamma, Tensor? beta=None, Tensor? "
      "bias=None, " +
          counted + ") -> Tensor[]",
      skip_layer_norm);
  catalog.def_typed(
      "SkipSimplifiedLayerNormalization(Tensor input, Tensor skip, Tensor gamma, Tensor? "
      "bias=None, " +
          counted + ") -> Tensor[]",
      skip_rms_norm);
  const std::string tables =
      "(Tensor input_ids, Tensor? segment_ids, Tensor word_embedding, Tensor position_embedding, "
      "Tensor? segment_embedding, Tensor gamma, Tensor beta, Tensor? mask=None, ";
  catalog.def_typed("EmbedLayerNormalization" + tables + "Tensor? position_ids=None, " + counted +
                        ", int? mask_index_type=None) -> Tensor[]",
                    embed_layer_norm);
  catalog.def_typed("QEmbedLayerNormalization" + tables + "Tensor[] scales_and_zero_points=[], " +
                        counted + ") -> Tensor[]",
                    quantized_embed_layer_norm);
  const std::string grouped = "*, int groups, int channels_last=1, ";
  catalog.def("GroupNorm(Tensor X, Tensor gamma, Tensor beta, " + grouped +
                  "int activation, float epsilon=1e-5) -> Tensor",
              fused_group_norm);
  catalog.def(
      "SkipGroupNorm(Tensor X, Tensor gamma, Tensor beta, Tensor skip, Tensor? bias=None, " +
          grouped + "int outputs=1, int activation, float epsilon=1e-5) -> Tensor[]",
      skip_group_norm);
}

void define_fused_products(Catalog& catalog) {
  const std::string activated =
      ", str? activation=None, float? activation_alpha=None, float? activation_beta=None, float? "
      "activation_gamma=None";
  const std::string transposed =
      "(Tensor A, Tensor B, *, int transA=0, int transB=0, int transBatchA=0, int transBatchB=0, "
      "float alpha=1.0";
  catalog.def("FusedMatMul" + transposed + ") -> Tensor", fused_matmul).cost(fused_matmul_cost);
  catalog.def("TransposeMatMul" + transposed + ") -> Tensor", fused_matmul).cost(fused_matmul_cost);
  catalog
      .def("FusedMatMulActivation" + transposed + activated +
               ", int? activation_axis=None) -> Tensor",
           fused_matmul)
      .cost(fused_matmul_cost);
  catalog
      .def(
          "FusedGemm(Tensor A, Tensor B, Tensor? C=None, *, int transA=0, int transB=0, float "
          "alpha=1.0, float beta=1.0" +
              activated + ") -> Tensor",
          gemm)
      .cost(gemm_cost);
  catalog.def("GemmFastGelu(Tensor X, Tensor W, Tensor? bias=None) -> Tensor", matmul_with_bias)
      .cost(matmul_cost);

  const std::string slides = kSliding;
  const std::string convolves =
      "(Tensor X, Tensor W, Tensor? B=None, Tensor? Z=None, *, int group=1, " + slides +
      ", str? activation=None, float[]? activation_params=None) -> Tensor";
  catalog.def("FusedConv" + convolves, fused_conv<false>).cost(conv_cost<1>);
  catalog.def("NhwcFusedConv" + convolves, fused_conv<true>).cost(conv_cost<1>);
  catalog
      .def("NhwcConv(Tensor X, Tensor W, Tensor? B=None, *, int group=1, " + slides + ") -> Tensor",
           channels_last_conv)
      .cost(conv_cost<1>);
  catalog.def("NhwcMaxPool(Tensor x, *, int ceil_mode=0, " + slides + ") -> Tensor",
              channels_last_pool);

  const std::string routed =
      "(Tensor input, Tensor router_probs, Tensor[] weights, *, int k=1, str "
      "activation_type='relu', "
      "int normalize_routing_weights=0, int use_sparse_mixer=0, int swiglu_fusion=0, float? "
      "swiglu_limit=None, "
      "float activation_alpha=1.0, float activation_beta=0.0";
  catalog.def("MoE" + routed + ") -> Tensor", experts).cost(unknown_cost);
  catalog
      .def("QMoE" + routed + ", int expert_weight_bits=4, int? block_size=None) -> Tensor", experts)
      .cost(unknown_cost);
}

}  // namespace

void define_fused(Catalog& catalog) {
  catalog.def("Gelu(Tensor X) -> Tensor", unchanged);
  catalog.def("QuickGelu(Tensor X, *, float alpha=1.702) -> Tensor", unchanged);
  catalog.def("BiasGelu(Tensor A, Tensor B) -> Tensor", with_bias);
  catalog.def("FastGelu(Tensor X, Tensor? bias=None) -> Tensor", with_bias);
  catalog.def("BiasAdd(Tensor X, Tensor bias, Tensor skip) -> Tensor", bias_add);
  catalog.def("BiasSplitGelu(Tensor X, Tensor bias) -> Tensor", bias_split_gelu);
  catalog.def(
      "BiasSoftmax(Tensor data, Tensor bias, *, int axis=1, int is_inner_broadcast) -> Tensor",
      unchanged);
  catalog.def_typed(
      "BiasDropout(Tensor data, Tensor bias, Tensor? residual=None, Tensor? ratio=None, "
      "Tensor? training_mode=None, *, int outputs=1, int? seed=None) -> Tensor[]",
      bias_dropout);
  define_fused_norms(catalog);
  define_fused_products(catalog);
}

}  // namespace symshape::onnx
