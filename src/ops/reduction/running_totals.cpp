// Sums and products that run along a dimension.

#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Tensor cumsum(OpContext& op, const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  op.axis(dim, self.rank());
  return op.empty(self.sizes(), accumulated_dtype(op, self, dtype));
}

Tensor cumsum_in_place(OpContext& op, const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  op.axis(dim, self.rank());
  require_dtype(op, self, "self", dtype.value_or(self.dtype()));
  require_writable(op, self);
  return self;
}

Tensor logcumsumexp(OpContext& op, const Tensor& self, int64_t dim) {
  return cumsum(op, self, dim, self.dtype());
}

Term totals_from(In elements, int64_t dim) {
  return reversed(fn::cumsum(reversed(elements, dim), dim), dim);
}

void cumsum_transpose(TransposeContext& c, In self, int64_t dim) {
  give(c, self, totals_from(cotangent(c), dim));
}

/// Element `k` has the gradient `before[k] * sum(g[j] * x[k + 1] * ... * x[j] for j >= k)`. A
/// square of those products is costly, but stays right at zeros to any order, as no division would.
Term cumprod_gradient(OpContext& op, In gradient, In factors, const Dims& sizes, int64_t dim) {
  if (sizes.empty()) return gradient;
  const int64_t rank = sizes.ssize();
  const int64_t axis = op.axis(dim, rank);
  const Term x = fn::conj(factors);
  const Term k = fn::positions(sizes[axis], axis, rank + 1);
  const Term j = fn::positions(sizes[axis], axis + 1, rank + 1);
  const Term spans = fn::cumprod(fn::where(j > k, fn::unsqueeze(x, axis), 1), axis + 1);
  const Term terms = fn::zeroed(fn::unsqueeze(gradient, axis) * spans, j < k);
  return products_before(x, sizes, axis) * fn::sum(terms, Ints{axis + 1});
}

void cumprod_vjp(VjpContext& c, In self, int64_t dim) {
  const Term factors = fn::cast(self, c.result().dtype());
  give(c, self, cumprod_gradient(c, cotangent(c), factors, self->sizes(), dim));
}

/// Its kernel takes other paths, with other layouts, where it finds a 0.
Tensor cumprod_backward(OpContext& op, const Tensor& grad, const Tensor& input, int64_t dim) {
  if (op.guard(input.numel() <= 1)) return grad;
  if (op.guard(extent_along(input, op.axis(dim, input.rank())) == 1)) return grad;
  op.require(equal(grad.sizes(), input.sizes()), "grad {} must have the sizes of input {}", grad,
             input);
  require_domain(op, input.dtype(), Domain::inexact, "input");
  Layout layout = dense_layout(input.sizes());
  layout.promised = false;
  return op.empty_strided(std::move(layout), result_type({grad, input}));
}

Tensor cumprod_backward_by_products(FormulaContext& c, In grad, In input, int64_t dim) {
  return cumprod_gradient(c, grad, input, input->sizes(), dim).tensor(c);
}

/// The running sums of `weights * exp(inner)`, times `exp(outer)`. They are taken in logarithms, so
/// that no power overflows, and so real weights are split into two positive parts.
Term weighted_powers(In weights, In inner, In outer, int64_t dim, DType dtype) {
  const auto of_positive = [&](In part) {
    return fn::exp(Term("aten.logcumsumexp", {fn::log(part) + inner, dim}) + outer);
  };
  const Term wide = fn::cast(weights, math_dtype(dtype));
  if (is_complex(dtype)) return of_positive(wide);
  // It cancels, and keeps the derivatives of the logarithms finite.
  constexpr double kFloor = 1e-12;
  const Term is_positive = wide > 0;
  return of_positive(fn::where(is_positive, wide, 0) + kFloor) -
         of_positive(kFloor - fn::zeroed(wide, is_positive));
}

void logcumsumexp_vjp(VjpContext& c, In self, int64_t dim) {
  const auto turned = [&](In x) { return reversed(fn::conj(x), dim); };
  const Term gradient = weighted_powers(reversed(cotangent(c), dim), -turned(outcome(c)),
                                        turned(self), dim, self->dtype());
  give(c, self, reversed(gradient, dim));
}

Tensor logcumsumexp_jvp(JvpContext& c, In self, int64_t dim) {
  const Term tangent = c.tangent(self.operand());
  return weighted_powers(tangent, self, -Term(c.result()), dim, self->dtype()).tensor(c);
}

}  // namespace

Term products_before(In factors, const Dims& sizes, int64_t axis) {
  const Term is_first = fn::positions(sizes[axis], axis, sizes.ssize()) == 0;
  return fn::cumprod(fn::where(is_first, 1, {"aten.roll", {factors, Ints{1}, Ints{axis}}}), axis);
}

void register_running_total_rules(Registry& registry) {
  Family family(registry, "aten", {.batching = Batching::along_dims, .overlap = kIterated});
  family.def("cumsum", cumsum).transpose(cumsum_transpose).out_same_dtype();
  family.def("cumprod", cumsum).vjp(cumprod_vjp).out_same_dtype();
  family.def("cumsum_", cumsum_in_place).twin("aten.cumsum.default");
  family.def("cumprod_", cumsum_in_place).twin("aten.cumprod.default");
  for (const char* name : {"logcumsumexp", "_logcumsumexp"}) {
    family.def(name, logcumsumexp).vjp(logcumsumexp_vjp).jvp(logcumsumexp_jvp).overlap({});
  }
  family.def("cumprod_backward", cumprod_backward)
      .batching(Batching::general)
      .decomposition(cumprod_backward_by_products);
}

}  // namespace symshape::ops
