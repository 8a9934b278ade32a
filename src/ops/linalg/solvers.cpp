// Inverses, and solutions of square systems.

#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/linalg/solver_formulas.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor cholesky_inverse(OpContext& op, const Tensor& self) {
  square_batch(op, self, "self");
  return computed_in_outs(op, {new_factor(op, self.sizes(), self.dtype())})[0];
}

Tensors inverse_ex(OpContext& op, const Tensor& a) {
  const Dims batch = square_batch(op, a, "A");
  return {new_factor(op, a.sizes(), a.dtype()), new_info(op, batch)};
}

Tensor checked_inverse(FormulaContext& c, const Tensor& a) {
  return aten::linalg_inv_ex(c, a, true)[0];
}

/// The sizes of `X` in `A X = B`, or in `X A = B` if not `left`.
Dims solution_sizes(OpContext& op, const Tensor& a, const Dims& b, bool left) {
  const Dims batch = square_batch(op, a, "A", Domain::inexact);
  op.require(b.size() >= 2, "B of sizes {} must have at least rank 2", b);
  op.require(b[b.size() - (left ? 2 : 1)] == a.size(-1), "B of sizes {} does not fit A {}", b, a);
  return joined(broadcast_sizes(op, batch, drop_last(b, 2)), take_last(b, 2));
}

Tensor solve_for_matrices(OpContext& op, const Tensor& a, const Tensor& b, bool left = true) {
  require_dtype(op, b, "B", a.dtype());
  const Dims sizes = solution_sizes(op, a, b.sizes(), left);
  if (left) return new_factor(op, sizes, a.dtype());
  // Eager solves the adjoint system.
  Tensor solution = op.empty(sizes, a.dtype());
  solution.set(TensorFlag::conj, is_complex(a.dtype()));
  return solution;
}

Tensor solution_of(OpContext& op, const Tensor& a, const Tensor& b, bool left) {
  require_rank(op, a, "A", 2, kAnyRank);
  if (!holds_vectors(op, a, b)) return solve_for_matrices(op, a, b, left);
  require_dtype(op, b, "B", a.dtype());
  op.require(left, "B {} holds vectors, so left must be true", b);
  const Dims sizes = drop_last(solution_sizes(op, a, joined(b.sizes(), {1}), true), 1);
  return sizes.size() == 1 ? op.empty(sizes, a.dtype()) : new_factor(op, sizes, a.dtype());
}

Tensors solve_kernel(OpContext& op, const Tensor& a, const Tensor& b, bool left) {
  return {solution_of(op, a, b, left), new_factor(op, a.sizes(), a.dtype()),
          op.empty(drop_last(a.sizes(), 1), DType::int32), new_info(op, drop_last(a.sizes(), 2))};
}

Tensor checked_solve(FormulaContext& c, const Tensor& a, const Tensor& b, bool left) {
  return aten::_linalg_solve_ex(c, a, b, left, true)[0];
}

Tensors solve_ex(FormulaContext& c, const Tensor& a, const Tensor& b, bool left,
                 bool check_errors) {
  const Tensors results = aten::_linalg_solve_ex(c, a, b, left, check_errors);
  return {results[0], results[3]};
}

Tensor solve_triangular(OpContext& op, const Tensor& a, const Tensor& b, Unused, bool left) {
  const Dims sizes = solution_sizes(op, a, b.sizes(), left);
  if (a.has(TensorFlag::conj)) {
    // Eager transposes the whole system where that spares a copy of the conjugated matrix.
    const Tensor all = expand(op, a, joined(drop_last(sizes, 2), take_last(a.sizes(), 2)));
    if (op.env().guard_layout(is_contiguous(transpose(op, all, -2, -1).layout()))) {
      return op.empty(sizes, a.dtype());
    }
  }
  return new_factor(op, sizes, a.dtype());
}

Tensors triangular_solve(OpContext& op, const Tensor& b, const Tensor& a) {
  const Tensor solution = solve_for_matrices(op, a, b);
  return {solution, new_matrices(op, solution, a.size(-1), a.size(-1))};
}

