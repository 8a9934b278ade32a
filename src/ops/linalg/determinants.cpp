// Determinants, and their logarithms.

#include <cmath>
#include <limits>
#include <symshape/aten.hpp>

#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"

namespace symshape::ops {
namespace {

/// The determinants, and the LU factorisation that they come from.
Tensors det_kernel(OpContext& op, const Tensor& a) {
  return {op.empty(square_batch(op, a, "A", Domain::inexact), a.dtype()),
          new_factor(op, a.sizes(), a.dtype()), op.empty(drop_last(a.sizes(), 1), DType::int32)};
}

Tensors slogdet_kernel(OpContext& op, const Tensor& a) {
  matrix_batch(op, a, "A");
  Tensors results = det_kernel(op, a);
  results.insert(results.begin() + 1, op.empty(results[0].sizes(), to_real(a.dtype())));
  return results;
}

/// The trace of the product of the two.
Term trace_of_product(In left, In right) {
  return fn::sum(mat::transposed(left) * right, Ints{-2, -1});
}

// The adjugate is the determinant times the inverse. It is smooth where the matrix is singular, so
// there a pivot of 0 is nudged, and its tiny determinant cancels its huge inverse.
Value det_jvp(JvpContext& c, const Tensor& a) {
  const SymInt side = a.size(-1);
  const double nudge = to_real(a.dtype()) == DType::float32
                           ? std::numeric_limits<float>::epsilon()
                           : std::numeric_limits<double>::epsilon();
  const Term factors("aten.linalg_lu_factor_ex", {a});
  const auto diagonal_of = [](In x) {
    return fn::clone(mat::diagonal(x), MemoryFormat::contiguous);
  };
  const Term is_zero = fn::cast(diagonal_of(factors[0]) == 0, a.dtype());
  const Term lu = factors[0] + mat::diag_embed(is_zero * nudge);
  const Term pivots = diagonal_of(lu);
  const Term swapped = factors[1] != fn::positions(side) + 1;
  const Term det("aten.prod.dim_int", {fn::where(swapped, -pivots, pivots), -1});
  const Term inverse("aten.linalg_lu_solve", {lu, factors[1], mat::eye(side, side, a.dtype())});
  return (det * trace_of_product(inverse, c.tangent(a))).value(c);
}

Value slogdet_jvp(JvpContext& c, const Tensor& a) {
  const Term relative = trace_of_product(Term("aten.linalg_inv_ex", {a})[0], c.tangent(a));
  const Term of_size = fn::real(relative);
  const Term of_sign = is_complex(a.dtype()) ? (relative - of_size) * c.result(0) : Term();
  return fn::listed({of_sign, of_size}).value(c);
}

Tensor det(FormulaContext& c, const Tensor& a) { return aten::_linalg_det(c, a)[0]; }

Tensors slogdet(FormulaContext& c, const Tensor& a) {
  const Tensors results = aten::_linalg_slogdet(c, a);
  return {results[0], results[1]};
}

Value logdet(FormulaContext& c, In a) {
  const Term parts("aten._linalg_slogdet", {a});
  if (is_complex(a->dtype())) return (fn::log(parts[0]) + parts[1]).value(c);
  return fn::where(parts[0] == -1, NAN, parts[1]).value(c);
}

}  // namespace

void register_determinants(Registry& registry) {
  Family kernels(registry, "aten", {.batching = Batching::leading});
  kernels.def("_linalg_det", det_kernel).jvp(det_jvp).differentiable(0b1).out_same_dtype();
  kernels.def("_linalg_slogdet", slogdet_kernel)
      .jvp(slogdet_jvp)
      .differentiable(0b11)
      .out_same_dtype();

  Family family(registry, "aten");
  family.def("linalg_det", det).out_same_dtype();
  family.def("det", det);
  family.def("logdet", logdet);
  family.def("linalg_slogdet", slogdet).out_same_dtype();
  family.def("slogdet", slogdet).out_same_dtype();
}

}  // namespace symshape::ops
