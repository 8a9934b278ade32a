// Means and deviations.

#include <symshape/aten.hpp>

#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

using OptionalDims = std::optional<Ints>;

Tensor mean(OpContext& op, const Tensor& self, const OptionalDims& dims, bool keepdim,
            std::optional<DType> given) {
  const DType dtype = given.value_or(self.dtype());
  require_domain(op, dtype, Domain::inexact, given ? "the result" : "self");
  return reduce(op, self, reduced_axes(op, self, dims.value_or(Ints{})), keepdim, dtype);
}

Tensor nanmean(OpContext& op, const Tensor& self, const OptionalDims& dims, bool keepdim,
               std::optional<DType> dtype) {
  require_domain(op, self.dtype(), Domain::floating, "self");
  return mean(op, self, dims, keepdim, dtype);
}

Tensor mean_all(OpContext& op, const Tensor& self, std::optional<DType> dtype) {
  return mean(op, self, std::nullopt, false, dtype);
}

Tensor batch_mean(BatchContext& batch, const Tensor& self, const Value& dtype) {
  Tensor whole = batch.whole(self);
  const Ints dims = example_dims(batch, whole);
  return aten::mean_dim(batch, whole, dims, false, dtype);
}

Tensor var(OpContext& op, const Tensor& self, const OptionalDims& dims, Scalar correction,
           bool keepdim) {
  require_fits(op, correction, DType::float64, "correction");
  require_domain(op, self.dtype(), Domain::inexact, "self");
  return mean(op, self, dims, keepdim, to_real(self.dtype()));
}

Tensor var_all(OpContext& op, const Tensor& self) { return var(op, self, std::nullopt, {}, false); }

Tensors var_mean(OpContext& op, const Tensor& self, const OptionalDims& dims, Scalar correction,
                 bool keepdim) {
  const Tensor spread = var(op, self, dims, correction, keepdim);
  return {spread, op.empty(spread.sizes(), self.dtype())};
}

Tensors var_mean_all(OpContext& op, const Tensor& self) {
  return var_mean(op, self, std::nullopt, {}, false);
}

void register_deviations(Family& family) {
  constexpr const char* kAll = "(Tensor self, bool unbiased=True) -> ";
  constexpr const char* kDim =
      ".dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> ";
  constexpr const char* kCorrection =
      ".correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) "
      "-> ";
  const auto define = [&](const std::string& name, std::uint8_t saved) {
    family.def(name + kAll + "Tensor", var_all).batching(Batching::general).saved_results(saved);
    family.def(name + kDim + "Tensor", var).saved_results(saved);
    family.def(name + kCorrection + "Tensor", var).saved_results(saved);
    family.def(name + "_mean" + kAll + "(Tensor, Tensor)", var_mean_all)
        .batching(Batching::general)
        .saved_results(saved);
    family.def(name + "_mean" + kDim + "(Tensor, Tensor)", var_mean).saved_results(saved);
    family.def(name + "_mean" + kCorrection + "(Tensor, Tensor)", var_mean).saved_results(saved);
  };
  define("var", 0b0);
  define("std", 0b1);
}

}  // namespace

void register_statistic_rules(Registry& registry) {
  Family family(registry, "aten", kAlongDims);
  family.def("mean", mean_all).batching(Batching::general).saves(Saves::nothing).batch(batch_mean);
  family.def("mean.dim", mean).saves(Saves::nothing).batch(batch_all_dims);
  family.def("nanmean", nanmean);
  register_deviations(family);
}

}  // namespace symshape::ops
