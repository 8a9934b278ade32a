// Matrix products whose result has another dtype than their factors, or goes through an activation.

#include <symshape/aten.hpp>

#include "ops/linalg/families.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/linalg/product_formulas.hpp"
#include "ops/linalg/products.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

Tensor int_mm(OpContext& op, const Tensor& self, const Tensor& mat2) {
  require_rank(op, self, "self", 2);
  require_rank(op, mat2, "mat2", 2);
  op.require(self.dtype() == DType::int8 || self.dtype() == DType::uint8,
             "self must be int8 or uint8, but is {}", self);
  require_dtype(op, mat2, "mat2", DType::int8);
  const Dims sizes = matmul_sizes(op, self.sizes(), mat2.sizes());
  require_sizes(op, given_out(op), "out", sizes);
  return op.empty(sizes, DType::int32);
}

template <int64_t kRank>
Tensor widened_product(OpContext& op, const Tensor& left, const Tensor& right, DType out_dtype) {
  const Dims sizes = product_sizes(op, left, kRank, right, kRank);
  op.require(
      out_dtype == left.dtype() || (out_dtype == DType::float32 && is_half_precision(left.dtype())),
      "out_dtype must be that of the factors, or float32 for half precision, but is {}", out_dtype);
  return op.empty(sizes, out_dtype);
}

Tensor widened_product_calls(FormulaContext& c, const Tensor& left, const Tensor& right,
                             DType out_dtype) {
  const Tensor wide = in_dtype(c, left, out_dtype);
  return matrix_product(c, wide, in_dtype(c, right, out_dtype));
}

Tensor int_mm_calls(FormulaContext& c, const Tensor& self, const Tensor& mat2) {
  return widened_product_calls(c, self, mat2, DType::int32);
}

template <int64_t kRank>
Tensor widened_sum(OpContext& op, const Tensor& self, const Tensor& left, const Tensor& right,
                   DType out_dtype) {
  Tensor sum = widened_product<kRank>(op, left, right, out_dtype);
  op.require(self.dtype() == out_dtype || self.dtype() == left.dtype(),
             "the addend {} must have the dtype of the factors or of the result", self);
  require_broadcasts_to(op, self.sizes(), sum.sizes(), "the addend");
  return sum;
}

Tensor widened_sum_calls(FormulaContext& c, const Tensor& self, const Tensor& left,
                         const Tensor& right, DType out_dtype, Scalar beta, Scalar alpha) {
  return blended_product(c, self, widened_product_calls(c, left, right, out_dtype), beta, alpha);
}

Tensor addmm_activation(FormulaContext& c, const Tensor& self, const Tensor& mat1,
                        const Tensor& mat2, Scalar beta, Scalar alpha, bool use_gelu) {
  const Tensor sum = aten::addmm(c, self, mat1, mat2, beta, alpha);
  if (!use_gelu) return aten::relu(c, sum);
  // cuBLAS has only the approximation.
  return aten::gelu(c, sum, c.device().type == DeviceType::cuda ? "tanh" : "none");
}

Tensor linear_combination(OpContext& op, const Tensor& input, const Tensor& coefficients) {
  require_rank(op, input, "input", 1, kAnyRank);
  require_filled(op, input, "input", 0);
  require_rank(op, coefficients, "coefficients", 2);
  require_sizes(op, coefficients, "coefficients", {coefficients.size(0), input.size(0)});
  require_dtype(op, coefficients, "coefficients", to_real(input.dtype()));
  Dims sizes = input.sizes();
  sizes[0] = coefficients.size(0);
  // The kernel adds to its `out`.
  require_sizes(op, given_out(op), "out", sizes);
  return op.empty(sizes, input.dtype());
}

Tensor linear_combination_calls(FormulaContext& c, const Tensor& input,
                                const Tensor& coefficients) {
  return aten::tensordot(c, in_dtype(c, coefficients, input.dtype()), input, {1}, {0});
}

}  // namespace

void register_mixed_products(Registry& registry) {
  Family family(registry, "aten");
  family.def("_int_mm", int_mm).batch(batch_by_rows).decomposition(int_mm_calls);
  for (Definition product :
       {family.def("mm.dtype", widened_product<2>), family.def("bmm.dtype", widened_product<3>)}) {
    product.decomposition(widened_product_calls).cost(product_cost).out_same_dtype();
  }
  for (Definition sum :
       {family.def("addmm.dtype", widened_sum<2>), family.def("baddbmm.dtype", widened_sum<3>)}) {
    sum.decomposition(widened_sum_calls).cost(added_product_cost).out_same_dtype();
  }
  family.def("_addmm_activation", addmm_activation)
      .out_same_dtype()
      .overlap({.apart_or_same = "self"});
  family.def("_compute_linear_combination", linear_combination)
      .decomposition(linear_combination_calls);
}

}  // namespace symshape::ops
