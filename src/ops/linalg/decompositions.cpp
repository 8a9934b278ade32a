// Factorisations of matrices, and the numbers that follow from them.

#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

SymInt shorter_side(const Tensor& matrices) { return min(matrices.size(-2), matrices.size(-1)); }

Tensor new_matrices(OpContext& op, const Tensor& like, SymInt rows, SymInt columns) {
  return new_factor(op, joined(drop_last(like.sizes(), 2), {rows, columns}), like.dtype());
}

/// What stands for a result that was not asked for.
Tensor placeholder(OpContext& op, const Tensor& like) { return op.empty({0}, like.dtype()); }

Tensor cholesky(OpContext& op, const Tensor& self) {
  square_batch(op, self, "self");
  return new_factor(op, self.sizes(), self.dtype());
}

Tensors cholesky_ex(OpContext& op, const Tensor& self) {
  return {cholesky(op, self), new_info(op, drop_last(self.sizes(), 2))};
}

Tensors lu_factor_ex(OpContext& op, const Tensor& a, bool pivot) {
  const Dims batch = matrix_batch(op, a, "A");
  op.require(pivot || target_of(op).has_accelerator_options(), "the CPU always pivots");
  return {new_factor(op, a.sizes(), a.dtype()),
          op.empty(joined(batch, {shorter_side(a)}), DType::int32), new_info(op, batch)};
}

Tensors lu_factor(OpContext& op, const Tensor& a, bool pivot) {
  Tensors results = lu_factor_ex(op, a, pivot);
  results.pop_back();
  return results;
}

Tensors lu(OpContext& op, const Tensor& a, bool pivot) {
  const Dims batch = matrix_batch(op, a, "A");
  op.require(pivot || target_of(op).has_accelerator_options(), "the CPU always pivots");
  const SymInt rows = a.size(-2);
  return {pivot ? op.empty(joined(batch, {rows, rows}), a.dtype()) : placeholder(op, a),
          op.empty(joined(batch, {rows, shorter_side(a)}), a.dtype()),
          op.empty(joined(batch, {shorter_side(a), a.size(-1)}), a.dtype())};
}

Tensor det(OpContext& op, const Tensor& a) { return op.empty(square_batch(op, a, "A"), a.dtype()); }

Tensors slogdet(OpContext& op, const Tensor& a) {
  const Tensor sign = det(op, a);
  return {sign, op.empty(sign.sizes(), to_real(a.dtype()))};
}

/// `results`, followed by the factorisation that they were computed from.
Tensors with_lu(OpContext& op, Tensors results, const Tensor& a) {
  for (const Tensor& factor : lu_factor(op, a, true)) results.push_back(factor);
  return results;
}

Tensors det_kernel(OpContext& op, const Tensor& a) { return with_lu(op, {det(op, a)}, a); }

Tensors slogdet_kernel(OpContext& op, const Tensor& a) { return with_lu(op, slogdet(op, a), a); }

Tensors qr(OpContext& op, const Tensor& a, std::string_view mode) {
  matrix_batch(op, a, "A");
  require_choice(op, mode, {"reduced", "complete", "r"}, "mode");
  const SymInt inner = mode == "complete" ? a.size(-2) : shorter_side(a);
  return {mode == "r" ? placeholder(op, a) : new_matrices(op, a, a.size(-2), inner),
          new_matrices(op, a, inner, a.size(-1))};
}

Tensor svdvals(OpContext& op, const Tensor& a, std::optional<std::string_view> driver) {
  const Dims batch = matrix_batch(op, a, "A");
  op.require(!driver || target_of(op).has_accelerator_options(), "the CPU takes no driver");
  return op.empty(joined(batch, {shorter_side(a)}), to_real(a.dtype()));
}

