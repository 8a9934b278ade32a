#pragma once

#include "ops/term.hpp"

// The derivatives and batch rules of inverses and of the solvers of square systems.

namespace symshape::ops {

void inverse_vjp(VjpContext& c, In a);
void cholesky_inverse_vjp(VjpContext& c, In factor, bool upper);
void solve_vjp(VjpContext& c, In a, In b, bool left);
void solve_triangular_vjp(VjpContext& c, In a, In b, bool upper, bool left, bool unit);
void lu_solve_vjp(VjpContext& c, In lu, In pivots, In b, bool left, bool adjoint);
void cholesky_solve_vjp(VjpContext& c, In b, In factor, bool upper);

/// For a solver that broadcasts its matrices against the right-hand sides at argument `sides`.
Value solve_for_batch(BatchContext& batch, std::size_t sides);
template <std::size_t kSides>
Value solver_batch(BatchContext& batch) {
  return solve_for_batch(batch, kSides);
}
/// For `_linalg_solve_ex`, whose right-hand sides may be vectors.
Tensors solve_kernel_batch(BatchContext& batch, const Tensor& a, const Tensor& b, bool left,
                           bool check_errors);
Tensor ldl_solve_batch(BatchContext& batch, const Tensor& ld, const Tensor& pivots, const Tensor& b,
                       bool hermitian);

}  // namespace symshape::ops
