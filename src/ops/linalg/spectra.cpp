// Eigenvalues and singular values.

#include <cmath>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

/// Element `i, j` of `x` over `values[j] - values[i]`, and zeros on the diagonal.
Term over_gaps(In x, In values, SymInt count, DType dtype) {
  const Term gaps = mat::per_column(values) - mat::per_row(values);
  return (x - mat::diag_embed(mat::diagonal(x))) / (gaps + mat::eye(count, count, dtype));
}

Tensor svdvals(OpContext& op, const Tensor& a, std::optional<std::string_view> driver) {
  const Dims batch = matrix_batch(op, a, "A", Domain::inexact);
  op.require(!driver || target_of(op).has_accelerator_options(), "the CPU takes no driver");
  return op.empty(joined(batch, {shorter_side(a)}), to_real(a.dtype()));
}

// This and its kin below serve only derivatives, which need the vectors.
Tensor svdvals_calls(FormulaContext& c, const Tensor& a, const Value& driver) {
  return aten::_linalg_svd(c, a, false, true, driver)[1];
}

Tensors svd_kernel(OpContext& op, const Tensor& a, bool full_matrices, bool compute_uv,
                   std::optional<std::string_view> driver) {
  const Tensor values = svdvals(op, a, driver);
  if (!compute_uv) return {omitted_factor(op, a.dtype()), values, omitted_factor(op, a.dtype())};
  const SymInt rows = a.size(-2);
  const SymInt columns = a.size(-1);
  return {new_matrices(op, a, rows, full_matrices ? rows : shorter_side(a)), values,
          new_matrices(op, a, full_matrices ? columns : shorter_side(a), columns)};
}

/// `within`, plus `beyond` over `values` if there are fewer singular vectors than their `length`.
/// If that is open, a divisor of infinity drops the term without a guard.
Term with_complement(OpContext& op, In within, In beyond, In values, SymInt length, SymInt count) {
  if (op.proves(length == count)) return within;
  if (op.proves(length > count)) return within + beyond / values;
  const Term is_complete = fn::cast(length - count, DType::int64) == 0;
  return within + beyond / fn::where(is_complete, INFINITY, values);
}

Value svd_jvp(JvpContext& c, const Tensor& a, Unused, bool compute_uv) {
  const SymInt k = shorter_side(a);
  const Term parts = compute_uv ? Term(Tensors{c.result(0), c.result(1), c.result(2)})
                                : Term("aten._linalg_svd", {a});
  const Term u = mat::first(parts[0], -1, k);
  const Term s = parts[1];
  const Term vh = mat::first(parts[2], -2, k);
  const Term d = c.tangent(a);
  const Term dv = mat::times(d, mat::adjoint(vh));
  const Term p = mat::times(mat::adjoint(u), dv);
  const Term ds = fn::real(mat::diagonal(p));
  if (!compute_uv) return fn::listed({{}, ds}).value(c);

  const DType real = to_real(a.dtype());
  const Term squares = s * s;
  Term turn_u = over_gaps(mat::with_adjoint(p * mat::per_column(s)), squares, k, real);
  Term turn_vh = -over_gaps(mat::with_adjoint(mat::per_row(s) * p), squares, k, real);
  if (is_complex(a.dtype())) {
    const Term phase = mat::diag_embed((mat::diagonal(p) - ds) / (s * 2));
    turn_u = turn_u + phase;
    turn_vh = turn_vh + phase;
  }
  const Term du = with_complement(c, mat::times(u, turn_u), dv - mat::times(u, p),
                                  mat::per_column(s), a.size(-2), k);
  const Term dvh = with_complement(c, mat::times(turn_vh, vh),
                                   mat::times(mat::adjoint(u), d) - mat::times(p, vh),
                                   mat::per_row(s), a.size(-1), k);
  return fn::listed({mat::resized(du, take_last(c.result(0).sizes(), 2)), ds,
                     mat::resized(dvh, take_last(c.result(2).sizes(), 2))})
      .value(c);
}

Tensors svd(FormulaContext& c, const Tensor& a, bool full_matrices, const Value& driver) {
  return aten::_linalg_svd(c, a, full_matrices, true, driver);
}

Tensors old_svd(FormulaContext& c, const Tensor& self, bool some, bool compute_uv) {
  Tensors parts(3);
  if (compute_uv) {
    parts = aten::_linalg_svd(c, self, !some);
  } else {
    parts[1] = aten::linalg_svdvals(c, self);
    for (const int64_t side : {0, 1}) {
      const Dims sizes = joined(drop_last(self.sizes(), 2), Dims(2, self.size(side - 2)));
      parts[2 * side] = aten::zeros(c, sizes, self.dtype(), {}, self.device());
    }
  }
  parts[2] = mat::adjoint(parts[2]).tensor(c);
  return parts;
}