Tensors svd_kernel(OpContext& op, const Tensor& a, bool full_matrices, bool compute_uv,
                   std::optional<std::string_view> driver) {
  const Tensor values = svdvals(op, a, driver);
  if (!compute_uv) return {placeholder(op, a), values, placeholder(op, a)};
  const SymInt rows = a.size(-2);
  const SymInt columns = a.size(-1);
  return {new_matrices(op, a, rows, full_matrices ? rows : shorter_side(a)), values,
          new_matrices(op, a, full_matrices ? columns : shorter_side(a), columns)};
}

Tensors svd(OpContext& op, const Tensor& a, bool full_matrices,
            std::optional<std::string_view> driver) {
  return svd_kernel(op, a, full_matrices, true, driver);
}

Tensor eigvalsh(OpContext& op, const Tensor& self, std::string_view uplo) {
  square_batch(op, self, "the input");
  require_choice(op, uplo, {"L", "U", "l", "u"}, "UPLO");
  return op.empty(drop_last(self.sizes(), 1), to_real(self.dtype()));
}

Tensors eigh_kernel(OpContext& op, const Tensor& a, std::string_view uplo, bool compute_v) {
  return {eigvalsh(op, a, uplo),
          compute_v ? new_factor(op, a.sizes(), a.dtype()) : placeholder(op, a)};
}

Tensors eigh(OpContext& op, const Tensor& self, std::string_view uplo) {
  return eigh_kernel(op, self, uplo, true);
}

Tensor eigvals(OpContext& op, const Tensor& self) {
  square_batch(op, self, "self");
  return op.empty(drop_last(self.sizes(), 1), to_complex(self.dtype()));
}

Tensors eig(OpContext& op, const Tensor& self) {
  return {eigvals(op, self), new_factor(op, self.sizes(), to_complex(self.dtype()))};
}

}  // namespace

void register_decompositions(Registry& registry) {
  Family cast(
      registry, "aten",
      {.batching = Batching::leading, .saves = Saves::outputs, .autocast = Autocast::float32});
  cast.def("linalg_cholesky", cholesky).out_same_dtype();
  cast.def("linalg_cholesky_ex", cholesky_ex).out_same_dtype().saved_results(0b1);
  cast.def("linalg_qr", qr).batching(Batching::general).out_same_dtype().overlap(kIterated);
  cast.def("linalg_svd", svd).out_same_dtype();
  cast.def("linalg_svdvals", svdvals).out_same_dtype();
  cast.def("linalg_eigh", eigh).out_same_dtype().overlap(kIterated);
  cast.def("linalg_eigvalsh", eigvalsh).out_same_dtype();
  cast.def("linalg_eig", eig);
  cast.def("linalg_eigvals", eigvals);

  Family family(registry, "aten", {.batching = Batching::leading, .saves = Saves::outputs});
  family.def("_linalg_svd", svd_kernel).batching(Batching::general).out_same_dtype();
  family.def("_linalg_eigh", eigh_kernel).batching(Batching::general);
  family.def("linalg_lu_factor", lu_factor).out_same_dtype().overlap(kIterated);
  family.def("linalg_lu_factor_ex", lu_factor_ex)
      .out_same_dtype()
      .saved_results(0b11)
      .overlap(kIterated);
  family.def("linalg_lu", lu).differentiable(0b110).out_same_dtype().overlap(kIterated);

  Family determinants(registry, "aten",
                      {.batching = Batching::leading, .saves = Saves::inputs_and_outputs});
  determinants.def("linalg_det", det).out_same_dtype();
  determinants.def("det", det);
  determinants.def("logdet", det).saves(Saves::inputs);
  determinants.def("linalg_slogdet", slogdet).out_same_dtype().saved_results(0b1);
  determinants.def("slogdet", slogdet).saved_results(0b1);
  determinants.def("_linalg_det", det_kernel).differentiable(0b1);
  determinants.def("_linalg_slogdet", slogdet_kernel).differentiable(0b11).saved_results(0b1101);
}

}  // namespace symshape::ops
