#include "ops/linalg/solver_formulas.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"

namespace symshape::ops {
namespace {

/// The gradient of the matrix of a system, from that of its right-hand side and the solution.
Term system_gradient(In of_sides, In solution, bool left) {
  return -(left ? mat::times(of_sides, mat::adjoint(solution))
                : mat::times(mat::adjoint(solution), of_sides));
}

/// The gradient of Cholesky's `factor`, from that of the matrix.
Term through_cholesky(In gradient, In factor, bool upper) {
  const Term both = mat::with_adjoint(gradient);
  return upper ? mat::times(factor, both) : mat::times(both, factor);
}

}  // namespace

void inverse_vjp(VjpContext& c, In a) {
  const Term back = mat::adjoint(outcome(c));
  give(c, a, -mat::times(back, cotangent(c), back));
}

void cholesky_inverse_vjp(VjpContext& c, In factor, bool upper) {
  const Term gradient = -mat::times(outcome(c), cotangent(c), outcome(c));
  give(c, factor, through_cholesky(gradient, factor, upper));
}

// It solves anew, as the factors that the call returns have no derivative for a higher order.
void solve_vjp(VjpContext& c, In a, In b, bool left) {
  const bool vectors = holds_vectors(c, a.operand(), b.operand());
  const auto as_matrices = [&](In x) { return vectors ? mat::per_row(x) : x; };
  const Term of_sides = mat::solve(mat::adjoint(a), as_matrices(cotangent(c)), left);
  give(c, b, vectors ? fn::squeeze(of_sides, Ints{-1}) : of_sides);
  give(c, a, system_gradient(of_sides, as_matrices(outcome(c)), left));
}

void solve_triangular_vjp(VjpContext& c, In a, In b, bool upper, bool left, bool unit) {
  const Term of_sides = mat::solve_triangular(mat::adjoint(a), cotangent(c), !upper, left, unit);
  const Term gradient = system_gradient(of_sides, outcome(c), left);
  const int64_t skipped = unit ? 1 : 0;
  give(c, b, of_sides);
  give(c, a, upper ? mat::triu(gradient, skipped) : mat::tril(gradient, -skipped));
}

void lu_solve_vjp(VjpContext& c, In lu, In pivots, In b, bool left, bool adjoint) {
  const Term of_sides("aten.linalg_lu_solve", {lu, pivots, cotangent(c), left, !adjoint});
  const Term factors("aten.lu_unpack", {lu, pivots});
  const Term of_matrix = mat::adjoint_if(adjoint, system_gradient(of_sides, outcome(c), left));
  const Term of_product = mat::times(mat::transposed(factors[0]), of_matrix);
  give(c, b, of_sides);
  give(c, lu,
       mat::tril(mat::times(of_product, mat::adjoint(factors[2])), -1) +
           mat::triu(mat::times(mat::adjoint(factors[1]), of_product)));
}

void cholesky_solve_vjp(VjpContext& c, In b, In factor, bool upper) {
  const Term of_sides("aten.cholesky_solve", {cotangent(c), factor, upper});
  give(c, b, of_sides);
  give(c, factor, through_cholesky(system_gradient(of_sides, outcome(c), true), factor, upper));
}

Value solve_for_batch(BatchContext& batch, std::size_t sides) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  const int64_t own_rank = arguments[sides == 0 ? 1 : 0].as_tensor().rank();
  const int64_t rank = batch.example_result().rank();
  const Tensor b = std::exchange(arguments[sides], Value()).as_tensor();
  // The matrices and their pivots stay alike in their batch dimensions.
  const bool is_shared = std::ranges::none_of(arguments, [&](const Value& argument) {
    return argument.is_tensor() && batch.is_batched(argument.as_tensor());
  });
  for (Value& argument : arguments) {
    if (is_shared || !argument.is_tensor()) continue;
    const Tensor part = argument.as_tensor();
    argument = pad_rank(batch, stacked(batch, part), part.rank() + rank - own_rank);
  }
  arguments[sides] = aligned(batch, b, rank);
  return batch.context().call(batch.called(), arguments);
}

Tensors solve_kernel_batch(BatchContext& batch, const Tensor& a, const Tensor& b, bool left,
                           bool check_errors) {
  const bool vectors = holds_vectors(batch, a, b);
  const int64_t rank = std::max(a.rank(), b.rank());
  const Tensor matrices = aligned(batch, a, rank);
  Tensor sides = vectors ? aten::unsqueeze(batch, batch.whole(b), -1) : batch.whole(b);
  if (batch.is_batched(b)) sides = pad_rank(batch, sides, rank);
  // With fewer dimensions than the matrices they might be taken for vectors.
  while (sides.rank() < matrices.rank()) sides = aten::unsqueeze(batch, sides, 0);
  Tensors results = aten::_linalg_solve_ex(batch, matrices, sides, left, check_errors);
  if (vectors) results[0] = aten::squeeze_dim(batch, results[0], -1);
  for (std::size_t n = 1; batch.is_batched(a) && n < results.size(); ++n) {
    results[n] = shaped_as_result(batch, results[n], n);
  }
  return results;
}

// The kernel does not broadcast its pivots.
Tensor ldl_solve_batch(BatchContext& batch, const Tensor& ld, const Tensor& pivots, const Tensor& b,
                       bool hermitian) {
  const Dims all = batched_sizes(batch, drop_last(batch.example_result().sizes(), 2));
  const auto spread = [&](const Tensor& example, int64_t own) {
    const Tensor whole = aligned(batch, example, all.ssize() - 1 + own);
    return aten::expand(batch, whole, joined(all, take_last(example.sizes(), own)));
  };
  const Tensors wholes{spread(ld, 2), spread(pivots, 1), spread(b, 2)};
  return aten::linalg_ldl_solve(batch, wholes[0], wholes[1], wholes[2], hermitian);
}

}  // namespace symshape::ops
