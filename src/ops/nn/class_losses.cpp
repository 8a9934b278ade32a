// The negative log-likelihood of classes, cross-entropy, and their gradients.

#include "ops/layout_reliance.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/loss.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// Classes lie along dimension 1, or along the only one.
int64_t class_axis(const Tensor& scores) { return scores.rank() == 1 ? 0 : 1; }

Dims sample_sizes(const Tensor& scores) {
  Dims sizes = scores.sizes();
  sizes.erase_at(class_axis(scores));
  return sizes;
}

/// Checks a `target` that holds a class for each sample, and gives the sizes of the samples.
Dims labelled_samples(OpContext& op, const Tensor& self, const Tensor& target,
                      const Tensor& weight) {
  require_floating(op, self, "self");
  require_rank(op, self, "self", 1, kAnyRank);
  op.require(target.dtype() == DType::int64 || (target.dtype() == DType::uint8 && self.rank() <= 2),
             "target must have dtype int64, but is {}", target);
  const Dims samples = sample_sizes(self);
  require_sizes(op, target, "target", self.rank() == 1 && target.rank() == 1 ? Dims{1} : samples);
  const SymInt classes = self.size(class_axis(self));
  op.require(classes > 0 || is_empty(samples), "self {} has no class for target to name", self);
  if (self.rank() <= 2) require_rank(op, weight, "weight", 1);
  require_numel(op, weight, "weight", classes);
  require_dtype(op, weight, "weight", self.dtype());
  return samples;
}

Tensor nll_loss_nd(OpContext& op, const Tensor& self, const Tensor& target, const Tensor& weight,
                   int64_t reduction) {
  return new_loss(op, labelled_samples(op, self, target, weight), self.dtype(), reduction);
}

template <int64_t kLeast, int64_t kMost>
Tensor nll_loss(OpContext& op, const Tensor& self, const Tensor& target, const Tensor& weight,
                int64_t reduction) {
  require_rank(op, self, "self", kLeast, kMost);
  return nll_loss_nd(op, self, target, weight, reduction);
}

template <int64_t kLeast, int64_t kMost>
Tensors nll_loss_forward(OpContext& op, const Tensor& self, const Tensor& target,
                         const Tensor& weight, int64_t reduction) {
  return {nll_loss<kLeast, kMost>(op, self, target, weight, reduction), op.empty({}, self.dtype())};
}

template <int64_t kLeast, int64_t kMost>
Tensor nll_loss_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                         const Tensor& target, const Tensor& weight, int64_t reduction, Unused,
                         const Tensor& total_weight) {
  const Tensor loss = nll_loss<kLeast, kMost>(op, self, target, weight, reduction);
  if (loss.rank() > 0) {
    require_sizes(op, grad_output, "grad_output", loss.sizes());
  } else {
    require_rank(op, grad_output, "grad_output", 0, 1);
    require_numel(op, grad_output, "grad_output", 1);
  }
  require_dtype(op, grad_output, "grad_output", self.dtype());
  require_numel(op, total_weight, "total_weight", 1);
  require_dtype(op, total_weight, "total_weight", self.dtype());
  if (kMost == 2 || given_out(op).defined()) return op.empty(self.sizes(), self.dtype());
  Tensor gradient = new_like(op, self);
  detail::require_of_layouts(op, is_contiguous(gradient.layout()),
                             "self must be laid out in the order of its dimensions");
  return gradient;
}

