// Quantisation, in ONNX's own domain and in onnxruntime's.

#include <vector>

#include "ops/onnx/costs.hpp"
#include "ops/onnx/cuts_and_joins.hpp"
#include "ops/onnx/families.hpp"
#include "ops/onnx/indexing.hpp"
#include "ops/onnx/products.hpp"
#include "ops/onnx/recurrent.hpp"
#include "ops/onnx/windows.hpp"

namespace symshape::onnx {
namespace {

/// There is one scale for the tensor, for each index along `axis`, or for each block along it.
void require_scales(OpContext& op, Input x, Input scale, int64_t axis, SymInt block) {
  if (!x.ranked() || !scale.ranked() || small_count(scale.sizes()) == 1) return;
  if (block.is(0)) {
    const SymInt count = sizes_of_rank(op, scale, 1)[0];
    op.require(count == x.size(axis) || count == 1, "each index along the axis needs a scale");
    return;
  }
  require_at_least(op, block, 1, "block_size");
  Dims blocks = x.sizes();
  SymInt& size = blocks[axis_in(op, axis, x.rank())];
  size = ceildiv(size, block);
  require_sizes(op, scale, blocks, "the scale");
}

Tensor quantize(OpContext& op, Input x, Input scale, Input zero_point, int64_t axis, SymInt block,
                std::optional<DType> dtype) {
  require_scales(op, x, scale, axis, block);
  return like(x, zero_point.present() ? zero_point.dtype() : dtype.value_or(DType::uint8));
}

Tensor dequantize(OpContext& op, Input x, Input scale, Unused, int64_t axis, SymInt block,
                  std::optional<DType> dtype) {
  require_scales(op, x, scale, axis, block);
  return like(x, dtype.value_or(scale.dtype()));
}

Tensors quantize_dynamically(OpContext&, Input x) {
  return {like(x, DType::uint8), tensor_of({}, DType::float32), tensor_of({}, DType::uint8)};
}

Tensor matmul_integer(OpContext& op, Input a, Input b) { return matmul_as(op, a, b, DType::int32); }

Tensor linear_matmul(OpContext& op, Input a, Unused, Unused, Input b, Unused, Unused, Unused,
                     Input zero_point) {
  return matmul_as(op, a, b, zero_point.dtype());
}

Tensor conv_integer(OpContext& op, Input x, Input w, Unused, Unused, SymInt groups,
                    const Sliding& sliding) {
  return tensor_of(
      convolved_sizes(op, sizes_of_rank(op, x, w.rank()), w, Tensor(), groups, sliding),
      DType::int32);
}

Tensor linear_conv(OpContext& op, Input x, Unused, Unused, Input w, Unused, Unused, Unused,
                   Input zero_point, Input bias, SymInt groups, int64_t last,
                   const Sliding& sliding) {
  const Dims sizes =
      convolved_sizes(op, channels_first(op, x, last != 0), w, bias, groups, sliding);
  return tensor_of(channels_restored(sizes, last != 0), zero_point.dtype());
}

Tensor linear_binary(OpContext& op, Input a, Unused, Unused, Input b) {
  return broadcast_together(op, a, b, a.dtype());
}

Tensor linear_where(OpContext& op, Input condition, Input x, Unused, Unused, Input y) {
  return broadcast_together(op, broadcast_together(op, x, y, x.dtype()), condition, x.dtype());
}

/// Each part comes with its scale and its zero point.
Tensor linear_concat(OpContext& op, Unused, Input zero_point, Inputs inputs, int64_t axis) {
  std::vector<Input> parts;
  for (int64_t i = 0; i < inputs.count(); i += 3) parts.push_back(inputs[i]);
  return tensor_of(joined_sizes(op, parts, axis), zero_point.dtype());
}

Tensor linear_pool(OpContext& op, Input x, Unused, Unused, Unused, Unused, int64_t last,
                   int64_t ceil_mode, const Sliding& sliding) {
  const Dims sizes = pooled_sizes(op, channels_first(op, x, last != 0), ceil_mode != 0, sliding);
  return tensor_of(channels_restored(sizes, last != 0), x.dtype());
}

Tensor linear_global_pool(OpContext& op, Input x, Unused, Unused, Unused, Unused, int64_t last) {
  const Dims sizes = globally_pooled_sizes(op, channels_first(op, x, last != 0));
  return tensor_of(channels_restored(sizes, last != 0), x.dtype());
}

Tensor linear_gemm(OpContext& op, Input a, Unused, Unused, Input b, Unused, Unused, Input c, Unused,
                   Input zero_point, int64_t transpose_a, int64_t transpose_b) {
  return like(gemm(op, a, b, c, transpose_a, transpose_b),
              zero_point.present() ? zero_point.dtype() : DType::float32);
}

Tensor matmul_to_float(OpContext& op, Input a, Input b, Input scale) {
  return matmul_as(op, a, b, scale.dtype());
}

/// A product with a packed matrix of `rows` by `columns`.
Tensor packed_product(OpContext& op, Input a, SymInt rows, SymInt columns) {
  return tensor_of(matmul_sizes(op, a.sizes(), {rows, size_from(op, columns)}), a.dtype());
}

Tensor matmul_bits(OpContext& op, Input a, Unused, Unused, Unused, Unused, Input bias, SymInt k,
                   SymInt n) {
  require_sizes(op, bias, {n}, "bias");
  return packed_product(op, a, k, n);
}

Tensor matmul_bnb4(OpContext& op, Input a, Unused, Unused, SymInt k, SymInt n, int64_t transposed) {
  return transposed != 0 ? packed_product(op, a, k, n) : packed_product(op, a, n, k);
}

Tensor gather_blocks(OpContext& op, Input data, Input indices, Input scales, Unused, int64_t axis,
                     SymInt bits) {
  Dims unpacked = data.sizes();
  if (data.dtype() == DType::uint8 && !unpacked.empty())
    unpacked.back() *= exact_share(op, 8, bits, "a byte");
  return gather(op, tensor_of(unpacked, scales.dtype()), indices, axis);
}

Value dynamic_lstm(OpContext& op, Input x, Input w, Unused, Unused, Input lengths, Input initial_h,
                   Input initial_c, Unused, Unused, Unused, Unused, Unused, int64_t outputs,
                   SymInt hidden, std::string_view direction) {
  const Recurrence layer(op, x, hidden, direction, false);
  require_sizes(op, w, {layer.directions, layer.features, 4 * hidden}, "W");
  return layer.run(op, lengths, initial_h, initial_c, outputs);
}

/// The definitions that both domains have.
void define_shared(Catalog& catalog) {
  const std::string blocks =
      "(Tensor x, Tensor scale, Tensor? zero_point=None, *, int axis=1, int block_size=0, "
      "ScalarType? output_dtype=None";
  catalog.def_typed(
      "QuantizeLinear" + blocks + ", ScalarType? precision=None, int saturate=1) -> Tensor",
      quantize);
  catalog.def_typed("DequantizeLinear" + blocks + ") -> Tensor", dequantize);
  catalog
      .def_typed(
          std::string(
              "QLinearConv(Tensor x, Tensor x_scale, Tensor x_zero_point, Tensor w, Tensor "
              "w_scale, "
              "Tensor w_zero_point, Tensor y_scale, Tensor y_zero_point, Tensor? B=None, *, int "
              "group=1, "
              "int channels_last=0, ") +
              kSliding + ") -> Tensor",
          linear_conv)
      .cost(conv_cost<3>);
}

}  // namespace

void define_quantized(Catalog& catalog) {
  define_shared(catalog);
  catalog.def_typed("DynamicQuantizeLinear(Tensor x) -> (Tensor, Tensor, Tensor)",
                    quantize_dynamically);
  catalog
      .def_typed(
          "MatMulInteger(Tensor A, Tensor B, Tensor? a_zero_point=None, Tensor? b_zero_point=None) "
          "-> "
          "Tensor",
          matmul_integer)
      .cost(matmul_cost);
  catalog
      .def_typed(
          "QLinearMatMul(Tensor a, Tensor a_scale, Tensor a_zero_point, Tensor b, Tensor b_scale, "
          "Tensor b_zero_point, Tensor y_scale, Tensor y_zero_point) -> Tensor",
          linear_matmul)
      .cost(matmul_cost);
  catalog
      .def_typed(std::string("ConvInteger(Tensor x, Tensor w, Tensor? x_zero_point=None, "
                             "Tensor? w_zero_point=None, *, "
                             "int group=1, ") +
                     kSliding + ") -> Tensor",
                 conv_integer)
      .cost(conv_cost<1>);
}

void define_fused_quantized(Catalog& catalog) {
  define_shared(catalog);
  const std::string one =
      "(Tensor X, Tensor x_scale, Tensor? x_zero_point, Tensor y_scale, Tensor? y_zero_point=None";
  catalog.def("QLinearSigmoid" + one + ") -> Tensor", unchanged);
  catalog.def("QLinearLeakyRelu" + one + ", *, float alpha=0.01) -> Tensor", unchanged);
  catalog.def("QLinearSoftmax" + one + ", *, int axis=-1, int opset=13) -> Tensor", unchanged);
  catalog.def("QLinearGlobalAveragePool" + one + ", *, int channels_last=0) -> Tensor",
              linear_global_pool);
  catalog.def("QLinearAveragePool" + one + ", *, int channels_last=0, int ceil_mode=0, " +
                  kSliding + ", int count_include_pad=0) -> Tensor",
              linear_pool);
  const std::string two =
      "(Tensor A, Tensor a_scale, Tensor? a_zero_point, Tensor B, Tensor b_scale, Tensor? "
      "b_zero_point, ";
  for (const char* name : {"QLinearAdd", "QLinearMul"}) {
    catalog.def(name + two + "Tensor c_scale, Tensor? c_zero_point=None) -> Tensor", linear_binary);
  }
  catalog
      .def_typed("QGemm" + two +
                     "Tensor? C=None, Tensor? y_scale=None, Tensor? y_zero_point=None, *, "
                     "int transA=0, int transB=0, float alpha=1.0) -> Tensor",
                 linear_gemm)
      .cost(gemm_cost);
  catalog.def_typed(
      "QLinearWhere(Tensor condition, Tensor X, Tensor x_scale, Tensor x_zero_point, Tensor Y, "
      "Tensor y_scale, Tensor y_zero_point, Tensor z_scale, Tensor z_zero_point) -> Tensor",
      linear_where);
  catalog.def_typed(
      "QLinearConcat(Tensor y_scale, Tensor y_zero_point, Tensor[] inputs, *, int axis) -> Tensor",
      linear_concat);

  catalog
      .def_typed(
          "DynamicQuantizeMatMul(Tensor A, Tensor B, Tensor b_scale, Tensor? b_zero_point=None, "
          "Tensor? bias=None) -> Tensor",
          matmul_to_float)
      .cost(matmul_cost);
  catalog
      .def_typed(
          "MatMulIntegerToFloat(Tensor A, Tensor B, Tensor a_scale, Tensor b_scale, Tensor? "
          "a_zero_point=None, "
          "Tensor? b_zero_point=None, Tensor? bias=None) -> Tensor",
          matmul_to_float)
      .cost(matmul_cost);
  catalog
      .def(
          "MatMulNBits(Tensor A, Tensor B, Tensor scales, Tensor? zero_points=None, Tensor? "
          "g_idx=None, "
          "Tensor? bias=None, *, int K, int N, int block_size, int bits=4, int accuracy_level=0) "
          "-> "
          "Tensor",
          matmul_bits)
      .cost(matmul_cost);
  catalog
      .def(
          "MatMulBnb4(Tensor A, Tensor B, Tensor absmax, *, int K, int N, int transB=1, int "
          "block_size, "
          "int quant_type, int training_mode=0) -> Tensor",
          matmul_bnb4)
      .cost(matmul_cost);
  catalog.def_typed(
      "GatherBlockQuantized(Tensor data, Tensor indices, Tensor scales, Tensor? zero_points=None, "
      "*, "
      "int gather_axis=0, int bits=4, int block_size=128, int quantize_axis=1) -> Tensor",
      gather_blocks);
  catalog
      .def(
          std::string(
              "DynamicQuantizeLSTM(Tensor X, Tensor W, Tensor R, Tensor? B, Tensor? sequence_lens, "
              "Tensor? initial_h, Tensor? initial_c, Tensor? P, Tensor W_scale, Tensor "
              "W_zero_point, "
              "Tensor R_scale, "
              "Tensor R_zero_point, *, int outputs=1, int hidden_size, str direction='forward', "
              "int "
              "input_forget=0, ") +
              kActivations + ") -> Tensor[]",
          dynamic_lstm)
      .cost(recurrent_cost);
}

}  // namespace symshape::onnx
