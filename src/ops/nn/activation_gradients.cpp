// The backward operators of activations. Each multiplies a gradient by a slope, so its own
// derivatives are itself and the curvature.

#include <numbers>

#include "ops/batching.hpp"
#include "ops/elementwise/pointwise.hpp"
#include "ops/nn/activations.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

Tensor glu_backward(OpContext& op, const Tensor& grad_output, const Tensor& self, int64_t dim) {
  require_sizes(op, grad_output, "grad_output", gated_half(op, self, dim).sizes());
  require_dtype(op, grad_output, "grad_output", self.dtype());
  return op.empty(self.sizes(), self.dtype());
}

/// The result of a kernel whose `first` operand has the first say in the layout.
Tensor promoted_gradient(OpContext& op, const Tensor& first, const Tensor& second) {
  const DType dtype = result_type({first, second});
  require_numbers_fit(op, math_dtype(dtype));
  return elementwise(op, {first, second}, dtype, dtype);
}

Tensor real_gradient(OpContext& op, const Tensor& grad_output, const Tensor& saved) {
  Tensor result = promoted_gradient(op, grad_output, saved);
  require_floating(op, result, "the gradient");
  return result;
}

Tensor complex_gradient(OpContext& op, const Tensor& grad_output, const Tensor& saved) {
  Tensor result = promoted_gradient(op, grad_output, saved);
  require_inexact(op, result, "the gradient");
  return result;
}

Tensor gelu_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                     std::string_view approximate) {
  require_choice(op, approximate, {"none", "tanh"}, "approximate");
  if (approximate == "none") target_of(op).check_gelu_gradient(op, grad_output, self);
  return real_gradient(op, grad_output, self);
}

Tensor mish_backward(OpContext& op, const Tensor& grad_output, const Tensor& self) {
  require_floating(op, self, "self");
  return op.empty_strided(real_gradient(op, grad_output, self).layout(), self.dtype());
}

Tensor threshold_backward(OpContext& op, const Tensor& grad_output, const Tensor& self) {
  Tensor result = promoted_gradient(op, self, grad_output);
  require_domain(op, result.dtype(), Domain::real, "the gradient");
  return result;
}

Tensor leaky_relu_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                           SymFloat negative_slope, bool self_is_result) {
  op.require(!self_is_result || negative_slope >= 0.0,
             "a result does not tell the input's sign if negative_slope is negative");
  return real_gradient(op, self, grad_output);
}

Tensor elu_backward(OpContext& op, const Tensor& grad_output, SymFloat alpha, Unused, Unused,
                    bool is_result, const Tensor& self_or_result) {
  op.require(!is_result || alpha >= 0.0,
             "a result does not tell the input's sign if alpha is negative");
  return real_gradient(op, grad_output, self_or_result);
}

Tensor log_sigmoid_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                            const Tensor& buffer) {
  if (identical(target_of(op).log_sigmoid_buffer(self), self.sizes())) {
    prelu_kernel(op, grad_output, buffer);
  }
  Tensor gradient = prelu_kernel(op, grad_output, self);
  require_sized_out(op, gradient.sizes());
  return gradient;
}

Tensors prelu_kernel_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                              const Tensor& weight) {
  require_floating(op, self, "self");
  require_dtype(op, weight, "weight", self.dtype());
  require_dtype(op, grad_output, "grad_output", self.dtype());
  const Tensor first = elementwise(op, {self, weight, grad_output}, self.dtype());
  return {first, op.empty_strided(first.layout(), self.dtype())};
}

/// `curvature` is the second derivative of the activation at `x`.
void give_curved(VjpContext& c, In gradient, In x, In curvature) {
  give(c, gradient, again(c, cotangent(c)));
  give(c, x, cotangent(c) * gradient * curvature);
}

/// For a slope that is a polynomial in the result `y`, and that the operator conjugates.
void give_by_result(VjpContext& c, In gradient, In y, In curvature) {
  give(c, gradient, {c.called().name().c_str(), {cotangent(c), fn::conj(y)}});
  give(c, y, fn::conj(cotangent(c)) * gradient * fn::conj(curvature));
}

Term logistic_slope(In s) { return s * (1 - s); }