Tensor cross_entropy_loss(OpContext& op, const Tensor& self, const Tensor& target,
                          const Tensor& weight, int64_t reduction, SymInt ignore_index,
                          double label_smoothing) {
  op.require(label_smoothing <= 1, "label_smoothing must be at most 1, but is {}", label_smoothing);
  const bool has_probabilities = op.guard(equal(self.sizes(), target.sizes()));
  if (has_probabilities || label_smoothing > 0) {
    require_known_reduction(op, reduction);
    require_rank(op, weight, "weight", 1);
    if (!has_probabilities) require_rank(op, target, "target", self.rank() - 1);
  }
  if (!has_probabilities) return nll_loss_nd(op, self, target, weight, reduction);
  require_floating(op, self, "self");
  require_floating(op, target, "a target of the sizes of self");
  require_rank(op, self, "self", 1, kAnyRank);
  op.require(ignore_index < 0, "a target of probabilities takes no ignore_index");
  require_sizes(op, weight, "weight", {self.size(class_axis(self))});
  return new_loss(op, sample_sizes(self), result_type({self, target, weight}), reduction);
}

/// The class of each sample, along a class dimension of size 1.
class Labels {
 public:
  Labels(const Tensor& scores, In target, In ignore_index)
      : scores_(scores), axis_(class_axis(scores)), sizes_(scores.sizes()) {
    sizes_[axis_] = 1;
    const Term given = along_classes(fn::cast(target, DType::int64));
    ignored_ = given == ignore_index;
    classes_ = fn::zeroed(given, ignored_);
  }

  /// A value for each sample, or one for all, such that it broadcasts against the scores.
  Term along_classes(In of_samples) const { return fn::reshape(of_samples, sizes_); }
  Term counted(In values) const { return fn::zeroed(values, ignored_); }
  Term picked(In scores) const { return fn::gather(scores, axis_, classes_); }
  Term placed(In values) const {
    return fn::scatter_add(fn::filled(scores_.sizes(), 0, scores_.dtype()), axis_, classes_,
                           values);
  }
  /// The weight of each sample.
  Term weights(In weight) const {
    if (weight.is_none()) return fn::cast(!ignored_, scores_.dtype());
    return counted(picked(fn::expand(by_class(scores_, weight), scores_.sizes())));
  }

  /// An optional value for each class, such that it broadcasts against `scores`.
  static Term by_class(const Tensor& scores, In weight) {
    Dims sizes(scores.rank() - class_axis(scores), 1);
    sizes[0] = scores.size(class_axis(scores));
    return weight.is_none() ? weight : fn::reshape(weight, sizes);
  }

 private:
  const Tensor& scores_;
  int64_t axis_;
  Dims sizes_;
  Term ignored_;
  Term classes_;
};

Term total_of(In values) { return reduced_loss(values, kSum); }

/// `losses` has one item for each sample of `scores`. A mean divides by `total_weight`.
Term weighted_reduction(const Tensor& scores, In losses, In total_weight, int64_t reduction) {
  if (reduction == kNoReduction) return fn::reshape(losses, sample_sizes(scores));
  return reduction == kMean ? total_of(losses) / total_weight : total_of(losses);
}

Value nll_loss_by_gathering(FormulaContext& c, In self, In target, In weight, int64_t reduction,
                            In ignore_index) {
  const Labels labels(self.operand(), target, ignore_index);
  const Term weights = labels.weights(weight);
  const Term losses = labels.counted(-labels.picked(self) * weights);
  const bool is_weighed = reduction != kNoReduction || self->rank() == 1;
  const Term total = is_weighed ? total_of(weights) : fn::filled({}, 0, self->dtype());
  return fn::listed({weighted_reduction(self.operand(), losses, total, reduction), total}).value(c);
}

Tensor nll_backward_by_scattering(FormulaContext& c, In g, In self, In target, In weight,
                                  int64_t reduction, In ignore_index, In total_weight) {
  const Labels labels(self.operand(), target, ignore_index);
  Term each = reduction == kNoReduction ? labels.along_classes(g) : fn::reshape(g, {});
  if (reduction == kMean) each = each / fn::reshape(total_weight, {});
  return labels.placed(labels.counted(-each * labels.weights(weight))).tensor(c);
}

