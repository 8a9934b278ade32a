// Losses that compare an input with a target element by element, and their gradients.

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

Tensor binary(OpContext& op, const Tensor& a, const Tensor& b) {
  const DType dtype = result_type({a, b});
  return elementwise(op, {a, b}, dtype, dtype);
}

Tensor unary(OpContext& op, const Tensor& a) { return elementwise(op, {a}, a.dtype()); }

/// The result of an operation between `a` and a number.
Tensor with_number(OpContext& op, const Tensor& a) {
  return elementwise(op, {a, op.empty({}, a.dtype())}, a.dtype());
}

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
  return reduced(binary(op, self, target));
}

Tensor smooth_l1_loss(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction,
                      SymFloat beta) {
  op.require(beta >= 0.0, "beta must not be negative, but is {}", beta);
  return mse_loss(op, self, target, reduction);
}

Tensor l1_loss(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction) {
  op.require(self.dtype() != DType::boolean && target.dtype() != DType::boolean,
             "self and target must not be boolean");
  const Tensor difference = binary(op, self, target);
  const DType dtype = to_real(difference.dtype());
  if (!reduces(reduction)) return elementwise(op, {difference}, dtype);
  op.require(reduction != kMean || is_floating(dtype), "the mean of {} is not defined", difference);
  return op.empty({}, is_floating(dtype) ? dtype : DType::int64);
}

Tensor huber_loss(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction,
                  SymFloat delta) {
  op.require(delta > 0.0, "delta must be positive, but is {}", delta);
  require_absorbed(op, target, "target", self);
  const Reduction reduced(op, reduction);
  return reduced(new_like(op, self));
}

Tensor soft_margin_loss(OpContext& op, const Tensor& self, const Tensor& target,
                        int64_t reduction) {
  require_absorbed(op, target, "target", self);
  const Reduction reduced(op, reduction == kNoReduction ? kNoReduction : kSum);
  return reduced(unary(op, self));
}

Tensor binary_cross_entropy(OpContext& op, const Tensor& self, const Tensor& target,
                            const Tensor& weight, int64_t reduction) {
  require_sizes(op, target, "target", self.sizes());
  require_dtype(op, target, "target", self.dtype());
  require_absorbed(op, weight, "weight", self);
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
  return reduced(with_number(op, target));
}

Tensor kl_div(OpContext& op, const Tensor& self, const Tensor& target, int64_t reduction,
              bool log_target) {
  require_floating(op, self, "self");
  require_floating(op, target, "target");
  const Reduction reduced(op, reduction);
  const Tensor own_term = log_target ? unary(op, target) : binary(op, target, target);
  return reduced(binary(op, own_term, binary(op, target, self)));
}

Tensor poisson_nll_loss(OpContext& op, const Tensor& input, const Tensor& target, bool log_input,
                        Unused, Unused, int64_t reduction) {
  require_floating(op, input, "input");
  const Reduction reduced(op, reduction);
  if (log_input) return reduced(binary(op, unary(op, input), binary(op, target, input)));
  return reduced(binary(op, input, binary(op, target, unary(op, with_number(op, input)))));
}

Tensor margin_ranking_loss(OpContext& op, const Tensor& input1, const Tensor& input2,
                           const Tensor& target, Unused, int64_t reduction) {
  require_floating(op, input1, "input1");
  require_floating(op, input2, "input2");
  require_rank(op, input2, "input2", input1.rank());
  require_rank(op, target, "target", input1.rank());
  const Reduction reduced(op, reduction);
  return reduced(with_number(op, binary(op, unary(op, target), binary(op, input1, input2))));
}

Tensor hinge_embedding_loss(OpContext& op, const Tensor& self, const Tensor& target, Unused,
                            int64_t reduction) {
  require_floating(op, self, "self");
  const Reduction reduced(op, reduction);
  const Tensor chosen = with_number(op, target);
  return reduced(
      elementwise(op, {chosen, with_number(op, self), new_like(op, self)}, self.dtype()));
}

/// The gradient is computed into a contiguous tensor that grows to the operands' sizes.
Tensor pointwise_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                               const Tensor& target) {
  const DType dtype = result_type({self, target, grad_output});
  require_domain(op, dtype, Domain::real, "the gradient");
  op.require(can_cast(dtype, self.dtype()),
             "a gradient of dtype {} cannot be cast to that of self {}", dtype, self);
  const Dims sizes = broadcast_sizes(op, {self, target, grad_output});
  if (op.guard(equal(sizes, self.sizes()))) return op.empty(self.sizes(), self.dtype());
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

}  // namespace

void register_elementwise_losses(Registry& registry) {
  Family family(registry, "aten", {.autocast = Autocast::float32});
  family.def("mse_loss", mse_loss).out().overlap(kElementwise);
  family.def("l1_loss", l1_loss);
  family.def("smooth_l1_loss", smooth_l1_loss).out().overlap(kElementwise);
  family.def("huber_loss", huber_loss);
  family.def("soft_margin_loss", soft_margin_loss);
  family.def("binary_cross_entropy", binary_cross_entropy);
  family.def("binary_cross_entropy_with_logits", binary_cross_entropy_with_logits);
  family.def("kl_div", kl_div);
  family.def("poisson_nll_loss", poisson_nll_loss);
  family.def("margin_ranking_loss", margin_ranking_loss);
  family.def("hinge_embedding_loss", hinge_embedding_loss);

  Family gradients(registry, "aten");
  gradients.def("mse_loss_backward", pointwise_loss_backward);
  gradients.def("huber_loss_backward", huber_loss_backward);
  gradients.def("smooth_l1_loss_backward", pointwise_loss_backward);
  gradients.def("binary_cross_entropy_backward", binary_cross_entropy_backward);
}

}  // namespace symshape::ops
