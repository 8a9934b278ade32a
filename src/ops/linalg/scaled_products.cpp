// Products of 8-bit floats, with scales for whole factors, for their rows or for blocks of them.

#include "ops/layout_reliance.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/grouped_products.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/linalg/products.hpp"
#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

/// The first of PyTorch's recipes. The others are for blocks.
enum Recipe : std::uint8_t { kWholeTensor, kEachRow };

void require_narrow_floats(OpContext& op, const Tensor& left, const Tensor& right) {
  for (const Tensor& factor : {left, right}) {
    op.require(is_floating(factor.dtype()) && item_size(factor.dtype()) == 1,
               "the factors must be 8-bit floats, unlike {}", factor);
  }
}

void require_rows_times_columns(OpContext& op, const Tensor& left, const Tensor& right) {
  op.require(left.size(-1) % 16 == 0 && right.size(-1) % 16 == 0,
             "the last sizes of {} and {} must be multiples of 16", left, right);
  const auto is_dense_along = [](const Tensor& factor, int64_t dim) {
    return factor.stride(dim) == 1 || is_empty(factor.sizes());
  };
  detail::require_of_layouts(op, is_dense_along(left, -1) && is_dense_along(right, -2),
                             "{} must be row-major and {} column-major", left, right);
}

Tensor scaled_result(OpContext& op, const Tensor& self, const Tensor& mat2, const Tensor& bias,
                     std::optional<DType> out_dtype) {
  require_rank(op, self, "self", 2);
  require_rank(op, mat2, "mat2", 2);
  require_narrow_floats(op, self, mat2);
  const Dims sizes = matmul_sizes(op, self.sizes(), mat2.sizes());
  if (target_of(op).has_accelerator_options()) require_rows_times_columns(op, self, mat2);
  require_numel(op, bias, "bias", mat2.size(1));
  return op.empty(sizes, out_dtype.value_or(self.dtype()));
}

/// That the scales follow `recipe`.
SymBool follow_recipe(Recipe recipe, const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                      const Tensor& scale_b) {
  if (scale_a.dtype() != DType::float32 || scale_b.dtype() != DType::float32) return false;
  if (recipe == kWholeTensor) return scale_a.numel() == 1 && scale_b.numel() == 1;
  return equal(scale_a.sizes(), {self.size(0), 1}) && equal(scale_b.sizes(), {1, mat2.size(1)});
}

Tensor scaled_mm(OpContext& op, const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                 const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                 std::optional<DType> out_dtype) {
  Tensor result = scaled_result(op, self, mat2, bias, out_dtype);
  require_numel(op, scale_result, "scale_result", 1);
  require_dtype(op, scale_result, "scale_result", DType::float32);
  // Which blocks a GPU takes depends on its generation.
  op.require(target_of(op).has_accelerator_options() ||
                 follow_recipe(kWholeTensor, self, mat2, scale_a, scale_b) ||
                 follow_recipe(kEachRow, self, mat2, scale_a, scale_b),
             "the scales {} and {} must be float32, and single or one for each row and column",
             scale_a, scale_b);
  return result;
}

Tensor scaled_mm_by_recipe(OpContext& op, const Tensor& self, const Tensor& mat2,
                           const Tensors& scale_a, const Ints& recipe_a, Unused,
                           const Tensors& scale_b, const Ints& recipe_b, Unused, const Tensor& bias,
                           std::optional<DType> out_dtype, const Ints& contraction_dim) {
  if (!contraction_dim.empty() &&
      !(contraction_dim.size() == 2 && op.axis(contraction_dim[0], 2) == 1 &&
        op.axis(contraction_dim[1], 2) == 0)) {
    op.unsupported("a contraction_dim of {} is not modelled", contraction_dim);
  }
  Tensor result = scaled_result(op, self, mat2, bias, out_dtype);
  op.require(!scale_a.empty() && scale_a.size() == recipe_a.size() && scale_a[0].defined() &&
                 !scale_b.empty() && scale_b.size() == recipe_b.size() && scale_b[0].defined(),
             "each factor must have scales, and each of those a recipe");
  const bool is_plain = recipe_a.size() == 1 && recipe_b.size() == 1 &&
                        recipe_a[0] == recipe_b[0] &&
                        (recipe_a[0] == kWholeTensor || recipe_a[0] == kEachRow);
  op.require(is_plain ? follow_recipe(Recipe(recipe_a[0]), self, mat2, scale_a[0], scale_b[0])
                      : target_of(op).has_accelerator_options(),
             "the scales {} and {} do not follow recipes {} and {} on this device", scale_a,
             scale_b, recipe_a, recipe_b);
  return result;
}

