// The activations beyond those of ops/elementwise, and the gradients of all.

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

/// The kernels convert each `Scalar` to the dtype that they compute in.
void require_numbers_fit(OpContext& op, DType dtype) {
  const auto& parameters = op.called().parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].type == "Scalar")
      require_fits(op, op.arguments()[i], dtype, parameters[i].name);
  }
}

Tensor activation(OpContext& op, const Tensor& self) {
  require_floating(op, self, "self");
  return elementwise(op, {self}, self.dtype());
}

Tensor celu(OpContext& op, const Tensor& self, SymFloat alpha) {
  op.require(alpha != 0.0, "alpha must not be 0");
  return activation(op, self);
}

Tensor hardshrink(OpContext& op, const Tensor& self) {
  require_numbers_fit(op, self.dtype());
  return activation(op, self);
}

Tensor softshrink(OpContext& op, const Tensor& self, SymFloat lambd) {
  op.require(lambd >= 0.0, "lambd must not be negative, but is {}", lambd);
  return hardshrink(op, self);
}

Tensor threshold(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::real, "self");
  require_numbers_fit(op, math_dtype(self.dtype()));
  return elementwise(op, {self}, self.dtype());
}

/// It is idempotent, so eager lets it write to elements that overlap.
Tensor threshold_in_place(OpContext& op, const Tensor& self) {
  op.set_layout_matters(false);
  threshold(op, self);
  return self;
}

Tensor relu6(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::real, "self");
  return new_like(op, self);
}

Tensor log_sigmoid(OpContext& op, const Tensor& self) {
  require_floating(op, self, "self");
  return op.empty(self.sizes(), self.dtype());
}

Tensors log_sigmoid_forward(OpContext& op, const Tensor& self) {
  return {log_sigmoid(op, self), op.empty(target_of(op).log_sigmoid_buffer(self), self.dtype())};
}

Tensor rrelu(OpContext& op, const Tensor& self, SymFloat lower, SymFloat upper) {
  op.require(lower <= upper, "lower {} must not exceed upper {}", lower, upper);
  return log_sigmoid(op, self);
}

Tensor rrelu_with_noise(OpContext& op, const Tensor& self, const Tensor& noise) {
  require_sizes(op, noise, "noise", self.sizes());
  require_dtype(op, noise, "noise", self.dtype());
  return log_sigmoid(op, self);
}

Tensors rrelu_with_noise_functional(OpContext& op, const Tensor& self, const Tensor& noise) {
  rrelu_with_noise(op, self, noise);
  return {new_like(op, self), new_like(op, noise)};
}

Tensor prelu_kernel(OpContext& op, const Tensor& self, const Tensor& weight) {
  require_floating(op, self, "self");
  require_dtype(op, weight, "weight", self.dtype());
  require_broadcasts_to(op, weight.sizes(), self.sizes(), "weight");
  return new_like(op, self);
}

Tensor prelu(OpContext& op, const Tensor& self, const Tensor& weight) {
  require_floating(op, self, "self");
  require_dtype(op, weight, "weight", self.dtype());
  require_rank(op, weight, "weight", 0, 1);
  const SymInt channels = self.rank() > 1 ? self.size(1) : 1;
  op.require(weight.numel() == 1 || weight.numel() == channels,
             "weight {} must have one value, or one for each channel of self {}", weight, self);
  return new_like(op, self);
}

/// The first half of `self` along `dim`.
Tensor gated_half(OpContext& op, const Tensor& self, int64_t dim) {
  require_floating(op, self, "self");
  require_rank(op, self, "self", 1, kAnyRank);
  const int64_t axis = op.axis(dim, self.rank());
  op.require(self.size(axis) % 2 == 0, "dimension {} of self {} must be even", dim, self);
  Layout half = self.layout();
  half.sizes[axis] = floordiv(self.size(axis), 2);
  return self.view(half);
}

Tensor glu(OpContext& op, const Tensor& self, int64_t dim) {
  return elementwise(op, {gated_half(op, self, dim)}, self.dtype());
}

Tensor glu_backward(OpContext& op, const Tensor& grad_output, const Tensor& self, int64_t dim) {
  require_sizes(op, grad_output, "grad_output", gated_half(op, self, dim).sizes());
  require_dtype(op, grad_output, "grad_output", self.dtype());
  return op.empty(self.sizes(), self.dtype());
}

/// The result of a kernel whose `first` operand has the first say in the layout.
Tensor promoted(OpContext& op, const Tensor& first, const Tensor& second) {
  const DType dtype = result_type({first, second});
  require_numbers_fit(op, math_dtype(dtype));
  return elementwise(op, {first, second}, dtype, dtype);
}

Tensor gradient(OpContext& op, const Tensor& grad_output, const Tensor& saved) {
  Tensor result = promoted(op, grad_output, saved);
  require_floating(op, result, "the gradient");
  return result;
}

Tensor complex_gradient(OpContext& op, const Tensor& grad_output, const Tensor& saved) {
  Tensor result = promoted(op, grad_output, saved);
  require_inexact(op, result, "the gradient");
  return result;
}

Tensor gelu_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                     std::string_view approximate) {
  require_choice(op, approximate, {"none", "tanh"}, "approximate");
  if (approximate == "none") target_of(op).check_gelu_gradient(op, grad_output, self);
  return gradient(op, grad_output, self);
}

Tensor mish_backward(OpContext& op, const Tensor& grad_output, const Tensor& self) {
  require_floating(op, self, "self");
  return op.empty_strided(gradient(op, grad_output, self).layout(), self.dtype());
}