Term gelu_curvature(In x, std::string_view approximate) {
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Term square = x * x;
  if (approximate == "none") return fn::exp(square * -0.5) * (2 - square) * (kRootOfTwoOverPi / 2);
  constexpr double kCubic = 0.044715 * kRootOfTwoOverPi;
  const Term t = fn::tanh(x * (square * kCubic + kRootOfTwoOverPi));
  const Term rate = square * (3 * kCubic) + kRootOfTwoOverPi;
  return (1 - t * t) * (rate + square * (3 * kCubic) - x * t * rate * rate);
}

void gelu_backward_vjp(VjpContext& c, In g, In x, std::string_view approximate) {
  give_curved(c, g, x, gelu_curvature(x, approximate));
}

void silu_backward_vjp(VjpContext& c, In g, In x) {
  if (is_complex(c.result().dtype())) c.unsupported("it has no derivative on complex values");
  const Term s = fn::sigmoid(x);
  give_by_result(c, g, x, logistic_slope(s) * (2 + x * (1 - s * 2)));
}

void mish_backward_vjp(VjpContext& c, In g, In x) {
  const Term s = fn::sigmoid(x);
  const Term t = fn::tanh(Term("aten.softplus", {x}));
  give_curved(c, g, x, (1 - t * t) * s * (2 + x * (1 - s - s * t * 2)));
}

void softplus_backward_vjp(VjpContext& c, In g, In x, In beta, In threshold) {
  const Term steep = x * beta;
  give_curved(c, g, x, logistic_slope(fn::sigmoid(steep)) * (steep < threshold) * beta);
}

void hardswish_backward_vjp(VjpContext& c, In g, In x) {
  give_curved(c, g, x, fn::cast(fn::abs(x) < 3, c.result().dtype()) / 3);
}

void log_sigmoid_backward_vjp(VjpContext& c, In g, In x) {
  give_curved(c, g, x, -logistic_slope(fn::sigmoid(x)));
}

/// The curvature is the square of the slope, times `2 * x - 1`.
void logit_backward_vjp(VjpContext& c, In g, In x) {
  const Term sloped = again(c, cotangent(c));
  give(c, g, sloped);
  give(c, x, again(c, sloped * g) * (x * 2 - 1));
}

void elu_backward_vjp(VjpContext& c, In g, In, In, In input_scale, bool is_result, In x) {
  give(c, g, again(c, cotangent(c)));
  const Term both = cotangent(c) * g * input_scale;
  give(c, x, fn::where(x < 0, is_result ? both : again(c, both), 0));
}

/// oneDNN's kernel does not broadcast.
Tensor batch_gelu_backward(BatchContext& batch, const Tensor& g, const Tensor& x, In approximate) {
  const Tensor& result = batch.example_result();
  const auto whole = [&](const Tensor& example) {
    Term own = fn::cast(aligned(batch, example, result.rank()), result.dtype());
    if (example.device() != result.device())
      own = {"aten._to_copy", {own, {}, {}, result.device()}};
    return fn::expand(own, batched_sizes(batch, result.sizes()));
  };
  return Term("aten.gelu_backward", {whole(g), whole(x), approximate}).tensor(batch);
}

Value prelu_backward_by_sign(FormulaContext& c, In g, In x, In weight) {
  const Term rises = x > 0;
  const Dims sizes = broadcast_sizes(c, {g.operand(), x.operand(), weight.operand()});
  return fn::listed({fn::where(rises, g, g * weight), fn::expand(fn::zeroed(g * x, rises), sizes)})
      .value(c);
}

/// The value and the gate.
struct Halves {
  Halves(In whole, int64_t dim) {
    const SymInt middle = floordiv(whole->size(dim), 2);
    first = fn::slice(whole, dim, 0, middle);
    second = fn::slice(whole, dim, middle);
  }
  Term first;
  Term second;
};

Tensor glu_backward_by_halves(FormulaContext& c, In g, In x, int64_t dim) {
  const Halves halves(x, dim);
  const Term gate = fn::sigmoid(halves.second);
  return fn::cat(fn::listed({g * gate, g * halves.first * logistic_slope(gate)}), dim).tensor(c);
}

