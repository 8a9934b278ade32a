// The loss of connectionist temporal classification. Its lengths are lists or tensors.

#include <cmath>

#include "ops/batching.hpp"
#include "ops/nn/loss.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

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

struct CtcCounts {
  SymInt sequences;
  /// Of those target lengths that are not data.
  SymInt longest_target = 0;
};

CtcCounts check_ctc(OpContext& op, const Tensor& log_probs, const Tensor& targets,
                    const Value& input_lengths, const Value& target_lengths, SymInt blank) {
  require_rank(op, log_probs, "log_probs", 2, 3);
  require_floating(op, log_probs, "log_probs");
  require_filled(op, log_probs, "log_probs", 0);
  require_rank(op, targets, "targets", 1, 2);
  op.require(blank >= 0 && blank < log_probs.size(-1), "blank {} is no class of {}", blank,
             log_probs);
  CtcCounts counts{log_probs.rank() == 3 ? log_probs.size(1) : 1};
  for (const SymInt length :
       sequence_lengths(op, input_lengths, "input_lengths", counts.sequences)) {
    op.require(length <= log_probs.size(0), "{} has no input of length {}", log_probs, length);
  }
  SymInt total = 0;
  for (const SymInt length :
       sequence_lengths(op, target_lengths, "target_lengths", counts.sequences)) {
    op.require(length <= targets.size(-1), "{} has no target of length {}", targets, length);
    total += length;
    counts.longest_target = max(counts.longest_target, length);
  }
  if (targets.rank() == 2 || target_lengths.is_list()) {
    const SymInt expected = targets.rank() == 2 ? counts.sequences : total;
    op.require(targets.size(0) == expected, "size 0 of targets {} must be {}", targets, expected);
  }
  return counts;
}

Tensor ctc_loss(OpContext& op, const Tensor& log_probs, const Tensor& targets,
                const Value& input_lengths, const Value& target_lengths, SymInt blank,
                int64_t reduction) {
  const SymInt count =
      check_ctc(op, log_probs, targets, input_lengths, target_lengths, blank).sequences;
  const bool is_single = reduces(reduction) || log_probs.rank() == 2;
  return op.empty(is_single ? Dims() : Dims{count}, log_probs.dtype());
}

/// Its second result has a state for each label of the longest target, and for the blanks around.
Tensors ctc_kernel(OpContext& op, const Tensor& log_probs, const Tensor& targets,
                   const Value& input_lengths, const Value& target_lengths, SymInt blank) {
  require_rank(op, log_probs, "log_probs", 3);
  require_index_dtype(op, targets, "targets");
  const CtcCounts counts = check_ctc(op, log_probs, targets, input_lengths, target_lengths, blank);
  const SymInt states = target_lengths.is_list() ? 2 * counts.longest_target + 1
                                                 : op.unbacked_size(1, 2 * targets.size(-1) + 1);
  return {op.empty({counts.sequences}, log_probs.dtype()),
          op.empty({counts.sequences, log_probs.size(0), states}, log_probs.dtype())};
}

Value ctc_deciders(OpContext&, Unused, Unused, Unused, const Value& target_lengths) {
  return target_lengths;
}

Tensor ctc_backward(OpContext& op, const Tensor& grad, const Tensor& log_probs,
                    const Tensor& targets, const Value& input_lengths, const Value& target_lengths,
                    const Tensor& losses, const Tensor& log_alpha, SymInt blank) {
  require_rank(op, log_probs, "log_probs", 3);
  require_index_dtype(op, targets, "targets");
  const SymInt count =
      check_ctc(op, log_probs, targets, input_lengths, target_lengths, blank).sequences;
  require_sizes(op, grad, "grad", {count});
  require_sizes(op, losses, "neg_log_likelihood", {count});
  require_rank(op, log_alpha, "log_alpha", 3);
  require_sizes(op, log_alpha, "log_alpha", {count, log_probs.size(0), log_alpha.size(2)});
  for (const Tensor* operand : {&grad, &losses, &log_alpha}) {
    require_dtype(op, *operand, "each floating operand", log_probs.dtype());
  }
  return op.empty(log_probs.sizes(), log_probs.dtype());
}