Tensor threshold_backward(OpContext& op, const Tensor& grad_output, const Tensor& self) {
  Tensor result = promoted(op, self, grad_output);
  require_domain(op, result.dtype(), Domain::real, "the gradient");
  return result;
}

Tensor leaky_relu_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                           SymFloat negative_slope, bool self_is_result) {
  op.require(!self_is_result || negative_slope >= 0.0,
             "a result does not tell the input's sign if negative_slope is negative");
  return gradient(op, self, grad_output);
}

Tensor elu_backward(OpContext& op, const Tensor& grad_output, SymFloat alpha, Unused, Unused,
                    bool is_result, const Tensor& self_or_result) {
  op.require(!is_result || alpha >= 0.0,
             "a result does not tell the input's sign if alpha is negative");
  return gradient(op, grad_output, self_or_result);
}

Tensor log_sigmoid_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                            const Tensor& buffer) {
  prelu_kernel(op, grad_output, buffer);
  return prelu_kernel(op, grad_output, self);
}

Tensors prelu_kernel_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                              const Tensor& weight) {
  require_floating(op, self, "self");
  require_dtype(op, weight, "weight", self.dtype());
  require_dtype(op, grad_output, "grad_output", self.dtype());
  const Tensor first = elementwise(op, {self, weight, grad_output}, self.dtype());
  return {first, op.empty_strided(first.layout(), self.dtype())};
}

template <std::size_t kTraining>
bool draws_in_training(OpContext& op) {
  return may_be_set(op.arguments()[kTraining]);
}

void define_functions(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  family.def("celu", celu).in_place();
  family.def("selu", activation).in_place();
  family.def("mish", activation).in_place().out_same_dtype();
  family.def("relu6", relu6).in_place();
  family.def("threshold", threshold).out().overlap({});
  family.def("threshold_", threshold_in_place).twin("aten.threshold.default").overlap({});
  family.def("hardshrink", hardshrink).out_same_dtype();
  family.def("softshrink", softshrink).out_same_dtype();
  family.def("log_sigmoid", log_sigmoid).out_same_dtype().overlap({});
  family.def("log_sigmoid_forward", log_sigmoid_forward)
      .differentiable(0b1)
      .saved_results(kLaterResults);

  Family others(registry, "aten");
  others.def("prelu", prelu).autocast(Autocast::lower_precision);
  others.def("_prelu_kernel", prelu_kernel);
  others.def("glu", glu).batching(Batching::along_dims).out().overlap(kElementwise);

  Family random(registry, "aten");
  const std::string bounds =
      "Scalar lower=0.125, Scalar upper=0.3333333333333333, "
      "bool training=False, Generator? generator=None) -> ";
  random.def("rrelu(Tensor self, " + bounds + "Tensor", rrelu)
      .in_place()
      .random(draws_in_training<3>);
  random
      .def("rrelu_with_noise(Tensor self, Tensor(b!) noise, " + bounds + "Tensor", rrelu_with_noise)
      .twin("aten.rrelu_with_noise_functional.default")
      .random(draws_in_training<4>);
  random
      .def("rrelu_with_noise_functional(Tensor self, Tensor noise, " + bounds +
               "(Tensor, Tensor noise_out)",
           rrelu_with_noise_functional)
      .differentiable(0b1)
      .random(draws_in_training<4>);
}

void define_gradients(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  const auto define = [&](std::string_view schema, auto* rule) {
    return family.def(schema, rule).out();
  };
  define("threshold_backward(Tensor grad_output, Tensor self, Scalar threshold) -> Tensor",
         threshold_backward)
      .overlap({});
  define("gelu_backward(Tensor grad_output, Tensor self, *, str approximate='none') -> Tensor",
         gelu_backward);
  define("silu_backward(Tensor grad_output, Tensor self) -> Tensor", complex_gradient);
  define("sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor", complex_gradient);
  define("tanh_backward(Tensor grad_output, Tensor output) -> Tensor", complex_gradient);
  define("logit_backward(Tensor grad_output, Tensor self, float? eps=None) -> Tensor", gradient);
  define("hardsigmoid_backward(Tensor grad_output, Tensor self) -> Tensor", gradient);
  define(
      "hardtanh_backward(Tensor grad_output, Tensor self, Scalar min_val, Scalar max_val) -> "
      "Tensor",
      gradient);
  define("hardshrink_backward(Tensor grad_out, Tensor self, Scalar lambd) -> Tensor", gradient);
  define("softshrink_backward(Tensor grad_output, Tensor self, Scalar lambd) -> Tensor", gradient);
  define(
      "softplus_backward(Tensor grad_output, Tensor self, Scalar beta, Scalar threshold) -> Tensor",
      gradient);
  define(
      "leaky_relu_backward(Tensor grad_output, Tensor self, Scalar negative_slope, "
      "bool self_is_result) -> Tensor",
      leaky_relu_backward);
  define(
      "elu_backward(Tensor grad_output, Scalar alpha, Scalar scale, Scalar input_scale, "
      "bool is_result, Tensor self_or_result) -> Tensor",
      elu_backward);
  family.def("hardswish_backward", gradient);
  family.def("mish_backward", mish_backward);
  family.def("_prelu_kernel_backward", prelu_kernel_backward);

  Family others(registry, "aten");
  others.def("log_sigmoid_backward", log_sigmoid_backward);
  others.def("glu_backward", glu_backward);
}

}  // namespace

void register_activations(Registry& registry) {
  define_functions(registry);
  define_gradients(registry);
}

}  // namespace symshape::ops
