// The QR factorisation, and products of the Householder reflections that it is made of.

#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"

namespace symshape::ops {
namespace {

Tensors qr(OpContext& op, const Tensor& a, std::string_view mode) {
  matrix_batch(op, a, "A");
  require_choice(op, mode, {"reduced", "complete", "r"}, "mode");
  const SymInt inner = mode == "complete" ? a.size(-2) : shorter_side(a);
  return {mode == "r" ? omitted_factor(op, a.dtype()) : new_matrices(op, a, a.size(-2), inner),
          new_matrices(op, a, inner, a.size(-1))};
}

// One formula serves tall and wide matrices. `turn` is the skew-Hermitian part of Q^H dQ that keeps
// R triangular and its diagonal real.
Value qr_jvp(JvpContext& c, const Tensor& a, std::string_view mode) {
  c.require(mode != "r", "the derivative needs Q, which mode 'r' does not compute");
  if (mode == "complete") {
    c.require(a.size(-2) <= a.size(-1), "the complete Q of the tall matrix {} has no derivative",
              a);
  }
  const SymInt k = c.result(1).size(-2);
  const Term q = c.result(0);
  const Term r = c.result(1);
  const Term d = c.tangent(a);
  const Term by_r = mat::solve_triangular(mat::first(r, -1, k), mat::first(d, -1, k), true, false);
  const Term x = mat::times(mat::adjoint(q), by_r);
  Term below = mat::tril(x, -1);
  if (is_complex(a.dtype())) below = below + mat::diag_embed(mat::diagonal(x) * 0.5);
  const Term turn = below - mat::adjoint(below);
  return fn::listed({by_r - mat::times(q, x - turn),
                     mat::triu(mat::times(mat::adjoint(q), d) - mat::times(turn, r))})
      .value(c);
}

Tensors old_qr(FormulaContext& c, const Tensor& self, bool some) {
  return aten::linalg_qr(c, self, some ? "reduced" : "complete");
}

Tensors geqrf(OpContext& op, const Tensor& self) {
  const Dims batch = matrix_batch(op, self, "self");
  return computed_in_outs(op, {new_factor(op, self.sizes(), self.dtype()),
                               op.empty(joined(batch, {shorter_side(self)}), self.dtype())});
}

void require_reflectors(OpContext& op, const Tensor& input, const Tensor& tau) {
  const Dims batch = matrix_batch(op, input, "input");
  require_rank(op, tau, "tau", input.rank() - 1);
  require_sizes(op, tau, "tau", joined(batch, {tau.size(-1)}));
  require_dtype(op, tau, "tau", input.dtype());
}

/// Q times `x`, or the adjoint of Q times it. All reflections together are I - V T V^H, where
/// T^-1 is triangular. So no step depends on their number, and none divides by `tau`.
Term reflected(In input, In tau, In x, bool adjoint) {
  const SymInt count = tau->size(-1);
  const Term v = mat::tril(mat::first(input, -1, count), -1) +
                 mat::eye(input->size(-2), count, input->dtype());
  const Term scales = mat::per_row(tau);
  const Term coupling = scales * mat::times(mat::adjoint(v), v);
  const Term along = mat::times(mat::adjoint(v), x);
  const Term weights = adjoint ? fn::conj(scales) * mat::solve_triangular(mat::adjoint(coupling),
                                                                          along, false, true, true)
                               : mat::solve_triangular(coupling, scales * along, true, true, true);
  return x - mat::times(v, weights);
}

Tensor householder_product(OpContext& op, const Tensor& input, const Tensor& tau) {
  require_reflectors(op, input, tau);
  op.require(input.size(-2) >= input.size(-1) && input.size(-1) >= tau.size(-1),
             "input {} must not be wide, and must have a column for each item of tau {}", input,
             tau);
  return computed_in_outs(op, {new_factor(op, input.sizes(), input.dtype())})[0];
}

Value householder_product_calls(FormulaContext& c, In input, In tau) {
  const Term columns = mat::eye(input->size(-2), input->size(-1), input->dtype());
  return reflected(input, tau, columns, false).value(c);
}

Tensor ormqr(OpContext& op, const Tensor& input, const Tensor& tau, const Tensor& other,
             bool left) {
  require_reflectors(op, input, tau);
  require_rank(op, other, "other", input.rank());
  require_dtype(op, other, "other", input.dtype());
  Dims sizes = joined(drop_last(input.sizes(), 2), take_last(other.sizes(), 2));
  sizes[other.rank() - (left ? 2 : 1)] = input.size(-2);
  require_sizes(op, other, "other", sizes);
  op.require(tau.size(-1) == shorter_side(input),
             "tau {} must have an item for each reflector of input {}", tau, input);
  return computed_in_outs(op, {new_factor(op, other.sizes(), other.dtype())})[0];
}

Value ormqr_calls(FormulaContext& c, In input, In tau, In other, bool left, bool transpose) {
  const Term product = reflected(input, tau, mat::adjoint_if(!left, other), transpose == left);
  return mat::adjoint_if(!left, product).value(c);
}

}  // namespace

void register_reflections(Registry& registry) {
  Family family(registry, "aten");
  family.def("linalg_qr", qr)
      .jvp(qr_jvp)
      .batch(batch_by_stacking)
      .out_same_dtype()
      .overlap(kIterated);
  family.def("qr", old_qr).out_same_dtype().overlap(kIterated);
  family.def("geqrf", geqrf).batching(Batching::leading).out().overlap(kIterated);
  for (const char* name : {"linalg_householder_product", "orgqr"}) {
    family.def(name, householder_product)
        .decomposition(householder_product_calls)
        .batch(batch_by_stacking)
        .out()
        .overlap(kIterated);
  }
  family.def("ormqr", ormqr)
      .decomposition(ormqr_calls)
      .batch(batch_by_stacking)
      .out_same_dtype()
      .overlap({.apart_or_same = "input3"});
}

}  // namespace symshape::ops
