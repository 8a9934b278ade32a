// Products of vectors, matrices and batches of matrices.

#include "ops/linalg/products.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/derivatives.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/linalg/product_formulas.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

template <int64_t kLeftRank, int64_t kRightRank>
Tensor multiply(OpContext& op, const Tensor& left, const Tensor& right) {
  return op.empty(product_sizes(op, left, kLeftRank, right, kRightRank), left.dtype());
}

/// A new tensor for the sum of `self` and a product of `sizes` and `dtype`.
Tensor added_to(OpContext& op, const Tensor& self, const Dims& sizes, DType dtype) {
  require_dtype(op, self, "the addend", dtype);
  require_broadcasts_to(op, self.sizes(), sizes, "the addend");
  return op.empty(sizes, dtype);
}

template <int64_t kLeftRank, int64_t kRightRank>
Tensor multiply_add(OpContext& op, const Tensor& self, const Tensor& left, const Tensor& right) {
  return added_to(op, self, product_sizes(op, left, kLeftRank, right, kRightRank), left.dtype());
}

Tensor addmv(OpContext& op, const Tensor& self, const Tensor& mat, const Tensor& vec,
             const Value& beta) {
  Tensor sum = multiply_add<2, 1>(op, self, mat, vec);
  // For an empty matrix eager only scales the addend, and forgets to broadcast it.
  const bool scales = beta.kind() == Value::Kind::complex || op.guard(beta.as_float() != 0.0);
  const SymBool unbroadcast = is_empty(mat.sizes()) && !equal(self.sizes(), sum.sizes());
  return scales && guard_corner(op, unbroadcast) ? op.empty(self.sizes(), self.dtype()) : sum;
}

Tensor addbmm(OpContext& op, const Tensor& self, const Tensor& batch1, const Tensor& batch2) {
  return added_to(op, self, take_last(product_sizes(op, batch1, 3, batch2, 3), 2), batch1.dtype());
}

Tensor addbmm_calls(FormulaContext& c, const Tensor& self, const Tensor& batch1,
                    const Tensor& batch2, Scalar beta, Scalar alpha) {
  const Tensor terms = aten::bmm(c, batch1, batch2);
  const Tensor total = aten::sum_dim_IntList(c, terms, {0}, false, terms.dtype());
  return blended_product(c, self, total, beta, alpha);
}

Tensor vdot_calls(FormulaContext& c, const Tensor& self, const Tensor& other) {
  return aten::dot(c, conj_of(c, self), other);
}

/// Eager sees the batch of an `out` as rows or as one dimension, which only some strides allow.
void refuse_scattered_out(OpContext& op, const Dims& sizes) {
  if (op.called().form() != Form::out) return;
  const Tensor out = given_out(op);
  if (out.rank() < 2 || !op.guard(equal(out.sizes(), sizes) && !is_contiguous(out.layout())))
    return;
  const auto is_batch = [](const Value& x) { return x.is_tensor() && x.as_tensor().rank() > 2; };
  if (std::ranges::any_of(op.arguments(), is_batch)) {
    op.unsupported("an `out` of {} is not modelled, as it is not contiguous", out);
  }
}

Tensor matmul(OpContext& op, const Tensor& self, const Tensor& other) {
  require_factors(op, self, other);
  const Dims sizes = matmul_sizes(op, self.sizes(), other.sizes());
  refuse_scattered_out(op, sizes);
  // Eager may compute the product of a matrix and a batch transposed, and copy it only if needed.
  const bool may_transpose = self.requires_grad() && self.rank() > 1 && other.rank() > 2 &&
                             (self.rank() == 2 || !op.proves(self.size(0) != 1));
  return may_transpose ? new_inexact(op, sizes, self.dtype()) : op.empty(sizes, self.dtype());
}

/// Whether eager flattens the input and adds the bias inside the matrix product.
bool fuses_bias(OpContext& op, const Tensor& input, const Tensor& bias) {
  if (input.rank() == 2) return true;
  SymInt long_dims = 0;
  for (const SymInt& size : bias.sizes()) long_dims += select(size != 1, 1, 0);
  const SymBool plain = is_contiguous(bias.layout()) && is_contiguous(input.layout());
  detail::rely_on_layouts(op.env());
  return op.guard((bias.rank() == 1 || long_dims == 1) && plain);
}

