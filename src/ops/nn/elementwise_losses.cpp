// Losses that compare an input with a target element by element, and their gradients.

#include "ops/elementwise/pointwise.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/loss.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// Spares the guards on the layout of losses that are then reduced to one number.
class Reduction {
 public:
  Reduction(OpContext& op, int64_t reduction)
      : op_(op), reduces_(reduces(reduction)), mattered_(op.layout_matters()) {
    if (reduces_) op.set_layout_matters(false);
  }
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  ~Reduction() { op_.set_layout_matters(mattered_); }

  Tensor operator()(const Tensor& losses) const {
    require_floating(op_, losses, "the loss");
    if (reduces_) return op_.empty({}, losses.dtype());
    // The rules follow the steps that decide the order of the dimensions, and no others.
    Layout layout = losses.layout();
    layout.exact = layout.exact && has_no_unit_size(op_, layout.sizes);
    return op_.empty_strided(layout, losses.dtype());
  }

 private:
  OpContext& op_;
  bool reduces_;
  bool mattered_;
};

/// Requires that `operand` can be combined into `losses` in place.
void require_absorbed(OpContext& op, const Tensor& operand, std::string_view name,
                      const Tensor& losses) {
  if (!operand.defined()) return;
  require_broadcasts_to(op, operand.sizes(), losses.sizes(), name);
  op.require(can_cast(operand.dtype(), losses.dtype()), "{} {} cannot be cast to {}", name, operand,
             losses.dtype());
}

Tensor mse_loss(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction) {
  require_known_reduction(op, reduction);
  const Reduction reduced(op, reduction);
  const DType dtype = result_type({self, target});
  return reduced(elementwise(op, {self, target}, dtype, dtype));
}

Tensor smooth_l1_loss(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction,
                      SymFloat beta) {
  op.require(beta >= 0.0, "beta must not be negative, but is {}", beta);
  return mse_loss(op, self, target, reduction);
}

Tensor huber_loss(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction,
                  SymFloat delta) {
  op.require(delta > 0.0, "delta must be positive, but is {}", delta);
  if (given_out(op).defined()) require_known_reduction(op, reduction);
  require_absorbed(op, target, "target", self);
  const Reduction reduced(op, reduction);
  return reduced(new_like(op, self));
}

Tensor soft_margin_loss(OpContext& op, const Tensor& self, const Tensor& target,
                        int64_t reduction) {
  require_absorbed(op, target, "target", self);
  const Reduction reduced(op, reduction == kNoReduction ? kNoReduction : kSum);
  return reduced(elementwise(op, {self}, self.dtype()));
}

Tensor binary_cross_entropy(OpContext& op, const Tensor& self, const Tensor& target,
                            const Tensor& weight, int64_t reduction) {
  require_sizes(op, target, "target", self.sizes());
  require_dtype(op, target, "target", self.dtype());
  require_absorbed(op, weight, "weight", self);
  require_sized_out(op, self.sizes());
  const Reduction reduced(op, reduction);
  return reduced(new_like(op, self));
}

Tensor binary_cross_entropy_with_logits(OpContext& op, const Tensor& self, const Tensor& target,
                                        const Tensor& weight, const Tensor& pos_weight,
                                        int64_t reduction) {
  require_floating(op, self, "self");
  require_absorbed(op, self, "self", target);
  require_absorbed(op, weight, "weight", target);
  if (pos_weight.defined()) {
    op.require(pos_weight.dtype() != DType::boolean, "pos_weight must not be boolean");
    require_absorbed(op, pos_weight, "pos_weight", self);
    require_absorbed(op, target, "target", self);
  }
  const Reduction reduced(op, reduction);
  return reduced(elementwise(op, {target, op.empty({}, target.dtype())}, target.dtype()));
}

/// The gradient is computed into a contiguous tensor that grows to the operands' sizes.
Tensor pointwise_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                               const Tensor& target) {
  const DType dtype = result_type({self, target, grad_output});
  require_domain(op, dtype, Domain::real, "the gradient");
  op.require(can_cast(dtype, self.dtype()),
             "a gradient of dtype {} cannot be cast to that of self {}", dtype, self);
  const Dims sizes = broadcast_sizes(op, {self, target, grad_output});
  if (!given_out(op).defined() && op.guard(equal(sizes, self.sizes()))) {
    return op.empty(self.sizes(), self.dtype());
  }
  return elementwise(op, {self, target, grad_output}, self.dtype());
}