Tensor eigvalsh(OpContext& op, const Tensor& self, std::string_view uplo) {
  square_batch(op, self, "the input", Domain::any);
  require_choice(op, uplo, {"L", "U", "l", "u"}, "UPLO");
  return op.empty(drop_last(self.sizes(), 1), to_real(self.dtype()));
}

Tensor eigvalsh_calls(FormulaContext& c, const Tensor& self, std::string_view uplo) {
  return aten::_linalg_eigh(c, self, uplo)[0];
}

Tensors eigh_kernel(OpContext& op, const Tensor& a, std::string_view uplo, bool compute_v) {
  return {eigvalsh(op, a, uplo),
          compute_v ? new_factor(op, a.sizes(), a.dtype()) : omitted_factor(op, a.dtype())};
}

// As for Cholesky's factor, a tangent is taken to be Hermitian and a gradient is made so.
Value eigh_jvp(JvpContext& c, const Tensor& a, In uplo, bool compute_v) {
  const Term v = compute_v ? Term(c.result(1)) : Term("aten._linalg_eigh", {a, uplo})[1];
  const Term p = mat::times(mat::adjoint(v), c.tangent(a), v);
  const Term dv = mat::times(v, over_gaps(p, c.result(0), a.size(-1), to_real(a.dtype())));
  return fn::listed({fn::real(mat::diagonal(p)), compute_v ? dv : Term()}).value(c);
}

void eigh_vjp(VjpContext& c, In a, In uplo, bool compute_v) {
  const Term v = compute_v ? outcome(c, 1) : Term("aten._linalg_eigh", {a, uplo})[1];
  if (c.has_cotangent(0)) {
    give(c, a, mat::times(v * mat::per_column(cotangent(c, 0)), mat::adjoint(v)));
  }
  if (!compute_v || !c.has_cotangent(1)) return;
  const Term p = mat::times(mat::adjoint(v), cotangent(c, 1));
  const Term turn = (p - mat::adjoint(p)) * 0.5;
  const Term inner = over_gaps(turn, outcome(c, 0), a->size(-1), to_real(a->dtype()));
  give(c, a, mat::times(v, inner, mat::adjoint(v)));
}

Tensor eigvals(OpContext& op, const Tensor& self) {
  square_batch(op, self, "self");
  return op.empty(drop_last(self.sizes(), 1), to_complex(self.dtype()));
}

Tensor eigvals_calls(FormulaContext& c, const Tensor& self) { return aten::linalg_eig(c, self)[0]; }

Tensors eig(OpContext& op, const Tensor& self) {
  const Tensor values = eigvals(op, self);
  return computed_in_outs(op, {values, new_factor(op, self.sizes(), values.dtype())});
}

Value eig_jvp(JvpContext& c, const Tensor& self) {
  const Term v = c.result(1);
  const Term p = mat::solve(v, mat::times(fn::cast(c.tangent(self), v->dtype()), v));
  const Term free = mat::times(v, over_gaps(p, c.result(0), self.size(-1), to_real(self.dtype())));
  // The vectors keep their length of 1.
  const Term stretch = fn::real(fn::sum(fn::conj(v) * free, -2, true));
  return fn::listed({mat::diagonal(p), free - v * stretch}).value(c);
}

}  // namespace

void register_spectra(Registry& registry) {
  Family family(registry, "aten");
  family.def("_linalg_svd", svd_kernel).jvp(svd_jvp).batch(batch_by_stacking).out_same_dtype();
  family.def("linalg_svd", svd).out_same_dtype();
  family.def("svd", old_svd);
  family.def("_linalg_eigh", eigh_kernel)
      .jvp(eigh_jvp)
      .vjp(eigh_vjp)
      .batch(batch_by_stacking)
      .out_same_dtype()
      .overlap(kIterated);
  family.def("linalg_eigh", same_as<"aten._linalg_eigh">).out_same_dtype().overlap(kIterated);

  Family leading(registry, "aten", {.batching = Batching::leading});
  leading.def("linalg_eig", eig).jvp(eig_jvp).out();
  leading.def("linalg_svdvals", svdvals).decomposition(svdvals_calls).out_same_dtype();
  leading.def("linalg_eigvalsh", eigvalsh).decomposition(eigvalsh_calls).out_same_dtype();
  leading.def("linalg_eigvals", eigvals).decomposition(eigvals_calls).out();
  leading.def("_linalg_eigvals", eigvals).decomposition(eigvals_calls);
}

}  // namespace symshape::ops
