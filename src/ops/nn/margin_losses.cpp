// Losses by which the right classes must lead all others by a margin, and their gradients.

#include "ops/nn/loss.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// Margin losses take one sample or a batch of them.
void require_margin_scores(OpContext& op, const Tensor& self, const Tensor& target) {
  require_floating(op, self, "self");
  require_rank(op, self, "self", 0, 2);
  if (self.rank() > 0) require_filled(op, self, "self", self.rank() - 1);
  require_dtype(op, target, "target", DType::int64);
}

Tensor multi_margin_loss(OpContext& op, const Tensor& self, const Tensor& target, SymFloat p,
                         Unused, const Tensor& weight, int64_t reduction) {
  require_margin_scores(op, self, target);
  op.require(p == 1.0 || p == 2.0, "p must be 1 or 2, but is {}", p);
  require_rank(op, target, "target", 0, 1);
  require_numel(op, target, "target", self.rank() == 2 ? self.size(0) : 1);
  require_rank(op, weight, "weight", 0, 1);
  require_numel(op, weight, "weight", self.rank() == 0 ? 1 : self.size(-1));
  require_dtype(op, weight, "weight", self.dtype());
  return new_loss(op, target.sizes(), self.dtype(), reduction);
}

Tensor multilabel_margin_loss(OpContext& op, const Tensor& self, const Tensor& target,
                              int64_t reduction) {
  require_margin_scores(op, self, target);
  if (self.rank() == 2) {
    require_sizes(op, target, "target", self.sizes());
    return new_loss(op, {self.size(0)}, self.dtype(), reduction);
  }
  require_rank(op, target, "target", 0, 1);
  require_numel(op, target, "target", self.numel());
  return op.empty({}, self.dtype());
}

Tensors multilabel_margin_loss_forward(OpContext& op, const Tensor& self, const Tensor& target,
                                       int64_t reduction) {
  return {multilabel_margin_loss(op, self, target, reduction),
          op.empty(target.sizes(), self.dtype())};
}

/// Requires a gradient for each loss. Any other is read as one number.
Tensor margin_gradient(OpContext& op, const Tensor& grad_output, const Tensor& self,
                       const Tensor& loss) {
  require_dtype(op, grad_output, "grad_output", self.dtype());
  require_rank(op, grad_output, "grad_output", 0, 1);
  require_numel(op, grad_output, "grad_output", loss.numel());
  return op.empty(self.sizes(), self.dtype());
}

Tensor multi_margin_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                                  const Tensor& target, SymFloat p, Unused margin,
                                  const Tensor& weight, int64_t reduction) {
  return margin_gradient(op, grad_output, self,
                         multi_margin_loss(op, self, target, p, margin, weight, reduction));
}

Tensor multilabel_margin_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                                       const Tensor& target, int64_t reduction,
                                       const Tensor& is_target) {
  require_sizes(op, is_target, "is_target", target.sizes());
  require_dtype(op, is_target, "is_target", self.dtype());
  return margin_gradient(op, grad_output, self,
                         multilabel_margin_loss(op, self, target, reduction));
}

/// The scores as a matrix with a row for each sample.
struct ScoreRows {
  explicit ScoreRows(In self)
      : samples(self->rank() == 2 ? self->size(0) : 1),
        classes(self->rank() == 0 ? 1 : self->size(-1)),
        scores(fn::reshape(self, {samples, classes})) {}

  /// `sums` has one for each sample, over its classes.
  Term loss(In sums, const Dims& sizes, int64_t reduction) const {
    const Term losses = fn::reshape(sums / classes, sizes);
    return reduced_loss(losses, reduction == kNoReduction || reduction == kMean ? reduction : kSum);
  }

  /// The gradient of each sample's sum, as a column.
  Term gradient(In g, int64_t reduction) const {
    return gradient_of_each(fn::reshape(g, {g->numel(), 1}), reduction, samples) / classes;
  }

  SymInt samples;
  SymInt classes;
  Term scores;
};

/// By how much each wrong class of a sample comes too near its one right class.
struct Shortfalls : ScoreRows {
  Shortfalls(In self, In target, In margin, In weight) : ScoreRows(self) {
    const Term right = fn::reshape(target, {samples, 1});
    is_right = right == fn::positions(classes);
    amounts = fn::zeroed(fn::relu(scores - fn::gather(scores, 1, right) + margin), is_right);
    if (weight.is_none()) return;
    weights = fn::gather(fn::expand(fn::reshape(weight, {classes}), {samples, classes}), 1, right);
  }