Value triangular_solve_calls(FormulaContext& c, In b, In a, bool upper, bool transpose, bool unit) {
  const Term matrix = transpose ? mat::transposed(a) : a;
  const Tensor solution =
      mat::solve_triangular(matrix, b, upper != transpose, true, unit).tensor(c);
  const Dims all = joined(drop_last(solution.sizes(), 1), {a->size(-1)});
  return Tensors{solution, fn::clone(fn::expand(a, all), MemoryFormat::contiguous).tensor(c)};
}

Tensor lu_solve(OpContext& op, const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left) {
  Tensor solution = solve_for_matrices(op, lu, b, left);
  require_dtype(op, pivots, "pivots", DType::int32);
  require_sizes(op, pivots, "pivots", drop_last(lu.sizes(), 1));
  return solution;
}

Tensor old_lu_solve(FormulaContext& c, const Tensor& b, const Tensor& lu, const Tensor& pivots) {
  return aten::linalg_lu_solve(c, lu, pivots, b);
}

Tensor ldl_solve(OpContext& op, const Tensor& ld, const Tensor& pivots, const Tensor& b) {
  Tensor solution = solve_for_matrices(op, ld, b);
  require_domain(op, pivots.dtype(), Domain::integer, "pivots");
  require_sizes(op, pivots, "pivots", drop_last(ld.sizes(), 1));
  return solution;
}

Tensor cholesky_solve(OpContext& op, const Tensor& self, const Tensor& factor) {
  return solve_for_matrices(op, factor, self);
}

/// The kernel behind `cholesky_solve`, which broadcasts nothing.
Tensor cholesky_solve_kernel(FormulaContext& c, const Tensor& self, const Tensor& a, bool upper) {
  require_rank(c, self, "self", 2, kAnyRank);
  require_sizes(c, a, "A", joined(drop_last(self.sizes(), 1), {self.size(-2)}));
  return aten::cholesky_solve(c, self, a, upper);
}

/// Raises an error if a status code is not 0, which only the data can tell.
void check_errors(OpContext& op, const Tensor& info) {
  require_dtype(op, info, "info", DType::int32);
}

Value check_errors_batch(BatchContext& batch, const Tensor& info, const Value& api_name) {
  const Tensor all = aten::contiguous(batch, batch.whole(info));
  return aten::_linalg_check_errors(batch, all, api_name, false);
}

}  // namespace

void register_solvers(Registry& registry) {
  Family inverses(registry, "aten", {.batching = Batching::leading});
  inverses.def("linalg_inv_ex", inverse_ex).vjp(inverse_vjp).out_same_dtype();
  inverses.def("cholesky_inverse", cholesky_inverse)
      .vjp(cholesky_inverse_vjp)
      .out()
      .overlap(kIterated);

  Family family(registry, "aten");
  const OverlapCheck in_sides{.apart_or_same = "B"};
  family.def("linalg_inv", checked_inverse).out_same_dtype();
  family.def("inverse", checked_inverse).out_same_dtype();
  family.def("_linalg_solve_ex", solve_kernel)
      .vjp(solve_vjp)
      .batch(solve_kernel_batch)
      .differentiable(0b1)
      .out_same_dtype()
      .overlap(in_sides);
  family.def("linalg_solve", checked_solve).out_same_dtype().overlap(in_sides);
  family.def("linalg_solve_ex", solve_ex).out_same_dtype().overlap(in_sides);
  family.def("linalg_solve_triangular", solve_triangular)
      .vjp(solve_triangular_vjp)
      .batch(solver_batch<1>)
      .out_same_dtype()
      .overlap(in_sides);
  family.def("triangular_solve", triangular_solve)
      .decomposition(triangular_solve_calls)
      .out_same_dtype()
      .overlap(kIterated);
  family.def("linalg_lu_solve", lu_solve)
      .vjp(lu_solve_vjp)
      .batch(solver_batch<2>)
      .out_same_dtype()
      .overlap(in_sides);
  family.def("lu_solve", old_lu_solve).out_same_dtype().overlap({.apart_or_same = "self"});
  family.def("linalg_ldl_solve", ldl_solve)
      .batch(ldl_solve_batch)
      .out_same_dtype()
      .overlap(in_sides);
  family.def("cholesky_solve", cholesky_solve).vjp(cholesky_solve_vjp).batch(solver_batch<0>);
  family.def("_cholesky_solve_helper", cholesky_solve_kernel);
  family.def("_linalg_check_errors", check_errors).batch(check_errors_batch);
}

}  // namespace symshape::ops