Tensor huber_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                           const Tensor& target) {
  require_dtype(op, target, "target", self.dtype());
  require_dtype(op, grad_output, "grad_output", self.dtype());
  return pointwise_loss_backward(op, grad_output, self, target);
}

Tensor binary_cross_entropy_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                                     const Tensor& target, const Tensor& weight) {
  require_dtype(op, grad_output, "grad_output", self.dtype());
  if (grad_output.rank() > 0) require_sizes(op, grad_output, "grad_output", self.sizes());
  return binary_cross_entropy(op, self, target, weight, kNoReduction);
}

Tensor soft_margin_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                                 const Tensor& target) {
  const Tensor powers = promoting_kernel(op, {promoting_kernel(op, {target}, Domain::number), self},
                                         Domain::any, Yields::inexact);
  const Tensor gradient = promoting_kernel(op, {target, powers});
  op.require(can_cast(gradient.dtype(), self.dtype()), "self must be floating, but is {}", self);
  require_absorbed(op, grad_output, "grad_output", gradient);
  return op.empty_strided(gradient.layout(), self.dtype());
}

// A loss of the difference between input and target has a value and a slope. `width` is where
// it turns from a parabola into a line.

Term squared_error(In gap, In) { return gap * gap; }
Term squared_slope(In gap, In) { return gap * 2; }

Term huber_error(In gap, In width) {
  const Term distance = fn::abs(gap);
  return fn::where(distance < width, gap * gap / 2, (distance - width / 2) * width);
}

Term huber_slope(In gap, In width) {
  return fn::where(fn::abs(gap) < width, gap, fn::sgn(gap) * width);
}

Term smooth_error(In gap, In width) {
  return may_be_set(width.known()) ? huber_error(gap, width) / width : fn::abs(gap);
}

Term smooth_slope(In gap, In width) {
  return may_be_set(width.known()) ? huber_slope(gap, width) / width : fn::where(gap > 0, 1, -1);
}

using OfGap = Term (*)(In gap, In width);

Tensor loss_of_gap(FormulaContext& c, OfGap error, In self, In target, int64_t reduction) {
  return reduced_loss(error(self - target, c.arguments().back()), reduction).tensor(c);
}

template <OfGap kError>
Tensor by_error(FormulaContext& c, In self, In target, int64_t reduction) {
  return loss_of_gap(c, kError, self, target, reduction);
}

template <OfGap kSlope>
Tensor by_slope(FormulaContext& c, In g, In self, In target, int64_t reduction) {
  const Term each = gradient_of_each(g, reduction, self->numel());
  return fn::cast(kSlope(self - target, c.arguments().back()) * each, self->dtype()).tensor(c);
}

/// The backward operator counts the elements of its input, and takes one dtype.
void give_by_gap(VjpContext& c, const char* backward, In self, In target) {
  const Dims sizes = broadcast_sizes(c, {self.operand(), target.operand()});
  const auto whole = [&](In x) { return fn::expand(fn::cast(x, c.result().dtype()), sizes); };
  std::vector<Term> arguments{cotangent(c), whole(self), whole(target)};
  arguments.insert(arguments.end(), c.arguments().begin() + 2, c.arguments().end());
  const Term gradient(backward, std::move(arguments));
  give(c, self, gradient);
  give(c, target, -gradient);
}

template <OverloadName kBackward>
void gap_vjp(VjpContext& c, In self, In target) {
  give_by_gap(c, kBackward.text, self, target);
}

Tensor soft_margin_by_steps(FormulaContext& c, In self, In target, int64_t reduction) {
  const Term losses = fn::cast(fn::log1p(fn::exp(-self * target)), self->dtype());
  return reduced_loss(losses, reduction == kNoReduction || reduction == kMean ? reduction : kSum)
      .tensor(c);
}

Tensor soft_margin_slope(FormulaContext& c, In g, In self, In target, int64_t reduction) {
  const Term slope = -target * fn::sigmoid(-target * self);
  return fn::cast(slope * gradient_of_each(g, reduction, self->numel()), self->dtype()).tensor(c);
}

void soft_margin_vjp(VjpContext& c, In, In target) {
  withhold(c, target, "target");
  give_by_backward(c, "aten.soft_margin_loss_backward");
}