/// cuDNN returns the gradient along with the losses.
Tensors cudnn_ctc(OpContext& op, const Tensor& log_probs, const Tensor& targets,
                  const Value& input_lengths, const Value& target_lengths, SymInt blank) {
  require_rank(op, log_probs, "log_probs", 3);
  require_dtype(op, log_probs, "log_probs", DType::float32);
  require_rank(op, targets, "targets", 1);
  require_dtype(op, targets, "targets", DType::int32);
  op.require(blank == 0, "blank must be 0, but is {}", blank);
  const SymInt count =
      check_ctc(op, log_probs, targets, input_lengths, target_lengths, blank).sequences;
  Layout gradient = dense_layout(log_probs.sizes());
  gradient.promised = false;
  return {op.empty({count}, DType::float32), op.empty_strided(gradient, DType::float32)};
}

Term lengths_as_tensor(const Value& lengths, DType dtype) {
  if (lengths.is_tensor()) return fn::reshape(lengths, {lengths.as_tensor().numel()});
  std::vector<Term> items;
  for (const Value& length : lengths.as_list()) items.push_back(fn::filled({1}, length, dtype));
  return fn::cat(fn::listed(std::move(items)));
}

Tensor ctc_by_kernel(FormulaContext& c, In log_probs, In targets, const Value& input_lengths,
                     const Value& target_lengths, In blank, int64_t reduction, bool zero_infinity) {
  const bool is_single = log_probs->rank() == 2;
  const Term labels = targets->dtype() == DType::int32 ? targets : fn::cast(targets, DType::int64);
  Term losses = Term(input_lengths.is_list() ? "aten._ctc_loss" : "aten._ctc_loss.Tensor",
                     {is_single ? fn::unsqueeze(log_probs, 1) : log_probs, labels, input_lengths,
                      target_lengths, blank, zero_infinity})[0];
  if (zero_infinity) losses = fn::zeroed(losses, losses == HUGE_VAL);
  if (reduction == kMean) {
    losses = losses / fn::clamp_min(lengths_as_tensor(target_lengths, DType::int64), 1);
  }
  return reduced_loss(is_single ? fn::reshape(losses, {}) : losses, reduction).tensor(c);
}

Term ctc_gradient(const FormulaContext& c, In g, In losses, In log_alpha) {
  const Arguments given = c.arguments();
  return {given[2].is_list() ? "aten._ctc_loss_backward" : "aten._ctc_loss_backward.Tensor",
          {g, given[0], given[1], given[2], given[3], losses, log_alpha, given[4], given[5]}};
}

void ctc_vjp(VjpContext& c, In log_probs) {
  give(c, log_probs, ctc_gradient(c, cotangent(c), outcome(c), outcome(c, 1)));
}

/// The backward operator adds the probabilities to the true gradient, since a softmax before the
/// loss cancels them.
Tensor ctc_jvp(JvpContext& c, In log_probs, Unused, const Value& input_lengths) {
  const Term losses = c.result();
  const Term ones = fn::filled(losses->sizes(), 1, losses->dtype());
  const Term slopes = ctc_gradient(c, ones, losses, c.result(1)) - fn::exp(log_probs);
  const Term lengths("aten._to_copy", {lengths_as_tensor(input_lengths, DType::int64), Value(),
                                       Value(), c.device()});
  const Term is_idle = fn::positions(log_probs->size(0), 0, 2) >= lengths || losses == HUGE_VAL;
  const Term changes =
      fn::zeroed(slopes, fn::unsqueeze(is_idle, 2)) * c.tangent(log_probs.operand());
  return fn::sum(changes, Ints{0, 2}).tensor(c);
}

