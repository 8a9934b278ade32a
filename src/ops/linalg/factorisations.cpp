// Factorisations into triangular matrices.

#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/parts/facts.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

Tensors cholesky_ex(OpContext& op, const Tensor& self) {
  const Dims batch = square_batch(op, self, "self", Domain::inexact);
  return {new_factor(op, self.sizes(), self.dtype()), new_info(op, batch)};
}

Term lower_with_half_diagonal(In x) {
  return mat::tril(x) - mat::diag_embed(mat::diagonal(x) * 0.5);
}

// As in PyTorch, a tangent is taken to be Hermitian and a gradient is made so. That is why neither
// formula is the transpose of the other.
Value cholesky_jvp(JvpContext& c, const Tensor& self, bool upper) {
  const Term l = mat::adjoint_if(upper, c.result());
  const Term half = mat::solve_triangular(l, c.tangent(self), false);
  const Term whitened = mat::solve_triangular(mat::adjoint(l), half, true, false);
  return mat::adjoint_if(upper, mat::times(l, lower_with_half_diagonal(whitened))).value(c);
}

void cholesky_vjp(VjpContext& c, In self, bool upper) {
  const Term l = mat::adjoint_if(upper, outcome(c));
  const Term u = mat::adjoint_if(!upper, outcome(c));
  const Term lower = mat::tril(mat::times(u, mat::adjoint_if(upper, cotangent(c))));
  const Term whitened = (lower + mat::adjoint(mat::tril(lower, -1))) * 0.5;
  give(c, self, mat::solve_triangular(l, mat::solve_triangular(u, whitened, true), false, false));
}

Tensor cholesky(FormulaContext& c, const Tensor& self, bool upper) {
  return aten::linalg_cholesky_ex(c, self, upper, true)[0];
}

/// Eager checks nothing of an empty operand.
Tensor old_cholesky(OpContext& op, const Tensor& self) {
  const bool is_regular = self.rank() >= 2 && is_inexact(self.dtype()) &&
                          detail::holds_now(op, self.size(-2) == self.size(-1));
  if (!is_regular && guard_corner(op, is_empty(self.sizes()))) {
    return op.empty(self.sizes(), self.dtype());
  }
  return cholesky_ex(op, self)[0];
}

Dims pivoted_batch(OpContext& op, const Tensor& a, bool pivot) {
  op.require(pivot || target_of(op).has_accelerator_options(), "the CPU always pivots");
  return matrix_batch(op, a, "A", Domain::any);
}

Tensors lu_factor_ex(OpContext& op, const Tensor& a, bool pivot) {
  const Dims batch = pivoted_batch(op, a, pivot);
  return {new_factor(op, a.sizes(), a.dtype()),
          op.empty(joined(batch, {shorter_side(a)}), DType::int32), new_info(op, batch)};
}

Tensors lu_factor(FormulaContext& c, const Tensor& a, bool pivot) {
  const Tensors results = aten::linalg_lu_factor_ex(c, a, pivot, true);
  return {results[0], results[1]};
}

Tensors lu_with_info(FormulaContext& c, const Tensor& self, bool pivot) {
  return aten::linalg_lu_factor_ex(c, self, pivot, false);
}

Tensors unpacked_factors(OpContext& op, const Tensor& a, bool with_triangles,
                         bool with_permutation) {
  const auto made = [&](bool wanted, SymInt rows, SymInt columns) {
    return wanted ? op.empty(joined(drop_last(a.sizes(), 2), {rows, columns}), a.dtype())
                  : omitted_factor(op, a.dtype());
  };
  return {made(with_permutation, a.size(-2), a.size(-2)),
          made(with_triangles, a.size(-2), shorter_side(a)),
          made(with_triangles, shorter_side(a), a.size(-1))};
}

Tensors lu(OpContext& op, const Tensor& a, bool pivot) {
  pivoted_batch(op, a, pivot);
  return unpacked_factors(op, a, true, pivot);
}

Tensors lu_unpack(OpContext& op, const Tensor& lu, const Tensor& pivots, bool unpack_data,
                  bool unpack_pivots) {
  require_rank(op, lu, "LU_data", 2, kAnyRank);
  if (unpack_pivots) {
    require_dtype(op, pivots, "LU_pivots", DType::int32);
    require_sizes(op, pivots, "LU_pivots", joined(drop_last(lu.sizes(), 2), {shorter_side(lu)}));
  }
  return unpacked_factors(op, lu, unpack_data, unpack_pivots);
}