Tensor binary_entropy_by_steps(FormulaContext& c, In self, In target, In weight,
                               int64_t reduction) {
  constexpr int kLeastLogarithm = -100;
  const Term losses = (target - 1) * fn::clamp_min(fn::log1p(-self), kLeastLogarithm) -
                      target * fn::clamp_min(fn::log(self), kLeastLogarithm);
  return reduced_loss(fn::cast(fn::weighted(losses, weight), self->dtype()), reduction).tensor(c);
}

Term binary_entropy_slope(In self, In target) {
  return (self - target) / fn::clamp_min((1 - self) * self, 1e-12);
}

Tensor binary_entropy_backward_by_steps(FormulaContext& c, In g, In self, In target, In weight,
                                        int64_t reduction) {
  const Term each = fn::weighted(gradient_of_each(g, reduction, self->numel()), weight);
  return fn::cast(binary_entropy_slope(self, target) * each, self->dtype()).tensor(c);
}

void binary_entropy_vjp(VjpContext& c, In self, In target, In weight, int64_t reduction) {
  withhold(c, weight, "weight");
  give_by_backward(c, "aten.binary_cross_entropy_backward");
  const Term each = fn::weighted(gradient_of_each(cotangent(c), reduction, self->numel()), weight);
  give(c, target, -Term("aten.logit", {self}) * each);
}

/// The slope stays finite where a logarithm is cut off, which that of the steps does not.
Tensor binary_entropy_jvp(JvpContext& c, In self, In target, In weight, int64_t reduction) {
  if (c.has_tangent(weight.operand())) c.unsupported("it has no derivative by `weight`");
  const auto change = [&](In operand, In slope) {
    return along(c, operand.operand(), [&](In tangent) { return (slope * tangent).tensor(c); });
  };
  const Tensor by_input = change(self, binary_entropy_slope(self, target));
  const Tensor changes = plus(c, by_input, change(target, -Term("aten.logit", {self})));
  return reduced_loss(fn::weighted(changes, weight), reduction).tensor(c);
}

Tensor logit_entropy_by_steps(FormulaContext& c, In self, In target, In weight, In pos_weight,
                              int64_t reduction) {
  const Term logarithms("aten.log_sigmoid", {self});
  const Term stressed =
      pos_weight.is_none() ? logarithms : logarithms * ((pos_weight - 1) * target + 1);
  const Term losses = fn::weighted((1 - target) * self - stressed, weight);
  return reduced_loss(fn::cast(losses, target->dtype()), reduction).tensor(c);
}

}  // namespace

void register_elementwise_losses(Registry& registry) {
  Family family(registry, "aten");
  family.def("mse_loss", mse_loss)
      .decomposition(by_error<squared_error>)
      .vjp(gap_vjp<"aten.mse_loss_backward">)
      .out()
      .overlap(kElementwise);
  family.def("smooth_l1_loss", smooth_l1_loss)
      .decomposition(by_error<smooth_error>)
      .vjp(gap_vjp<"aten.smooth_l1_loss_backward">)
      .out()
      .overlap(kElementwise);
  family.def("huber_loss", huber_loss)
      .decomposition(by_error<huber_error>)
      .vjp(gap_vjp<"aten.huber_loss_backward">);
  family.def("soft_margin_loss", soft_margin_loss)
      .decomposition(soft_margin_by_steps)
      .vjp(soft_margin_vjp);
  family.def("binary_cross_entropy", binary_cross_entropy)
      .decomposition(binary_entropy_by_steps)
      .vjp(binary_entropy_vjp)
      .jvp(binary_entropy_jvp);
  family.def("binary_cross_entropy_with_logits", binary_cross_entropy_with_logits)
      .decomposition(logit_entropy_by_steps);

  family.def("mse_loss_backward", pointwise_loss_backward).decomposition(by_slope<squared_slope>);
  family.def("smooth_l1_loss_backward", pointwise_loss_backward)
      .decomposition(by_slope<smooth_slope>);
  family.def("huber_loss_backward", huber_loss_backward).decomposition(by_slope<huber_slope>);
  family.def("soft_margin_loss_backward", soft_margin_loss_backward)
      .decomposition(soft_margin_slope);
  family.def("binary_cross_entropy_backward", binary_cross_entropy_backward)
      .decomposition(binary_entropy_backward_by_steps);
}

}  // namespace symshape::ops
