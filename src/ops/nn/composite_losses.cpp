// The losses that eager composes of other operators.

#include <numbers>

#include "ops/families.hpp"
#include "ops/nn/loss.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

Tensor l1_loss(FormulaContext& c, In self, In target, int64_t reduction) {
  return reduced_loss(fn::abs(self - target), reduction).tensor(c);
}

Tensor kl_div(FormulaContext& c, In self, In target, int64_t reduction, bool log_target) {
  require_floating(c, self.operand(), "self");
  require_floating(c, target.operand(), "target");
  const Term losses =
      log_target ? fn::exp(target) * (target - self) : fn::xlogy(target, target) - target * self;
  return reduced_loss(losses, reduction).tensor(c);
}

Tensor poisson_nll_loss(FormulaContext& c, In input, In target, bool log_input, bool full,
                        SymFloat eps, int64_t reduction) {
  const Tensor losses =
      (log_input ? fn::exp(input) - target * input : input - target * fn::log(input + eps))
          .tensor(c);
  if (!full) return reduced_loss(losses, reduction).tensor(c);
  // Stirling's approximation of the logarithm of the target's factorial.
  const Term constant =
      target * fn::log(target) - target + fn::log(target * (2 * std::numbers::pi)) * 0.5;
  const Term addend = fn::cast(fn::zeroed(constant, target <= 1), losses.dtype());
  return reduced_loss(losses + addend, reduction).tensor(c);
}

Tensor margin_ranking_loss(FormulaContext& c, In first, In second, In target, SymFloat margin,
                           int64_t reduction) {
  require_rank(c, second.operand(), "input2", first->rank());
  require_rank(c, target.operand(), "target", first->rank());
  return reduced_loss(fn::clamp_min(-target * (first - second) + margin, 0), reduction).tensor(c);
}

Tensor hinge_embedding_loss(FormulaContext& c, In self, In target, SymFloat margin,
                            int64_t reduction) {
  const Term zeros = fn::filled(self->sizes(), 0, self->dtype());
  const Term margins("aten.full_like", {self, margin});
  const Term apart = fn::where(target != 1, fn::clamp_min(margins - self, 0), zeros);
  return reduced_loss(apart + fn::where(target != -1, self, zeros), reduction).tensor(c);
}

Tensor cosine_embedding_loss(FormulaContext& c, In first, In second, In target, SymFloat margin,
                             int64_t reduction) {
  require_rank(c, target.operand(), "target", 0, 1);
  require_rank(c, first.operand(), "input1", target->rank() + 1);
  require_rank(c, second.operand(), "input2", target->rank() + 1);
  const auto dot = [](In a, In b) { return fn::sum(a * b, Ints{-1}); };
  const Term cosine =
      dot(first, second) / fn::sqrt((dot(first, first) + 1e-12) * (dot(second, second) + 1e-12));
  const Term losses = fn::where(target == 1, 1 - cosine, 0) +
                      fn::where(target == -1, fn::clamp_min(cosine - margin, 0), 0);
  return reduced_loss(losses, reduction).tensor(c);
}

Tensor triplet_margin_loss(FormulaContext& c, In anchor, In positive, In negative, SymFloat margin,
                           In p, SymFloat eps, bool swap, int64_t reduction) {
  require_rank(c, positive.operand(), "positive", anchor->rank());
  require_rank(c, negative.operand(), "negative", anchor->rank());
  const auto distance = [&](In a, In b) { return fn::vector_norm(a - b + eps, p, Ints{-1}); };
  Term to_negative = distance(anchor, negative);
  if (swap) to_negative = {"aten.minimum", {to_negative, distance(positive, negative)}};
  const Term losses = fn::clamp_min(distance(anchor, positive) + margin - to_negative, 0);
  return reduced_loss(losses, reduction).tensor(c);
}

}  // namespace

void register_seldom_loss_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("l1_loss", l1_loss);
  family.def("kl_div", kl_div);
  family.def("poisson_nll_loss", poisson_nll_loss);
  family.def("margin_ranking_loss", margin_ranking_loss);
  family.def("hinge_embedding_loss", hinge_embedding_loss);
  family.def("cosine_embedding_loss", cosine_embedding_loss);
  family.def("triplet_margin_loss", triplet_margin_loss);
  register_margin_losses(registry);
  register_ctc_losses(registry);
}

}  // namespace symshape::ops