Value lu_unpack_jvp(JvpContext& c, const Tensor& lu, Unused, bool unpack_data) {
  if (!unpack_data) return {};
  const Term d = c.tangent(lu);
  const Term dl = mat::tril(mat::first(d, -1, shorter_side(lu)), -1);
  return fn::listed({{}, dl, mat::triu(mat::first(d, -2, shorter_side(lu)))}).value(c);
}

/// The tangents of `L` and `U`, for a matrix of any shape. `factors` are `P`, `L` and `U`.
std::pair<Term, Term> triangle_tangents(JvpContext& c, const Tensor& a, bool pivot, In factors) {
  const SymInt k = shorter_side(a);
  const Term l = factors[1];
  const Term u = factors[2];
  const Term d = pivot ? mat::times(mat::transposed(factors[0]), c.tangent(a)) : c.tangent(a);
  const Term top = mat::first(l, -2, k);
  const Term by_u = mat::solve_triangular(mat::first(u, -1, k), mat::first(d, -1, k), true, false);
  const Term by_l = mat::solve_triangular(top, mat::first(d, -2, k), false, true, true);
  const Term by_both = mat::solve_triangular(top, mat::first(by_u, -2, k), false, true, true);
  return {mat::tril(by_u - mat::times(l, mat::triu(by_both)), -1),
          mat::triu(by_l - mat::times(mat::tril(by_both, -1), u))};
}

Value lu_jvp(JvpContext& c, const Tensor& a, bool pivot) {
  const Term factors = Tensors{c.result(0), c.result(1), c.result(2)};
  const auto [dl, du] = triangle_tangents(c, a, pivot, factors);
  return fn::listed({{}, dl, du}).value(c);
}

Value lu_factor_jvp(JvpContext& c, const Tensor& a, bool pivot) {
  const Term factors("aten.lu_unpack", {c.result(0), c.result(1), true, pivot});
  const auto [dl, du] = triangle_tangents(c, a, pivot, factors);
  const Dims sides = take_last(a.sizes(), 2);
  return (mat::resized(dl, sides) + mat::resized(du, sides)).value(c);
}

Tensors ldl_factor_ex(OpContext& op, const Tensor& self) {
  square_batch(op, self, "self", Domain::inexact);
  return lu_factor_ex(op, self, true);
}

Tensors ldl_factor(FormulaContext& c, const Tensor& self, bool hermitian) {
  const Tensors results = aten::linalg_ldl_factor_ex(c, self, hermitian, true);
  return {results[0], results[1]};
}

}  // namespace

void register_factorisations(Registry& registry) {
  Family kernels(registry, "aten", {.batching = Batching::leading});
  kernels.def("linalg_cholesky_ex", cholesky_ex)
      .jvp(cholesky_jvp)
      .vjp(cholesky_vjp)
      .out_same_dtype();
  kernels.def("linalg_lu_factor_ex", lu_factor_ex)
      .jvp(lu_factor_jvp)
      .out_same_dtype()
      .overlap(kIterated);
  kernels.def("linalg_ldl_factor_ex", ldl_factor_ex).out_same_dtype().overlap(kIterated);

  Family family(registry, "aten");
  family.def("linalg_lu", lu)
      .jvp(lu_jvp)
      .batch(batch_by_stacking)
      .differentiable(0b110)
      .out_same_dtype()
      .overlap(kIterated);
  family.def("lu_unpack", lu_unpack)
      .jvp(lu_unpack_jvp)
      .batch(batch_by_stacking)
      .differentiable(0b110)
      .out_same_dtype();
  family.def("linalg_cholesky", cholesky).out_same_dtype();
  family.def("cholesky", old_cholesky).decomposition(cholesky);
  family.def("linalg_lu_factor", lu_factor).out_same_dtype().overlap(kIterated);
  family.def("_lu_with_info", lu_with_info);
  family.def("linalg_ldl_factor", ldl_factor).out_same_dtype().overlap(kIterated);
}

}  // namespace symshape::ops
