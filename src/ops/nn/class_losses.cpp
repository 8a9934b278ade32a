// Losses over the classes or the features of each sample, and their gradients.

#include "ops/layout_reliance.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/loss.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

Tensor new_loss(OpContext& op, const Dims& sizes, DType dtype, int64_t reduction) {
  return op.empty(reduction == kNoReduction ? sizes : Dims(), dtype);
}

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
  if (kMost == 2) return op.empty(self.sizes(), self.dtype());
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

Tensor cosine_embedding_loss(OpContext& op, const Tensor& input1, const Tensor& input2,
                             const Tensor& target, Unused, int64_t reduction) {
  require_rank(op, target, "target", 0, 1);
  for (const Tensor* input : {&input1, &input2}) {
    require_rank(op, *input, "each input", target.rank() + 1);
    require_floating(op, *input, "each input");
  }
  const Dims samples = drop_last(broadcast_sizes(op, {input1, input2}), 1);
  const Dims sizes = broadcast_sizes(op, samples, target.sizes());
  return op.empty(reduces(reduction) ? Dims() : sizes, result_type({input1, input2}));
}

Tensor triplet_margin_loss(OpContext& op, const Tensor& anchor, const Tensor& positive,
                           const Tensor& negative, Unused, Unused, Unused, bool swap,
                           int64_t reduction) {
  for (const Tensor* input : {&anchor, &positive, &negative}) {
    require_rank(op, *input, "each input", anchor.rank());
    require_floating(op, *input, "each input");
  }
  const auto distances = [&](const Tensor& a, const Tensor& b) {
    return drop_last(broadcast_sizes(op, {a, b}), a.rank() > 0 ? 1 : 0);
  };
  if (swap) distances(positive, negative);
  const Dims samples =
      broadcast_sizes(op, distances(anchor, positive), distances(anchor, negative));
  return op.empty(reduces(reduction) ? Dims() : samples, result_type({anchor, positive, negative}));
}

/// Checks the lengths of `count` sequences, and gives those that are not data.
Dims sequence_lengths(OpContext& op, const Value& lengths, std::string_view name, SymInt count) {
  Dims known;
  if (lengths.is_tensor()) {
    require_domain(op, lengths.as_tensor().dtype(), Domain::integer, name);
    require_numel(op, lengths.as_tensor(), name, count);
    return known;
  }
  for (const Value& length : lengths.as_list()) known.push_back(length.as_int());
  op.require(count == known.ssize(), "{} must have {} items, but is {}", name, count, known);
  require_at_least(op, known, name, 0);
  return known;
}

Tensor ctc_loss(OpContext& op, const Tensor& log_probs, const Tensor& targets,
                const Value& input_lengths, const Value& target_lengths, SymInt blank,
                int64_t reduction) {
  require_rank(op, log_probs, "log_probs", 2, 3);
  require_floating(op, log_probs, "log_probs");
  require_filled(op, log_probs, "log_probs", 0);
  require_rank(op, targets, "targets", 1, 2);
  op.require(blank >= 0 && blank < log_probs.size(-1), "blank {} is no class of {}", blank,
             log_probs);
  const SymInt batch = log_probs.rank() == 3 ? log_probs.size(1) : 1;
  for (const SymInt length : sequence_lengths(op, input_lengths, "input_lengths", batch)) {
    op.require(length <= log_probs.size(0), "{} has no input of length {}", log_probs, length);
  }
  SymInt total = 0;
  for (const SymInt length : sequence_lengths(op, target_lengths, "target_lengths", batch)) {
    op.require(length <= targets.size(-1), "{} has no target of length {}", targets, length);
    total += length;
  }
  if (targets.rank() == 2 || target_lengths.is_list()) {
    const SymInt expected = targets.rank() == 2 ? batch : total;
    op.require(targets.size(0) == expected, "size 0 of targets {} must be {}", targets, expected);
  }
  const bool is_single = reduces(reduction) || log_probs.rank() == 2;
  return op.empty(is_single ? Dims() : Dims{batch}, log_probs.dtype());
}

}  // namespace

void register_class_losses(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0b1, .autocast = Autocast::float32});
  const std::string labelled =
      "(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, "
      "SymInt ignore_index=-100";
  family.def("nll_loss" + labelled + ") -> Tensor", nll_loss<1, 2>).out_same_dtype();
  family.def("nll_loss2d" + labelled + ") -> Tensor", nll_loss<4, 4>).out_same_dtype();
  family.def("nll_loss_nd" + labelled + ") -> Tensor", nll_loss_nd);
  family
      .def("cross_entropy_loss" + labelled + ", float label_smoothing=0.0) -> Tensor",
           cross_entropy_loss)
      .saves(Saves::other_inputs);
  family.def("multi_margin_loss", multi_margin_loss).out_same_dtype();
  family.def("multilabel_margin_loss", multilabel_margin_loss).out_same_dtype();
  family.def("multilabel_margin_loss_forward", multilabel_margin_loss_forward)
      .saved_results(kLaterResults);
  family.def("cosine_embedding_loss", cosine_embedding_loss);
  family.def("triplet_margin_loss", triplet_margin_loss);
  const std::string aligned = ", int blank=0, int reduction=1, bool zero_infinity=False) -> Tensor";
  family
      .def(
          "ctc_loss.IntList(Tensor log_probs, Tensor targets, int[] input_lengths, "
          "int[] target_lengths" +
              aligned,
          ctc_loss)
      .saves(Saves::inputs_and_outputs);
  family
      .def(
          "ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor input_lengths, "
          "Tensor target_lengths" +
              aligned,
          ctc_loss)
      .saves(Saves::inputs_and_outputs);

  Family kernels(registry, "aten", {.differentiable = 0b1, .saved_results = kLaterResults});
  const std::string operands =
      "Tensor self, Tensor target, Tensor? weight, int reduction, SymInt ignore_index";
  const std::string forward = "_forward(" + operands + ") -> (Tensor output, Tensor total_weight)";
  const std::string backward =
      "_backward(Tensor grad_output, " + operands + ", Tensor total_weight) -> Tensor";
  kernels.def("nll_loss" + forward, nll_loss_forward<1, 2>).out_same_dtype();
  kernels.def("nll_loss2d" + forward, nll_loss_forward<4, 4>).out_same_dtype();
  kernels.def("nll_loss" + backward, nll_loss_backward<1, 2>).out_same_dtype();
  kernels.def("nll_loss2d" + backward, nll_loss_backward<4, 4>);
}

}  // namespace symshape::ops
