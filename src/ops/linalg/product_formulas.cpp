#include "ops/linalg/product_formulas.hpp"

#include <algorithm>
#include <numeric>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

Tensor last_two_swapped(Context& c, const Tensor& factor) {
  if (factor.rank() < 2) return factor;
  return factor.rank() == 2 ? aten::t(c, factor) : aten::transpose_int(c, factor, -2, -1);
}

Tensor adjoint_factor(FormulaContext& c, const Tensor& factor) {
  return last_two_swapped(c, conj_of(c, factor));
}

/// The product of the two over their first `count` dimensions. `tensordot` spares the guards that
/// flattening those would need.
Tensor product_over_rows(Context& c, const Tensor& left, const Tensor& right, int64_t count) {
  if (count == 1) return matrix_product(c, last_two_swapped(c, left), right);
  Ints rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return aten::tensordot(c, left, right, rows, rows);
}

Tensor left_factor_gradient(FormulaContext& c, const Tensor& left, const Tensor& right,
                            Tensor grad) {
  const Tensor other = adjoint_factor(c, right);
  if (right.rank() == 1) {
    return aten::mul(c, left.rank() == 1 ? grad : aten::unsqueeze(c, grad, -1), other);
  }
  if (left.rank() == 1 && right.rank() > 2) grad = aten::unsqueeze(c, grad, -2);
  return matrix_product(c, grad, other);
}

Tensor right_factor_gradient(FormulaContext& c, const Tensor& left, const Tensor& right,
                             const Tensor& grad) {
  const Tensor other = conj_of(c, left);
  if (left.rank() == 1) {
    if (right.rank() == 1) return aten::mul(c, grad, other);
    const Tensor column = aten::unsqueeze(c, other, -1);
    return aten::mul(c, column, aten::unsqueeze(c, grad, -2));
  }
  if (right.rank() <= 2) return product_over_rows(c, other, grad, left.rank() - 1);
  return matrix_product(c, last_two_swapped(c, other), grad);
}

void give_to_factors(VjpContext& c, const Tensor& left, const Tensor& right, const Tensor& grad) {
  if (c.wants(left)) c.give(left, left_factor_gradient(c, left, right, grad));
  if (c.wants(right)) c.give(right, right_factor_gradient(c, left, right, grad));
}

/// The kernels convert `beta` and `alpha` to the dtype of their operands.
Value as_coefficient(Scalar number, DType dtype) {
  if (is_inexact(dtype) || number.kind() != Value::Kind::floating) return number;
  return trunc(number.as_float());
}

}  // namespace

Tensor matrix_product(Context& c, const Tensor& left, const Tensor& right) {
  if (left.rank() == 2 && right.rank() == 2) return aten::mm(c, left, right);
  const bool paired =
      left.rank() == 3 && right.rank() == 3 && left.size(0).identical(right.size(0));
  return paired ? aten::bmm(c, left, right) : aten::matmul(c, left, right);
}

Tensor blended_product(FormulaContext& c, const Tensor& self, const Tensor& product, Scalar beta,
                       Scalar alpha) {
  const Tensor term = scaled(c, product, as_coefficient(alpha, product.dtype()));
  const Value weight = as_coefficient(beta, product.dtype());
  const bool drops = weight.kind() != Value::Kind::complex && weight.as_float().concrete() == 0.0;
  return drops ? term : aten::add(c, term, self, weight);
}

void product_vjp(VjpContext& c, const Tensor& left, const Tensor& right) {
  give_to_factors(c, left, right, c.cotangent());
}

Tensor product_batch(BatchContext& batch, const Tensor& left, const Tensor& right) {
  if (!batch.is_batched(right) && right.rank() <= 2) {
    return matrix_product(batch, batch.whole(left), right);
  }
  // A batch of vectors becomes one of rows on the left, and of columns on the right.
  const int64_t rank = std::max({left.rank(), right.rank(), int64_t{2}});
  const bool has_columns = right.rank() == 1;
  const Tensor rows = aligned(batch, left, rank);
  const Tensor columns = has_columns
                             ? pad_rank(batch, aten::unsqueeze(batch, batch.whole(right), -1), rank)
                             : aligned(batch, right, rank);
  Tensor whole = matrix_product(batch, rows, columns);
  if (left.rank() == 1 && batch.is_batched(left)) whole = aten::squeeze_dim(batch, whole, -2);
  return has_columns ? aten::squeeze_dim(batch, whole, -1) : whole;
}

void added_product_vjp(VjpContext& c, const Tensor& self, const Tensor& left, const Tensor& right,
                       Scalar beta, Scalar alpha) {
  if (c.wants(self)) c.give(self, scaled(c, c.cotangent(), conj_of(c, beta)));
  if (!c.wants(left) && !c.wants(right)) return;
  give_to_factors(c, left, right, scaled(c, c.cotangent(), conj_of(c, alpha)));
}

Tensor added_product_calls(FormulaContext& c, const Tensor& self, const Tensor& left,
                           const Tensor& right, Scalar beta, Scalar alpha) {
  return blended_product(c, self, matrix_product(c, left, right), beta, alpha);
}

void linear_vjp(VjpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias) {
  const Tensor grad = c.cotangent();
  c.give(bias, grad);
  if (weight.rank() == 1) return give_to_factors(c, input, weight, grad);
  if (c.wants(input)) c.give(input, matrix_product(c, grad, conj_of(c, weight)));
  if (c.wants(weight)) {
    c.give(weight, product_over_rows(c, grad, conj_of(c, input), input.rank() - 1));
  }
}

Tensor linear_calls(FormulaContext& c, const Tensor& input, const Tensor& weight,
                    const Tensor& bias) {
  Tensor product = matrix_product(c, input, last_two_swapped(c, weight));
  if (!bias.defined()) return product;
  require_broadcasts_to(c, bias.sizes(), product.sizes(), "bias");
  return in_dtype(c, aten::add(c, product, bias), product.dtype());
}

Value batch_by_rows(BatchContext& batch, const Tensor& rows) {
  bool shares_others = true;
  for (const Value& other : batch.arguments().subspan(1)) {
    for_each_tensor(other, [&](const Tensor& t) { shares_others &= !batch.is_batched(t); });
  }
  if (!shares_others) return {};
  const Tensor all = aten::contiguous(batch, folded(batch, rows));
  return unfolded(batch, call_wholes_with(batch, 0, all).as_tensor());
}

}  // namespace symshape::ops
