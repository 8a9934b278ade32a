// The activations beyond those of ops/elementwise.

#include "ops/nn/activations.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/elementwise/pointwise.hpp"
#include "ops/nn/families.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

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

Tensor prelu(OpContext& op, const Tensor& self, const Tensor& weight) {
  require_floating(op, self, "self");
  require_dtype(op, weight, "weight", self.dtype());
  require_rank(op, weight, "weight", 0, 1);
  const SymInt channels = self.rank() > 1 ? self.size(1) : 1;
  op.require(weight.numel() == 1 || weight.numel() == channels,
             "weight {} must have one value, or one for each channel of self {}", weight, self);
  return new_like(op, self);
}

Tensor glu(OpContext& op, const Tensor& self, int64_t dim) {
  return elementwise(op, {gated_half(op, self, dim)}, self.dtype());
}

template <std::size_t kTraining>
bool draws_in_training(OpContext& op) {
  return may_be_set(op.arguments()[kTraining]);
}

constexpr double kSeluAlpha = 1.6732632423543772;
constexpr double kSeluScale = 1.0507009873554805;

void selu_vjp(VjpContext& c, In x) {
  give(c, x, {"aten.elu_backward", {cotangent(c), kSeluAlpha, kSeluScale, 1, false, x}});
}

void celu_vjp(VjpContext& c, In x, In alpha) {
  give(c, x, {"aten.elu_backward", {cotangent(c), alpha, 1, 1 / alpha, false, x}});
}

void relu6_vjp(VjpContext& c, In x) {
  give(c, x, {"aten.hardtanh_backward", {cotangent(c), x, 0, 6}});
}

void threshold_vjp(VjpContext& c, In x, In limit) {
  give(c, x, {"aten.threshold_backward", {cotangent(c), x, limit}});
}

Tensor log_sigmoid_by_kernel(FormulaContext& c, const Tensor& self) {
  return aten::log_sigmoid_forward(c, self)[0];
}

void log_sigmoid_vjp(VjpContext& c, In x) {
  give(c, x, {"aten.log_sigmoid_backward", {cotangent(c), x, outcome(c, 1)}});
}

/// A target that keeps no buffer returns an empty one.
Tensors batch_log_sigmoid(BatchContext& batch, const Tensor& self) {
  const Tensors results = aten::log_sigmoid_forward(batch, batch.whole(self));
  return {results[0], shaped_as_result(batch, results[1], 1)};
}

Tensor prelu_by_kernel(FormulaContext& c, In self, In weight) {
  Dims sizes(std::max<int64_t>(self->rank() - 1, 0), 1);
  if (!sizes.empty()) sizes[0] = weight->numel();
  return Term("aten._prelu_kernel", {self, fn::reshape(weight, sizes)}).tensor(c);
}

void prelu_kernel_vjp(VjpContext& c, In x, In weight) {
  const Term both("aten._prelu_kernel_backward", {cotangent(c), x, weight});
  give(c, x, both[0]);
  give(c, weight, both[1]);
}

/// At 0 the tangent takes the other side than the gradient does, as in PyTorch.
Tensor prelu_kernel_jvp(JvpContext& c, In x, In weight) {
  return fn::where(x >= 0, tangent_of(c, x), weight * tangent_of(c, x) + x * tangent_of(c, weight))
      .tensor(c);
}

Tensor rrelu_by_kernel(FormulaContext& c, In self, In lower, In upper, bool training) {
  if (!training) return Term("aten.leaky_relu", {self, (lower + upper) / 2}).tensor(c);
  const Term noise = fn::filled(self->sizes(), 1, self->dtype());
  return Term("aten.rrelu_with_noise_functional", {self, noise, lower, upper, true})[0].tensor(c);
}

Value rrelu_by_drawing(FormulaContext& c, In self, In noise, In lower, In upper, bool training) {
  if (!training)
    return fn::listed({rrelu_by_kernel(c, self, lower, upper, false), fn::clone(noise)}).value(c);
  const Term drawn("aten.uniform", {self, lower * 1.0, upper * 1.0});
  const Term slopes = fn::where(self <= 0, drawn, 1);
  return fn::listed({self * slopes, slopes}).value(c);
}

void rrelu_vjp(VjpContext& c, In x, In, In lower, In upper, In training) {
  give(c, x,
       {"aten.rrelu_with_noise_backward",
        {cotangent(c), x, outcome(c, 1), lower, upper, training, false}});
}