Tensor glu_jvp(FormulaContext& c, In glu, In x, In dx, int64_t dim) {
  require_sizes(c, dx.operand(), "dx", x->sizes());
  require_sizes(c, glu.operand(), "glu", gated_half(c, x.operand(), dim).sizes());
  const Term gate = fn::sigmoid(Halves(x, dim).second);
  const Halves changes(dx, dim);
  return (glu * changes.second * (1 - gate) + changes.first * gate).tensor(c);
}

Tensor glu_backward_jvp(FormulaContext& c, In grad_x, In g, In x, In dg, In dx, int64_t dim) {
  for (const Term* whole : {&grad_x, &dx})
    require_sizes(c, whole->operand(), "each gradient", x->sizes());
  for (const Term* half : {&g, &dg}) glu_backward(c, half->operand(), x.operand(), dim);
  const Halves halves(x, dim);
  const Halves changes(dx, dim);
  const Term gate = fn::sigmoid(halves.second);
  const Term of_value = Halves(grad_x, dim).first;
  const Term first = dg * gate + of_value * changes.second * (1 - gate);
  const Term second =
      (first * halves.first + of_value * (changes.first - halves.first * gate * changes.second)) *
      (1 - gate);
  return fn::cat(fn::listed({first, second}), dim).tensor(c);
}

Tensor rrelu_backward(FormulaContext& c, In g, In x, In noise, In lower, In upper, bool training,
                      In is_result) {
  if (training) return (noise * g).tensor(c);
  return Term("aten.leaky_relu_backward", {g, x, (lower + upper) / 2, is_result}).tensor(c);
}

Tensor gelu_backward_by_steps(FormulaContext& c, In g, In x) {
  require_inexact(c, x.operand(), "self");
  constexpr double kHalfRoot = 1 / std::numbers::sqrt2;
  const Term below = (1 + Term("aten.erf", {x * kHalfRoot})) * 0.5;
  const Term density = fn::exp(x * -0.5 * x) * (kHalfRoot * std::numbers::inv_sqrtpi);
  return ((below + x * density) * g).tensor(c);
}

}  // namespace

void register_activation_gradients(Registry& registry) {
  using C = VjpContext&;
  Family family(registry, "aten", kPointwise);
  const auto define = [&](const char* name, auto rule, auto vjp) {
    return family.def(name, rule).vjp(vjp).out();
  };
  define("threshold_backward", threshold_backward, own_transpose_in_first).overlap({});
  define("leaky_relu_backward", leaky_relu_backward, own_transpose_in_first);
  for (const char* name : {"hardsigmoid_backward", "hardtanh_backward", "hardshrink_backward",
                           "softshrink_backward"}) {
    define(name, real_gradient, own_transpose_in_first);
  }
  define(
      "sigmoid_backward", complex_gradient,
      +[](C c, In g, In y) { give_by_result(c, g, y, 1 - y * 2); });
  define(
      "tanh_backward", complex_gradient, +[](C c, In g, In y) { give_by_result(c, g, y, y * -2); });
  define("silu_backward", complex_gradient, silu_backward_vjp);
  define("gelu_backward", gelu_backward, gelu_backward_vjp).batch(batch_gelu_backward);
  define("logit_backward", real_gradient, logit_backward_vjp);
  define("softplus_backward", real_gradient, softplus_backward_vjp);
  define("elu_backward", elu_backward, elu_backward_vjp);
  define("hardswish_backward", real_gradient, hardswish_backward_vjp);
  define("mish_backward", mish_backward, mish_backward_vjp);
  family.def("_prelu_kernel_backward", prelu_kernel_backward).decomposition(prelu_backward_by_sign);

  Family others(registry, "aten");
  others.def("log_sigmoid_backward", log_sigmoid_backward)
      .batch(batch_aligned)
      .vjp(log_sigmoid_backward_vjp);
  others.def("glu_backward", glu_backward).decomposition(glu_backward_by_halves);
  others.def("glu_jvp", glu_jvp);
  others.def("glu_backward_jvp", glu_backward_jvp);
  others.def("rrelu_with_noise_backward", rrelu_backward);
  others.def("infinitely_differentiable_gelu_backward", gelu_backward_by_steps);
}

}  // namespace symshape::ops