void nll_loss_vjp(VjpContext& c, In self, In target, In weight, In reduction, In ignore_index) {
  withhold(c, weight, "weight");
  const bool of_images = self->rank() == 4;
  // Only the sizes of the scores count, but for images they must be contiguous.
  const Term scores = of_images ? Term("aten.empty.memory_format",
                                       {self->sizes(), self->dtype(), Value(), c.device()})
                                : self;
  give(c, self,
       {of_images ? "aten.nll_loss2d_backward" : "aten.nll_loss_backward",
        {cotangent(c), scores, target, weight, reduction, ignore_index, outcome(c, 1)}});
}

/// Samples in any number of dimensions are taken as an image.
Tensor nll_loss_by_kernel(FormulaContext& c, In self, In target, In weight, int64_t reduction,
                          In ignore_index) {
  const auto call = [&](const char* kernel, In scores, In classes) {
    return Term(kernel, {scores, classes, weight, reduction, ignore_index})[0];
  };
  if (self->rank() <= 2) return call("aten.nll_loss_forward", self, target).tensor(c);
  if (self->rank() == 4) return call("aten.nll_loss2d_forward", self, target).tensor(c);
  const SymInt width = product(self->sizes().slice(2, self->rank()));
  const Term loss =
      call("aten.nll_loss2d_forward", fn::reshape(self, {self->size(0), self->size(1), 1, width}),
           fn::reshape(target, {self->size(0), 1, width}));
  return (reduction == kNoReduction ? fn::reshape(loss, target->sizes()) : loss).tensor(c);
}

Tensor cross_entropy_by_steps(FormulaContext& c, In self, In target, In weight, int64_t reduction,
                              In ignore_index, double smoothing) {
  const Ints axis{class_axis(self.operand())};
  const SymInt classes = self->size(axis[0]);
  const Term logarithms("aten.log_softmax.int", {self, axis[0]});
  const Term stressed = fn::weighted(logarithms, Labels::by_class(self.operand(), weight));
  if (c.guard(equal(self->sizes(), target->sizes()))) {
    const Term evenly = fn::cast(smoothing, target->dtype()) / classes;
    const Term shares = smoothing > 0 ? target * (1 - smoothing) + evenly : target;
    return reduced_loss(-fn::sum(stressed * shares, axis), reduction).tensor(c);
  }
  const Term loss("aten.nll_loss_nd", {logarithms, target, weight, reduction, ignore_index});
  if (smoothing <= 0) return loss.tensor(c);
  const Labels labels(self.operand(), target, ignore_index);
  const Term spread =
      weighted_reduction(self.operand(), labels.counted(fn::sum(stressed, axis, true)),
                         total_of(labels.weights(weight)), reduction);
  return (loss * (1 - smoothing) - spread * smoothing / classes).tensor(c);
}

}  // namespace

void register_class_losses(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0b1});
  family.def("nll_loss", nll_loss<1, 2>).decomposition(nll_loss_by_kernel).out_same_dtype();
  family.def("nll_loss2d", nll_loss<4, 4>).decomposition(nll_loss_by_kernel).out_same_dtype();
  family.def("nll_loss_nd", nll_loss_nd).decomposition(nll_loss_by_kernel);
  family.def("cross_entropy_loss", cross_entropy_loss).decomposition(cross_entropy_by_steps);
  const auto forward = [&](const char* name, auto rule) {
    family.def(name, rule).decomposition(nll_loss_by_gathering).vjp(nll_loss_vjp).out_same_dtype();
  };
  forward("nll_loss_forward", nll_loss_forward<1, 2>);
  forward("nll_loss2d_forward", nll_loss_forward<4, 4>);
  const auto backward = [&](const char* name, auto rule) {
    return family.def(name, rule).shape_only("self").decomposition(nll_backward_by_scattering);
  };
  backward("nll_loss_backward", nll_loss_backward<1, 2>).out_same_dtype();
  backward("nll_loss2d_backward", nll_loss_backward<4, 4>);
}

}  // namespace symshape::ops