Tensor rrelu_jvp(JvpContext& c, In x, In, In lower, In upper, In training) {
  if (!c.has_tangent(x.operand())) return {};
  return Term("aten.rrelu_with_noise_backward",
              {tangent_of(c, x), x, c.result(1), lower, upper, training, false})
      .tensor(c);
}

/// The overloads that write their result too: into `self`, or into an `out`.
template <bool kInPlace>
Tensor rrelu_into(FormulaContext& c, const Tensor& self) {
  const Tensor& target = kInPlace ? self : c.arguments().back().as_tensor();
  Values arguments(c.arguments().begin(), c.arguments().begin() + 6);
  if (kInPlace) arguments[0] = aten::clone(c, self);
  require_dtype(c, target, "out", self.dtype());
  if (!c.guard(equal(target.sizes(), self.sizes()))) {
    c.unsupported("an `out` of other sizes than self {} is not modelled", self);
  }
  return aten::copy_(c, target, call_in_order(c, "aten.rrelu_with_noise", arguments));
}

void define_functions(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  family.def("celu", celu).vjp(celu_vjp).in_place();
  family.def("selu", activation).vjp(selu_vjp).in_place();
  family.def("mish", activation).vjp(by_backward<"aten.mish_backward">).in_place().out_same_dtype();
  family.def("relu6", relu6).vjp(relu6_vjp).in_place();
  family.def("threshold", threshold).vjp(threshold_vjp).out().overlap({});
  family.def("threshold_", threshold_in_place).twin("aten.threshold.default").overlap({});
  family.def("hardshrink", hardshrink)
      .vjp(by_backward<"aten.hardshrink_backward">)
      .out_same_dtype();
  family.def("softshrink", softshrink)
      .vjp(by_backward<"aten.softshrink_backward">)
      .out_same_dtype();
  family.def("log_sigmoid", log_sigmoid)
      .decomposition(log_sigmoid_by_kernel)
      .out_same_dtype()
      .overlap({});
  family.def("log_sigmoid_forward", log_sigmoid_forward)
      .differentiable(0b1)
      .batch(batch_log_sigmoid)
      .vjp(log_sigmoid_vjp);

  Family others(registry, "aten");
  others.def("prelu", prelu).decomposition(prelu_by_kernel);
  others.def("_prelu_kernel", prelu_kernel)
      .batch(batch_aligned)
      .vjp(prelu_kernel_vjp)
      .jvp(prelu_kernel_jvp);
  others.def("glu", glu)
      .batching(Batching::along_dims)
      .vjp(by_backward<"aten.glu_backward">)
      .out()
      .overlap(kElementwise);
  others.def("rrelu", rrelu).decomposition(rrelu_by_kernel).in_place().random(draws_in_training<3>);
  others.def("rrelu_with_noise", rrelu_with_noise)
      .twin("aten.rrelu_with_noise_functional.default")
      .random(draws_in_training<4>);
  others.def("rrelu_with_noise_", rrelu_into<true>).random(draws_in_training<4>);
  others.def("rrelu_with_noise.out", rrelu_into<false>).random(draws_in_training<4>);
  others.def("rrelu_with_noise_functional", rrelu_with_noise_functional)
      .differentiable(0b1)
      .decomposition(rrelu_by_drawing)
      .vjp(rrelu_vjp)
      .jvp(rrelu_jvp)
      .random(draws_in_training<4>);
}

}  // namespace

void require_numbers_fit(OpContext& op, DType dtype) {
  const auto& parameters = op.called().parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].type == "Scalar")
      require_fits(op, op.arguments()[i], dtype, parameters[i].name);
  }
}

Tensor prelu_kernel(OpContext& op, const Tensor& self, const Tensor& weight) {
  require_floating(op, self, "self");
  require_dtype(op, weight, "weight", self.dtype());
  require_broadcasts_to(op, weight.sizes(), self.sizes(), "weight");
  return new_like(op, self);
}

Tensor gated_half(OpContext& op, const Tensor& self, int64_t dim) {
  require_floating(op, self, "self");
  require_rank(op, self, "self", 1, kAnyRank);
  const int64_t axis = op.axis(dim, self.rank());
  op.require(self.size(axis) % 2 == 0, "dimension {} of self {} must be even", dim, self);
  Layout half = self.layout();
  half.sizes[axis] = floordiv(self.size(axis), 2);
  return self.view(half);
}

void register_activations(Registry& registry) {
  define_functions(registry);
  register_activation_gradients(registry);
}

}  // namespace symshape::ops
