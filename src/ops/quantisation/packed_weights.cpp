// Products with weights of 4 or 8 bits, and the packing of those weights.

#include <symshape/target.hpp>

#include "ops/layout_reliance.hpp"
#include "ops/linalg/product_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/quantisation/families.hpp"
#include "ops/term.hpp"

namespace symshape::ops {
namespace {

/// CUDA packs tiles of 8 rows and 16 columns.
constexpr int64_t kTileRows = 8;
constexpr int64_t kTileColumns = 16;

void require_packed(OpContext& op, const Tensor& given, std::string_view name, int64_t rank,
                    DType dtype) {
  require_rank(op, given, name, rank);
  require_dtype(op, given, name, dtype);
  detail::require_of_layouts(op, is_contiguous(given.layout()), "{} must be contiguous", name);
}

void require_activations(OpContext& op, const Tensor& self) {
  require_rank(op, self, "the activations", 2);
  op.require(self.dtype() == DType::float32 || is_half_precision(self.dtype()),
             "the activations must have single or half precision, but are {}", self);
}

Tensor pack_int4_tiles(OpContext& op, const Tensor& self, int64_t inner_tiles) {
  require_packed(op, self, "self", 2, DType::uint8);
  op.require(inner_tiles == 2 || inner_tiles == 4 || inner_tiles == 8,
             "innerKTiles must be 2, 4 or 8, but is {}", inner_tiles);
  const SymInt columns = 2 * self.size(1);
  const int64_t width = inner_tiles * kTileColumns;
  op.require(columns % width == 0, "the {} columns must be a multiple of {}", columns, width);
  return op.empty({ceildiv(self.size(0), kTileRows), floordiv(columns, width), 32, inner_tiles / 2},
                  DType::int32);
}

Tensor pack_int4_rows(OpContext& op, const Tensor& self) {
  require_rank(op, self, "self", 2);
  require_dtype(op, self, "self", DType::int32);
  op.require(self.size(0) % 16 == 0 && self.size(1) % 2 == 0,
             "the rows of {} must be a multiple of 16, and its columns of 2", self);
  return op.empty({self.size(0), floordiv(self.size(1), 2)}, DType::uint8);
}

/// The product with a weight of `rows` and `columns`, which has a scale and a zero for each group.
Tensor int4_product(OpContext& op, const Tensor& self, SymInt rows, SymInt columns, int64_t group,
                    const Tensor& grids) {
  require_activations(op, self);
  require_packed(op, self, "self", 2, self.dtype());
  op.require(self.size(1) == columns, "self {} must have the weight's {} columns", self, columns);
  op.require(group == 32 || group == 64 || group == 128 || group == 256,
             "qGroupSize must be 32, 64, 128 or 256, but is {}", group);
  require_sizes(op, grids, "qScaleAndZeros", {floordiv(columns, group), rows, 2});
  require_dtype(op, grids, "qScaleAndZeros", self.dtype());
  return op.empty({self.size(0), rows}, self.dtype());
}

Tensor int4_tiles_product(OpContext& op, const Tensor& self, const Tensor& tiles, int64_t group,
                          const Tensor& grids) {
  require_packed(op, tiles, "mat2", 4, DType::int32);
  const SymInt columns = tiles.size(1) * tiles.size(3) * 2 * kTileColumns;
  return int4_product(op, self, tiles.size(0) * kTileRows, columns, group, grids);
}

Tensor int4_rows_product(OpContext& op, const Tensor& self, const Tensor& rows, int64_t group,
                         const Tensor& grids) {
  require_packed(op, rows, "mat2", 2, DType::uint8);
  op.require(rows.size(0) % 16 == 0, "the rows of mat2 {} must be a multiple of 16", rows);
  return int4_product(op, self, rows.size(0), 2 * rows.size(1), group, grids);
}

Tensor int8_product(OpContext& op, const Tensor& self, const Tensor& weight, const Tensor& scales) {
  require_activations(op, self);
  require_rank(op, weight, "mat2", 2);
  require_dtype(op, weight, "mat2", DType::int8);
  require_sizes(op, weight, "mat2", {weight.size(0), self.size(1)});
  require_sizes(op, scales, "scales", {weight.size(0)});
  // CUDA's kernel converts and copies what it is given.
  if (op.device().type == DeviceType::cpu) {
    require_dtype(op, scales, "scales", self.dtype());
    detail::require_of_layouts(op, self.stride(1) == 1 && is_contiguous(weight.layout()),
                               "mat2 and the rows of self must be contiguous");
  }
  return op.empty({self.size(0), weight.size(0)}, self.dtype());
}

Value int8_product_calls(FormulaContext& c, In self, In weight, In scales) {
  const Term product("aten.linear", {self, fn::cast(weight, self->dtype())});
  return fn::cast(product * scales, self->dtype()).value(c);
}

void require_int4_blocks(OpContext& op, SymInt block_size, SymInt in_features) {
  op.require(block_size == in_features ||
                 (block_size > 0 && block_size % 32 == 0 && in_features % max(block_size, 1) == 0),
             "block_size {} must be in_features, or a multiple of 32 that divides its {}",
             block_size, in_features);
}

Tensor pack_dynamic_int4(OpContext& op, const Tensor& weights, const Tensor& grids,
                         const Tensor& bias, SymInt block_size, SymInt in_features) {
  require_dtype(op, weights, "weights", DType::uint8);
  require_int4_blocks(op, block_size, in_features);
  const bool may_be_arm =
      op.cpu_backend() == CpuBackend::any || op.cpu_backend() == CpuBackend::arm;
  const SymBool suits_kleidi = (block_size == in_features && grids.dtype() == DType::float32) ||
                               (block_size < in_features && grids.dtype() == DType::bfloat16);
  if (may_be_arm && op.guard(suits_kleidi)) {
    op.unsupported("on ARM its dtype and size depend on the build; name the CPU's back end");
  }
  return op.empty({weights.numel() + grids.numel() + (bias.defined() ? bias.numel() : 0)},
                  DType::float32);
}

Tensor dynamic_int4_product(OpContext& op, const Tensor& input, const Tensor& packed,
                            SymInt block_size, SymInt in_features, SymInt out_features) {
  require_rank(op, input, "inp", 2);
  require_sizes(op, input, "inp", {input.size(0), in_features});
  require_int4_blocks(op, block_size, in_features);
  op.require(input.dtype() == DType::float32 ||
                 (input.dtype() == DType::bfloat16 && block_size == in_features),
             "inp must be float32, or bfloat16 with one block, but is {}", input);
  require_at_least(op, {out_features}, "out_features", 1);
  const SymInt each = ceildiv(in_features, 2) + floordiv(in_features, max(block_size, 1));
  op.require(packed.numel() >= out_features * each, "packed_weights {} is too short", packed);
  return op.empty({input.size(0), out_features}, input.dtype());
}

Tensor mixed_dtypes_linear(OpContext& op, const Tensor& input, const Tensor& weight,
                           const Tensor& scale, const Tensor& bias) {
  require_rank(op, input, "input", 2, kAnyRank);
  op.require(is_half_precision(input.dtype()), "input must have half precision, but is {}", input);
  require_rank(op, weight, "weight", 2);
  op.require(weight.dtype() == DType::int8 || weight.dtype() == DType::uint8,
             "weight must be int8, or uint8 with two numbers to a byte, but is {}", weight);
  op.require(input.size(-1) == weight.size(0), "input {} and weight {} cannot be multiplied", input,
             weight);
  const SymInt features = weight.size(1) * (weight.dtype() == DType::uint8 ? 2 : 1);
  for (const Tensor& given : {scale, bias}) {
    require_sizes(op, given, "each of scale and bias", {features});
    require_dtype(op, given, "each of scale and bias", input.dtype());
  }
  return op.empty(joined(drop_last(input.sizes(), 1), {features}), input.dtype());
}

}  // namespace

void register_packed_weights(Registry& registry) {
  Family family(registry, "aten");
  family.def("_convert_weight_to_int4pack", pack_int4_tiles);
  family.def("_convert_weight_to_int4pack_for_cpu", pack_int4_rows);
  family.def("_dyn_quant_pack_4bit_weight", pack_dynamic_int4);
  family.def("_weight_int4pack_mm", int4_tiles_product).batch(batch_by_rows);
  family.def("_weight_int4pack_mm_for_cpu", int4_rows_product).batch(batch_by_rows);
  family.def("_dyn_quant_matmul_4bit", dynamic_int4_product).batch(batch_by_rows);
  family.def("_mixed_dtypes_linear", mixed_dtypes_linear).batch(batch_by_rows);
  family.def("_weight_int8pack_mm", int8_product)
      .batch(batch_by_rows)
      .decomposition(int8_product_calls);
}

}  // namespace symshape::ops