void ctc_backward_vjp(VjpContext& c, In g, In log_probs, In, In, In, In losses) {
  withhold(c, log_probs, "log_probs");
  withhold(c, losses, "neg_log_likelihood");
  give(c, g, fn::sum(cotangent(c) * again(c, fn::filled(g->sizes(), 1, g->dtype())), Ints{0, 2}));
}

void cudnn_ctc_vjp(VjpContext& c, In log_probs, In, In, In, In, In, bool zero_infinity) {
  const Term gradient = outcome(c, 1) * fn::unsqueeze(cotangent(c), 1);
  give(c, log_probs,
       zero_infinity ? fn::zeroed(gradient, fn::unsqueeze(outcome(c), 1) == 0) : gradient);
}

/// Calls `overload`, whose lengths are tensors, on the sequences of all examples together.
/// Argument `first` is the `log_probs`, which has its sequences along dimension 1.
Value call_on_all_sequences(BatchContext& batch, const char* overload, std::size_t first) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  const SymInt count = arguments[first].as_tensor().size(1);
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    Value& argument = arguments[n];
    if (argument.is_list()) {
      const Term each =
          fn::expand(lengths_as_tensor(argument, DType::int32), {batch.batch_size(), count});
      argument = fn::reshape(each, {batch.batch_size() * count}).value(batch);
    } else if (argument.is_tensor() && (n == first + 2 || n == first + 3)) {
      argument = fn::reshape(stacked(batch, argument.as_tensor()), {batch.batch_size() * count})
                     .value(batch);
    } else if (argument.is_tensor()) {
      argument = folded(batch, argument.as_tensor(), n == first ? 1 : 0);
    }
  }
  return call_in_order(batch, overload, arguments);
}

Value batch_ctc(BatchContext& batch, const Tensor& log_probs, Unused, Unused,
                const Value& lengths) {
  const Term results = call_on_all_sequences(batch, "aten._ctc_loss.Tensor", 0);
  Dims sizes{batch.batch_size(), log_probs.size(1)};
  const Term losses = fn::reshape(results[0], sizes);
  sizes.append({log_probs.size(0), results[1].tensor(batch).size(2)});
  if (lengths.is_list()) batch.env().check(sizes.back() == batch.example_result(1).size(2));
  return fn::listed({losses, fn::reshape(results[1], sizes)}).value(batch);
}

Tensor batch_ctc_backward(BatchContext& batch) {
  return unfolded(batch,
                  call_on_all_sequences(batch, "aten._ctc_loss_backward.Tensor", 1).as_tensor(), 1);
}

Tensors batch_cudnn_ctc(BatchContext& batch) {
  const Value results = call_on_all_sequences(batch, "aten._cudnn_ctc_loss.Tensor", 0);
  return {unfolded(batch, results.as_list()[0].as_tensor()),
          unfolded(batch, results.as_list()[1].as_tensor(), 1, 1)};
}

}  // namespace

void register_ctc_losses(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0b1});
  family.def("ctc_loss.IntList", ctc_loss).decomposition(ctc_by_kernel);
  family.def("ctc_loss.Tensor", ctc_loss).decomposition(ctc_by_kernel);
  family.def("_ctc_loss", ctc_kernel).batch(batch_ctc).vjp(ctc_vjp).jvp(ctc_jvp);
  family.def("_ctc_loss.Tensor", ctc_kernel)
      .batch(batch_ctc)
      .vjp(ctc_vjp)
      .jvp(ctc_jvp)
      .data_dependent(ctc_deciders);
  for (const char* name : {"_ctc_loss_backward", "_ctc_loss_backward.Tensor"}) {
    family.def(name, ctc_backward).batch(batch_ctc_backward).vjp(ctc_backward_vjp);
  }
  for (const char* name : {"_cudnn_ctc_loss", "_cudnn_ctc_loss.Tensor"}) {
    family.def(name, cudnn_ctc).batch(batch_cudnn_ctc).vjp(cudnn_ctc_vjp);
  }
}

}  // namespace symshape::ops
