// Quantiles, covariances and correlations of samples.

#include <tuple>

#include "ops/operand_checks.hpp"
#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Dims sizes_without_samples(OpContext& op, const Tensor& self, std::optional<int64_t> dim,
                           bool keepdim) {
  const AxisSet axes = reduced_axes(op, self, dim ? Ints{*dim} : Ints{});
  return reduce(op, self, axes, keepdim, self.dtype()).sizes();
}

/// The quantiles come first in the result, but lie innermost.
Tensor quantile(OpContext& op, const Tensor& self, const Value& q, std::optional<int64_t> dim,
                bool keepdim, std::string_view interpolation) {
  require_choice(op, interpolation, {"linear", "lower", "higher", "midpoint", "nearest"},
                 "interpolation");
  op.require(self.dtype() == DType::float32 || self.dtype() == DType::float64,
             "self must be float32 or float64, but is {}", self);
  require_filled(op, self, "self", 0);
  const SymInt count = dim ? extent_along(self, op.axis(*dim, self.rank())) : self.numel();
  op.require(count <= 1 << 24, "{} samples are too many", count);
  const Dims sizes = sizes_without_samples(op, self, dim, keepdim);
  if (!q.is_tensor()) {
    op.require(q.as_float() >= 0.0 && q.as_float() <= 1.0, "q must lie between 0 and 1, but is {}",
               q);
    return op.empty(sizes, self.dtype());
  }
  require_rank(op, q.as_tensor(), "q", 0, 1);
  require_dtype(op, q.as_tensor(), "q", self.dtype());
  if (q.as_tensor().rank() == 0) return op.empty(sizes, self.dtype());
  Layout layout = dense_layout(joined(sizes, q.as_tensor().sizes()));
  layout.erase(sizes.ssize());
  layout.insert(0, q.as_tensor().size(0), 1);
  return op.empty_strided(std::move(layout), self.dtype());
}

template <bool kSkipsNan>
Tensor quantile_by_sorting(FormulaContext& c, In self, In q, std::optional<int64_t> dim,
                           bool keepdim, std::string_view interpolation) {
  Dims sizes = sizes_without_samples(c, self.operand(), dim, keepdim);
  const bool has_dim = dim && self->rank() > 0;
  const SymInt count = has_dim ? self->size(*dim) : self->numel();
  const Term rows =
      fn::reshape(has_dim ? fn::movedim(self, *dim, -1) : self, joined(sizes, {count}));
  const Term sorted = Term("aten.sort", {rows})[0];
  const Term shares = fn::cast(q, self->dtype());
  // NaNs are sorted to the end.
  const Term is_nan = fn::isnan(sorted);
  const Term ranks =
      kSkipsNan ? fn::clamp_min(shares * (fn::sum(!is_nan, Ints{-1}, true) - 1), 0)
                : fn::where(fn::any(is_nan, Ints{-1}, true), count - 1, shares * (count - 1));
  const auto at = [&](const char* rounding) {
    return fn::gather(sorted, -1, fn::cast({rounding, {ranks}}, DType::int64));
  };
  Term values = at(interpolation == "higher"    ? "aten.ceil"
                   : interpolation == "nearest" ? "aten.round"
                                                : "aten.floor");
  if (interpolation == "linear") {
    values = {"aten.lerp.Tensor", {values, at("aten.ceil"), Term("aten.frac", {ranks})}};
  } else if (interpolation == "midpoint") {
    values = {"aten.lerp.Scalar", {values, at("aten.ceil"), 0.5}};
  }
  const bool is_list = q.known().is_tensor() && q->rank() == 1;
  return (is_list ? fn::movedim(values, -1, 0) : fn::reshape(values, sizes)).tensor(c);
}

/// Each row of `self` is a variable. The matrix of a single variable has no dimensions.
Tensor cov(FormulaContext& c, In self, In correction, In counts, In weights) {
  require_rank(c, self.operand(), "self", 0, 2);
  require_domain(c, self->dtype(), Domain::number, "self");
  const Dims sizes = self->rank() == 2 ? self->sizes() : Dims{1, self->numel()};
  for (const auto& [given, name, domain] : {std::tuple{&counts, "fweights", Domain::integer},
                                            {&weights, "aweights", Domain::floating}}) {
    if (given->is_none()) continue;
    require_rank(c, given->operand(), name, 0, 1);
    require_numel(c, given->operand(), name, sizes[1]);
    require_domain(c, given->operand().dtype(), domain, name);
  }
  const Term each = counts.is_none() ? weights : fn::weighted(counts, weights);
  const Term total = each.is_none() ? fn::cast(sizes[1], DType::int64) : Term("aten.sum", {each});
  const Term lost =
      weights.is_none() ? correction : Term("aten.sum", {each * weights}) * correction / total;
  const Term rows = fn::reshape(self, sizes);
  const Term centred = rows - fn::sum(fn::weighted(rows, each), Ints{1}, true) / total;
  const Term products("aten.mm", {centred, fn::conj({"aten.t", {fn::weighted(centred, each)}})});
  return Term("aten.squeeze", {products / fn::clamp_min(total - lost, 0)}).tensor(c);
}

Tensor corrcoef(FormulaContext& c, In self) {
  const Term covariances = cov(c, self, 1, {}, {});
  if (covariances->rank() == 0) return (covariances / covariances).tensor(c);
  const Term deviations = fn::sqrt(fn::real({"aten.diagonal", {covariances}}));
  const Term ratios = covariances / fn::unsqueeze(deviations, 1) / deviations;
  // Rounding may leave the range.
  const auto clamped = [](In part) { return fn::clamp(part, -1, 1); };
  if (!is_complex(covariances->dtype())) return clamped(ratios).tensor(c);
  return Term("aten.complex", {clamped(fn::real(ratios)), clamped(fn::imag(ratios))}).tensor(c);
}

}  // namespace

void register_sample_statistic_rules(Registry& registry) {
  Family family(registry, "aten");
  for (const std::string overload : {"", ".scalar"}) {
    family.def("quantile" + overload, quantile).decomposition(quantile_by_sorting<false>);
    family.def("nanquantile" + overload, quantile).decomposition(quantile_by_sorting<true>);
  }
  family.def("cov", cov);
  family.def("corrcoef", corrcoef);
}

}  // namespace symshape::ops
