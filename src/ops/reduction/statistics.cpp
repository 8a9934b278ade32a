// Means and deviations.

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

Tensor mean_over_all(FormulaContext& c, In self, In dtype) {
  return fn::mean(self, Value(), false, dtype).tensor(c);
}

Tensor nanmean_by_sums(FormulaContext& c, In self, In dims, In keepdim, In dtype) {
  const Term counts = fn::sum(!fn::isnan(self), dims, keepdim);
  const Term sums("aten.nansum", {self, dims, keepdim, dtype});
  return (sums / counts).tensor(c);
}

/// `kOverload` takes the dimensions before `unbiased`.
template <OverloadName kOverload>
Value deviation_over_all(FormulaContext& c, In self, In unbiased) {
  return Term(kOverload.text, {self, Value(), unbiased}).value(c);
}

void give_by_mean(TransposeContext& c, In self, const Reduced& reduced, std::size_t result) {
  const Term share = reduced.restored(cotangent(c, result)) / reduced.count();
  give(c, self, fn::expand(share, self->sizes()));
}

void mean_transpose(TransposeContext& c, In self, const Value& dims, bool keepdim) {
  give_by_mean(c, self, Reduced(c, self.operand(), dims, keepdim), 0);
}

void mean_all_transpose(TransposeContext& c, In self) { mean_transpose(c, self, {}, false); }

/// Of a variance or its root, and of the mean that may come with it.
template <bool kIsRoot>
void deviation_vjp(VjpContext& c, In self, const Value& dims, Scalar correction, bool keepdim) {
  const Reduced reduced(c, self.operand(), dims, keepdim);
  if (c.has_cotangent(1)) give_by_mean(c, self, reduced, 1);
  if (!c.has_cotangent(0)) return;
  const Value lost = correction.is_none() ? 1 : correction;
  const Term freedom = lost.kind() == Value::Kind::floating
                           ? Value(max(to_float(reduced.count()) - lost.as_float(), 0.0))
                           : Value(max(reduced.count() - lost.as_int(), 0));
  const Term doubled = kIsRoot ? fn::over_nonzero(cotangent(c), outcome(c)) : cotangent(c) * 2;
  give(c, self,
       reduced.restored(doubled) / freedom * (self - fn::mean(self, reduced.axes(), true)));
}

void register_deviations(Family& family) {
  const auto along = [&](const char* name, auto rule, auto vjp) {
    family.def(name, rule).batch(batch_all_dims).vjp(vjp);
  };
  for (const char* name : {"var.dim", "var.correction"}) along(name, var, deviation_vjp<false>);
  for (const char* name : {"std.dim", "std.correction"}) along(name, var, deviation_vjp<true>);
  for (const char* name : {"var_mean.dim", "var_mean.correction"}) {
    along(name, var_mean, deviation_vjp<false>);
  }
  for (const char* name : {"std_mean.dim", "std_mean.correction"}) {
    along(name, var_mean, deviation_vjp<true>);
  }
  const auto whole = [&](const char* name, auto rule, auto decomposition) {
    family.def(name, rule).batching(Batching::general).decomposition(decomposition);
  };
  whole("var", var_all, deviation_over_all<"aten.var.dim">);
  whole("std", var_all, deviation_over_all<"aten.std.dim">);
  whole("var_mean", var_mean_all, deviation_over_all<"aten.var_mean.dim">);
  whole("std_mean", var_mean_all, deviation_over_all<"aten.std_mean.dim">);
}

}  // namespace

void register_statistic_rules(Registry& registry) {
  Family family(registry, "aten", kAlongDims);
  family.def("mean", mean_all)
      .batching(Batching::general)
      .decomposition(mean_over_all)
      .transpose(mean_all_transpose);
  family.def("mean.dim", mean).batch(batch_all_dims).transpose(mean_transpose);
  family.def("nanmean", nanmean).batch(batch_all_dims).decomposition(nanmean_by_sums);
  register_deviations(family);
}

}  // namespace symshape::ops
