// Inverses, and solutions of linear systems.

#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"

namespace symshape::ops {
namespace {

Tensor inverse(OpContext& op, const Tensor& a) {
  square_batch(op, a, "A");
  return new_factor(op, a.sizes(), a.dtype());
}

Tensors inverse_ex(OpContext& op, const Tensor& a) {
  return {inverse(op, a), new_info(op, drop_last(a.sizes(), 2))};
}

Tensor pseudo_inverse(OpContext& op, const Tensor& self, Unused absolute, Unused relative,
                      bool hermitian) {
  const Dims batch = matrix_batch(op, self, "self");
  op.require(!hermitian || self.size(-2) == self.size(-1) || is_empty(self.sizes()),
             "a hermitian matrix must be square, unlike {}", self);
  for (const Value* tolerance : {&absolute, &relative}) {
    if (!tolerance->is_tensor()) continue;
    require_domain(op, tolerance->as_tensor().dtype(), Domain::ordered, "a tolerance");
    if (tolerance->as_tensor().rank() > 0)
      op.unsupported("tolerances with dimensions are not modelled");
  }
  return new_inexact(op, joined(batch, {self.size(-1), self.size(-2)}), self.dtype());
}

Tensor pseudo_inverse_by_ratio(OpContext& op, const Tensor& self, Unused ratio, bool hermitian) {
  return pseudo_inverse(op, self, {}, ratio, hermitian);
}

Tensor pinverse(OpContext& op, const Tensor& self) {
  return pseudo_inverse(op, self, {}, {}, false);
}

/// The sizes of `X` in `A X = B`, or in `X A = B` if not `left`.
Dims solution_sizes(OpContext& op, const Tensor& a, const Dims& b, bool left) {
  const Dims batch = square_batch(op, a, "A");
  op.require(b.size() >= 2 && b[b.size() - (left ? 2 : 1)] == a.size(-1),
             "B of sizes {} does not fit A {}", b, a);
  return joined(broadcast_sizes(op, batch, drop_last(b, 2)), take_last(b, 2));
}

Tensor solve_for_matrices(OpContext& op, const Tensor& a, const Tensor& b, bool left) {
  require_rank(op, b, "B", 2, kAnyRank);
  require_dtype(op, b, "B", a.dtype());
  return new_factor(op, solution_sizes(op, a, b.sizes(), left), a.dtype());
}

Tensor solve(OpContext& op, const Tensor& a, const Tensor& b, bool left) {
  require_rank(op, a, "A", 2, kAnyRank);
  require_rank(op, b, "B", 1, kAnyRank);
  require_dtype(op, b, "B", a.dtype());
  // B holds vectors if it is one, or has one for each matrix of A.
  if (b.rank() == 1 || op.guard(equal(b.sizes(), drop_last(a.sizes(), 1)))) {
    op.require(left, "B {} holds vectors, so left must be true", b);
    const Dims sizes = drop_last(solution_sizes(op, a, joined(b.sizes(), {1}), true), 1);
    return sizes.size() == 1 ? op.empty(sizes, a.dtype()) : new_factor(op, sizes, a.dtype());
  }
  if (left) return solve_for_matrices(op, a, b, true);
  return op.empty(solution_sizes(op, a, b.sizes(), false), a.dtype());
}

Tensors solve_ex(OpContext& op, const Tensor& a, const Tensor& b, bool left) {
  return {solve(op, a, b, left), new_info(op, drop_last(a.sizes(), 2))};
}

Tensors solve_kernel(OpContext& op, const Tensor& a, const Tensor& b, bool left) {
  return {solve(op, a, b, left), inverse(op, a), op.empty(drop_last(a.sizes(), 1), DType::int32),
          new_info(op, drop_last(a.sizes(), 2))};
}

Tensor solve_triangular(OpContext& op, const Tensor& self, const Tensor& b, Unused, bool left) {
  require_rank(op, b, "B", 2, kAnyRank);
  if (self.has(TensorFlag::conj)) op.unsupported("a lazily conjugated matrix is not modelled");
  return new_factor(op, solution_sizes(op, self, b.sizes(), left), self.dtype());
}

Tensor lu_solve(OpContext& op, const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left) {
  const Tensor solution = solve_for_matrices(op, lu, b, left);
  require_dtype(op, pivots, "pivots", DType::int32);
  require_sizes(op, pivots, "pivots", drop_last(lu.sizes(), 1));
  return left ? solution : op.empty(solution.sizes(), solution.dtype());
}

Tensor cholesky_solve(OpContext& op, const Tensor& self, const Tensor& factor) {
  return solve_for_matrices(op, factor, self, true);
}

/// Raises an error if a status code is not 0, which only the data can tell.
void check_errors(OpContext& op, const Tensor& info) {
  require_dtype(op, info, "info", DType::int32);
}

}  // namespace

void register_solvers(Registry& registry) {
  Family inverses(
      registry, "aten",
      {.batching = Batching::leading, .saves = Saves::outputs, .autocast = Autocast::float32});
  inverses.def("linalg_inv", inverse).out_same_dtype();
  inverses.def("inverse", inverse).out_same_dtype();
  inverses.def("linalg_inv_ex", inverse_ex).out_same_dtype().saved_results(0b1);
  inverses.def("cholesky_inverse", inverse).saves(Saves::inputs_and_outputs);

  Family pseudo(registry, "aten", {.saves = Saves::inputs_and_outputs});
  pseudo.def("pinverse", pinverse).autocast(Autocast::float32);
  pseudo.def("linalg_pinv", pseudo_inverse_by_ratio);
  pseudo.def("linalg_pinv.atol_rtol_float", pseudo_inverse);
  pseudo.def("linalg_pinv.atol_rtol_tensor", pseudo_inverse);

  Family family(registry, "aten", {.saves = Saves::inputs_and_outputs, .differentiable = 0b1});
  family.def("linalg_solve", solve)
      .autocast(Autocast::float32)
      .out_same_dtype()
      .saved_for("B", "")
      .overlap({.apart_or_same = "B"});
  family.def("linalg_solve_ex", solve_ex)
      .out_same_dtype()
      .saved_for("B", "")
      .saved_results(0b1)
      .overlap({.apart_or_same = "B"});
  family.def("_linalg_solve_ex", solve_kernel).saved_for("B", "").saved_results(0b111);
  family.def("linalg_solve_triangular", solve_triangular).saved_for("B", "");
  family.def("linalg_lu_solve", lu_solve)
      .out_same_dtype()
      .saved_for("B", "")
      .overlap({.apart_or_same = "B"});
  family.def("cholesky_solve", cholesky_solve).autocast(Autocast::float32);
  family.def("_linalg_check_errors", check_errors);
}

}  // namespace symshape::ops