Tensor linear(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias) {
  require_rank(op, input, "input", 1, kAnyRank);
  require_rank(op, weight, "weight", 1, 2);
  require_factors(op, input, weight);
  op.require(input.size(-1) == weight.size(-1), "input {} must have the {} features of weight {}",
             input, weight.size(-1), weight);
  const Dims sizes = joined(drop_last(input.sizes(), 1), drop_last(weight.sizes(), 1));
  refuse_scattered_out(op, sizes);
  if (!bias.defined()) return op.empty(sizes, input.dtype());

  // The two ways to add the bias accept the same calls only if it is an ordinary one.
  const bool ordinary = weight.rank() == 2 && bias.rank() <= 1 && bias.dtype() == input.dtype();
  if (!ordinary && fuses_bias(op, input, bias)) {
    require_rank(op, weight, "weight", 2);
    require_dtype(op, bias, "bias", input.dtype());
    require_broadcasts_to(op, bias.sizes(), {product(drop_last(sizes, 1)), sizes.back()}, "bias");
  } else {
    op.require(can_cast(bias.dtype(), input.dtype()), "bias {} cannot be added to {}", bias,
               input.dtype());
    require_broadcasts_to(op, bias.sizes(), sizes, "bias");
  }
  return op.empty(sizes, input.dtype());
}

Definition as_product(Definition definition) {
  return definition.jvp(product_rule).vjp(product_vjp).batch(product_batch).out_same_dtype();
}

Definition as_accumulation(Definition definition) {
  return definition.in_place().out_same_dtype().overlap({.apart_or_same = "self"});
}

Definition as_added_product(Definition definition) {
  return as_accumulation(definition).vjp(added_product_vjp).decomposition(added_product_calls);
}

}  // namespace

void require_factors(OpContext& op, const Tensor& left, const Tensor& right) {
  op.require(left.dtype() == right.dtype(), "the factors {} and {} must have one dtype", left,
             right);
  if (left.dtype() != DType::boolean) return;
  op.require(is_empty(left.sizes()) || is_empty(right.sizes()), "the factors must not be boolean");
}

Dims matmul_sizes(OpContext& op, const Dims& left, const Dims& right) {
  op.require(!left.empty() && !right.empty(), "the factors of sizes {} and {} must have dimensions",
             left, right);
  const int64_t left_own = left.size() > 1 ? 2 : 1;
  const int64_t right_own = right.size() > 1 ? 2 : 1;
  op.require(left.back() == right[right.ssize() - right_own],
             "factors of sizes {} and {} cannot be multiplied", left, right);
  Dims sizes = drop_last(left, left_own);
  if (right.size() > 2) sizes = broadcast_sizes(op, sizes, drop_last(right, 2));
  if (left_own == 2) sizes.push_back(left[left.size() - 2]);
  if (right_own == 2) sizes.push_back(right.back());
  return sizes;
}

Dims product_sizes(OpContext& op, const Tensor& left, int64_t left_rank, const Tensor& right,
                   int64_t right_rank) {
  require_rank(op, left, "the left factor", left_rank);
  require_rank(op, right, "the right factor", right_rank);
  require_factors(op, left, right);
  if (left_rank < 3) return matmul_sizes(op, left.sizes(), right.sizes());
  op.require(left.size(0) == right.size(0), "the factors {} and {} must have one batch size", left,
             right);
  return joined({left.size(0)},
                matmul_sizes(op, take_last(left.sizes(), 2), take_last(right.sizes(), 2)));
}

void register_products(Registry& registry) {
  Family family(registry, "aten");
  as_product(family.def("mm", multiply<2, 2>)).cost(product_cost);
  as_product(family.def("bmm", multiply<3, 3>)).cost(product_cost);
  as_product(family.def("mv", multiply<2, 1>));
  as_product(family.def("dot", multiply<1, 1>));
  as_product(family.def("matmul", matmul)).cost(matmul_cost);
  as_product(family.def("linalg_matmul", matmul)).cost(matmul_cost);
  family.def("vdot", multiply<1, 1>).decomposition(vdot_calls).out_same_dtype();

  as_added_product(family.def("addmm", multiply_add<2, 2>)).cost(added_product_cost);
  as_added_product(family.def("baddbmm", multiply_add<3, 3>)).cost(added_product_cost);
  as_added_product(family.def("addmv", addmv));
  as_accumulation(family.def("addbmm", addbmm)).decomposition(addbmm_calls);
  family.def("linear", linear)
      .vjp(linear_vjp)
      .decomposition(linear_calls)
      .batching(Batching::leading)
      .cost(matmul_cost)
      .out_same_dtype()
      .overlap({.apart_or_same = "bias"});
}

}  // namespace symshape::ops