  Term is_right;
  Term amounts;
  Term weights;
};

Tensor multi_margin_by_steps(FormulaContext& c, In self, In target, In p, In margin, In weight,
                             int64_t reduction) {
  const Shortfalls rows(self, target, margin, weight);
  const Term sums = fn::sum(fn::weighted(fn::pow(rows.amounts, p), rows.weights), Ints{1});
  return rows.loss(sums, target->sizes(), reduction).tensor(c);
}

Tensor multi_margin_backward_by_steps(FormulaContext& c, In g, In self, In target, double p,
                                      In margin, In weight, int64_t reduction) {
  const Shortfalls rows(self, target, margin, weight);
  const Term slopes = p == 1 ? fn::cast(rows.amounts > 0, self->dtype()) : rows.amounts * 2;
  const Term all = fn::where(rows.is_right, -fn::sum(slopes, Ints{1}, true), slopes);
  return fn::reshape(fn::weighted(all, rows.weights) * rows.gradient(g, reduction), self->sizes())
      .tensor(c);
}

void multi_margin_vjp(VjpContext& c, In, In, In, In, In weight) {
  withhold(c, weight, "weight");
  give_by_backward(c, "aten.multi_margin_loss_backward");
}

/// The same for several right classes, which are listed up to the first negative number. Dimension
/// 1 of `amounts` goes through that list.
struct PairShortfalls : ScoreRows {
  PairShortfalls(In self, In target) : ScoreRows(self) {
    const Term listed = fn::reshape(target, {samples, classes});
    const Term is_past = fn::cumsum(listed < 0, 1) > 0;
    right = fn::zeroed(listed, is_past);
    const Term unlisted = fn::unsqueeze(is_past, 2);
    is_right = fn::any(fn::unsqueeze(right, 2) == fn::positions(classes) && !unlisted, Ints{1});
    const Term gaps = fn::unsqueeze(scores, 1) - fn::unsqueeze(fn::gather(scores, 1, right), 2);
    amounts = fn::zeroed(fn::relu(gaps + 1), unlisted || fn::unsqueeze(is_right, 1));
  }

  Term right;
  Term is_right;
  Term amounts;
};

Value multilabel_by_steps(FormulaContext& c, In self, In target, int64_t reduction) {
  const PairShortfalls rows(self, target);
  const Dims sizes = self->rank() == 2 ? Dims{rows.samples} : Dims{};
  const Term loss = rows.loss(fn::sum(rows.amounts, Ints{1, 2}), sizes, reduction);
  return fn::listed({loss, fn::reshape(fn::cast(rows.is_right, self->dtype()), target->sizes())})
      .value(c);
}

Tensor multilabel_backward_by_steps(FormulaContext& c, In g, In self, In target,
                                    int64_t reduction) {
  const PairShortfalls rows(self, target);
  const Term counts = fn::cast(rows.amounts > 0, self->dtype());
  const Term slopes =
      fn::scatter_add(fn::sum(counts, Ints{1}), 1, rows.right, -fn::sum(counts, Ints{2}));
  return fn::reshape(slopes * rows.gradient(g, reduction), self->sizes()).tensor(c);
}

Tensor multilabel_by_kernel(FormulaContext& c, In self, In target, In reduction) {
  return Term("aten.multilabel_margin_loss_forward", {self, target, reduction})[0].tensor(c);
}

void multilabel_vjp(VjpContext& c, In self, In target, In reduction) {
  give(c, self,
       {"aten.multilabel_margin_loss_backward",
        {cotangent(c), self, target, reduction, outcome(c, 1)}});
}

}  // namespace

void register_margin_losses(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0b1});
  family.def("multi_margin_loss", multi_margin_loss)
      .decomposition(multi_margin_by_steps)
      .vjp(multi_margin_vjp)
      .out_same_dtype();
  family.def("multi_margin_loss_backward", multi_margin_loss_backward)
      .decomposition(multi_margin_backward_by_steps);
  family.def("multilabel_margin_loss", multilabel_margin_loss)
      .decomposition(multilabel_by_kernel)
      .out_same_dtype();
  family.def("multilabel_margin_loss_forward", multilabel_margin_loss_forward)
      .decomposition(multilabel_by_steps)
      .vjp(multilabel_vjp);
  family.def("multilabel_margin_loss_backward", multilabel_margin_loss_backward)
      .decomposition(multilabel_backward_by_steps);
}

}  // namespace symshape::ops