Value scaled_calls(FormulaContext& c, In self, In mat2, const Tensor& scale_a,
                   const Tensor& scale_b, In bias, std::optional<DType> out_dtype) {
  const auto follows = [&](Recipe recipe) {
    return follow_recipe(recipe, self.operand(), mat2.operand(), scale_a, scale_b);
  };
  if (!c.guard(follows(kWholeTensor) || follows(kEachRow))) {
    c.unsupported("scales for blocks have no decomposition");
  }
  const Term left = fn::cast(self, DType::float32) * fn::reshape(scale_a, {scale_a.numel(), 1});
  const Term right = fn::cast(mat2, DType::float32) * fn::reshape(scale_b, {scale_b.numel()});
  Term product = mat::times(left, right);
  if (!bias.is_none()) product = product + fn::reshape(bias, {mat2->size(1)});
  return fn::cast(product, out_dtype.value_or(self->dtype())).value(c);
}

Value scaled_mm_calls(FormulaContext& c, In self, In mat2, const Tensor& scale_a,
                      const Tensor& scale_b, In bias, In scale_result,
                      std::optional<DType> out_dtype) {
  if (!scale_result.is_none()) c.unsupported("scale_result has no decomposition");
  return scaled_calls(c, self, mat2, scale_a, scale_b, bias, out_dtype);
}

Value scaled_mm_by_recipe_calls(FormulaContext& c, In self, In mat2, const Tensors& scale_a, Unused,
                                Unused, const Tensors& scale_b, Unused, Unused, In bias,
                                std::optional<DType> out_dtype) {
  return scaled_calls(c, self, mat2, scale_a[0], scale_b[0], bias, out_dtype);
}

Tensor scaled_grouped_result(OpContext& op, const Tensor& self, const Tensor& mat2,
                             const Tensor& offs, const Tensor& bias,
                             std::optional<DType> out_dtype) {
  require_narrow_floats(op, self, mat2);
  op.require(out_dtype.value_or(DType::bfloat16) == DType::bfloat16, "out_dtype must be bfloat16");
  Tensor result = grouped_result(op, self, mat2, offs, bias, DType::bfloat16);
  require_rows_times_columns(op, self, mat2);
  return result;
}

Tensor scaled_grouped_mm(OpContext& op, const Tensor& self, const Tensor& mat2, Unused, Unused,
                         const Tensor& offs, const Tensor& bias, const Tensor& scale_result,
                         std::optional<DType> out_dtype) {
  op.require(!scale_result.defined(), "the kernels take no scale_result");
  return scaled_grouped_result(op, self, mat2, offs, bias, out_dtype);
}

Tensor scaled_grouped_mm_by_recipe(OpContext& op, const Tensor& self, const Tensor& mat2, Unused,
                                   Unused, Unused, Unused, Unused, Unused, const Tensor& offs,
                                   const Tensor& bias, std::optional<DType> out_dtype) {
  return scaled_grouped_result(op, self, mat2, offs, bias, out_dtype);
}

}  // namespace

void register_scaled_products(Registry& registry) {
  Family family(registry, "aten");
  family.def("_scaled_mm", scaled_mm).decomposition(scaled_mm_calls).cost(product_cost);
  family.def("_scaled_mm_v2", scaled_mm_by_recipe)
      .decomposition(scaled_mm_by_recipe_calls)
      .cost(product_cost);
  family.def("_scaled_grouped_mm", scaled_grouped_mm);
  family.def("_scaled_grouped_mm_v2", scaled_grouped_mm_by_recipe);
}

}  // namespace symshape::ops
