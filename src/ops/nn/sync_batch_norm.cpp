// The steps of a batch norm whose statistics several GPUs share.

#include <symshape/aten.hpp>

#include "ops/nn/batch_norm.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/nn/norm_parameters.hpp"
#include "ops/nn/normalisation.hpp"

namespace symshape::ops {
namespace {

Tensors two_for_each_channel(OpContext& op, const Tensor& input, DType dtype) {
  return {op.empty({input.size(1)}, dtype), op.empty({input.size(1)}, dtype)};
}

Tensors local_statistics(OpContext& op, const Tensor& input) {
  check_batch_norm(op, input, {{}, {}, {}, {}}, true);
  return two_for_each_channel(op, input, math_dtype(input.dtype()));
}

Tensors statistics_with_update(OpContext& op, const Tensor& input, const Tensor& running_mean,
                               const Tensor& running_var) {
  check_batch_norm(op, input, {{}, {}, running_mean, running_var}, true);
  require_filled(op, input, "input", 0);
  const DType dtype = parameter_dtype(op, input, {running_mean, running_var});
  return two_for_each_channel(op, input, saved_dtype(op, input, dtype));
}

/// `mean` and `invstd` have a row from each GPU.
Tensors gathered_statistics(OpContext& op, const Tensor& input, const Tensor& mean,
                            const Tensor& invstd, const Tensor& running_mean,
                            const Tensor& running_var) {
  require_floating(op, input, "input");
  require_floating(op, mean, "mean");
  require_rank(op, mean, "mean", 2);
  require_sizes(op, invstd, "invstd", mean.sizes());
  require_sizes(op, running_mean, "running_mean", {mean.size(1)});
  require_sizes(op, running_var, "running_var", {mean.size(1)});
  return two_for_each_channel(op, mean, math_dtype(mean.dtype()));
}

void require_statistics(OpContext& op, const Tensor& input, Operands channelwise) {
  require_floating(op, input, "input");
  require_rank(op, input, "input", 2, kAnyRank);
  for (const Tensor& values : channelwise) {
    require_numel(op, values, "each parameter and statistic", input.size(1));
  }
}

Tensor normalised_by(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                     const Tensor& mean, const Tensor& invstd) {
  require_statistics(op, input, {weight, bias, mean, invstd});
  return op.empty_strided(target_of(op).batch_norm_layout(op, input, {weight, bias, mean, invstd}),
                          input.dtype());
}

Tensors local_gradient_sums(OpContext& op, const Tensor& grad_out, const Tensor& input,
                            const Tensor& mean, const Tensor& invstd, const Tensor& weight,
                            bool for_input, bool for_weight, bool for_bias) {
  require_statistics(op, input, {weight, mean, invstd});
  require_sizes(op, grad_out, "grad_out", input.sizes());
  op.require(weight.defined() || (!for_weight && !for_bias),
             "the gradients of the parameters need weight");
  const auto sums = [&](bool wanted, const Tensor& like) {
    return wanted ? op.empty({input.size(1)}, like.dtype()) : Tensor();
  };
  return {sums(for_input, mean), sums(for_input, mean), sums(for_weight, weight),
          sums(for_bias, weight)};
}

Tensor gradient_from_sums(OpContext& op, const Tensor& grad_out, const Tensor& input,
                          const Tensor& mean, const Tensor& invstd, const Tensor& weight,
                          const Tensor& sum_dy, const Tensor& sum_dy_xmu) {
  require_statistics(op, input, {weight, mean, invstd, sum_dy, sum_dy_xmu});
  require_sizes(op, grad_out, "grad_out", input.sizes());
  return op.empty_strided(target_of(op).batch_norm_gradient_layout(op, grad_out, input),
                          input.dtype());
}

Tensors second_and_third(OpContext&, Unused, const Tensor& second, const Tensor& third) {
  return {second, third};
}

Tensors fourth_and_fifth(OpContext&, Unused, Unused, Unused, const Tensor& fourth,
                         const Tensor& fifth) {
  return {fourth, fifth};
}

/// The mean and the biased variance of each channel.
Tensors channel_moments(FormulaContext& c, const Tensor& input) {
  const Tensors found = aten::var_mean_correction(c, widened(c, input), all_but_channels(input), 0);
  return {found[1], found[0]};
}

Tensor inverse_root_of(FormulaContext& c, const Tensor& variance, Scalar eps) {
  return aten::rsqrt(c, aten::add_Scalar(c, variance, eps));
}

void move_towards(FormulaContext& c, const Tensor& running, const Tensor& value, Scalar momentum) {
  if (!running.defined()) return;
  const Tensor step = aten::mul_Scalar(c, aten::sub(c, value, running), momentum);
  aten::copy_(c, running, aten::add(c, running, step));
}

Tensors local_statistics_formula(FormulaContext& c, const Tensor& input, Scalar eps) {
  const Tensors found = channel_moments(c, input);
  return {found[0], inverse_root_of(c, found[1], eps)};
}

Tensors update_formula(FormulaContext& c, const Tensor& input, const Tensor& running_mean,
                       const Tensor& running_var, Scalar momentum) {
  const Tensors found = channel_moments(c, input);
  move_towards(c, running_mean, found[0], momentum);
  if (running_var.defined()) {
    const SymInt count = floordiv(input.numel(), input.size(1));
    move_towards(c, running_var, aten::div(c, aten::mul(c, found[1], count), count - 1), momentum);
  }
  const DType dtype = statistics_with_update(c, input, running_mean, running_var)[0].dtype();
  return {in_dtype(c, found[0], dtype), in_dtype(c, found[1], dtype)};
}

Tensors gathered_formula(FormulaContext& c, Unused, const Tensor& mean, const Tensor& invstd,
                         const Tensor& running_mean, const Tensor& running_var, Scalar momentum,
                         Scalar eps, const Value& counts) {
  const Tensor means = widened(c, mean);
  const Dims rows{mean.size(0), 1};
  const Tensor each = counts.is_tensor()
                          ? in_sizes(c, in_dtype(c, counts.as_tensor(), means.dtype()), rows)
                          : aten::new_full(c, means, rows, counts);
  const Tensor count = aten::sum(c, each);
  const auto averaged_over_rows = [&](const Tensor& values) {
    return aten::div(c, aten::sum_dim_IntList(c, aten::mul(c, values, each), {0}), count);
  };
  const Tensor shared = averaged_over_rows(means);
  const Tensor within =
      aten::sub_Scalar(c, aten::pow_Tensor_Scalar(c, widened(c, invstd), -2), eps);
  const Tensor between = aten::square(c, aten::sub(c, means, shared));
  const Tensor variance = averaged_over_rows(aten::add(c, within, between));
  move_towards(c, running_mean, shared, momentum);
  if (running_var.defined()) {
    const Tensor squares = aten::mul(c, variance, count);
    move_towards(c, running_var, aten::div(c, squares, aten::sub(c, count, 1)), momentum);
  }
  return {shared, inverse_root_of(c, variance, eps)};
}

Normalisation by_given_statistics(FormulaContext& c, const Tensor& input, const Tensor& mean,
                                  const Tensor& invstd, const Tensor& weight) {
  return widened(c, {input,
                     for_channels_of(c, input, mean),
                     for_channels_of(c, input, invstd),
                     for_channels_of(c, input, weight),
                     {}});
}

Tensor normalised_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, const Tensor& mean, const Tensor& invstd) {
  const Normalisation given = by_given_statistics(c, input, mean, invstd, weight);
  const Tensor standard = standardised(c, given);
  return in_dtype(c, affine(c, standard, given.weight, for_channels_of(c, input, bias)),
                  input.dtype());
}

Tensors gradient_sums_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                              const Tensor& mean, const Tensor& invstd, const Tensor& weight,
                              bool for_input, bool for_weight, bool for_bias) {
  const Tensor gradient = widened(c, grad_out);
  const Tensor centred = aten::sub(c, input, for_channels_of(c, input, widened(c, mean)));
  const Tensor plain = aten::sum_dim_IntList(c, gradient, all_but_channels(input));
  const Tensor weighted =
      aten::sum_dim_IntList(c, aten::mul(c, gradient, centred), all_but_channels(input));
  Tensors found(4);
  if (for_input) found[0] = in_dtype(c, plain, mean.dtype());
  if (for_input) found[1] = in_dtype(c, weighted, mean.dtype());
  if (for_weight) {
    const Tensor scaled = aten::mul(c, weighted, in_sizes(c, invstd, weighted.sizes()));
    found[2] = in_dtype(c, scaled, weight.dtype());
  }
  if (for_bias) found[3] = aten::_to_copy(c, plain, weight.dtype());
  return found;
}

Tensor gradient_from_sums_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                                  const Tensor& mean, const Tensor& invstd, const Tensor& weight,
                                  const Tensor& sum_dy, const Tensor& sum_dy_xmu,
                                  const Tensor& counts) {
  const Normalisation given = by_given_statistics(c, input, mean, invstd, weight);
  const Tensor count = aten::sum(c, counts);
  const auto average = [&](const Tensor& sum) {
    return for_channels_of(c, input, aten::div(c, sum, count));
  };
  const Tensor slope = aten::mul(c, average(sum_dy_xmu), given.inverse_root);
  const Tensor centred = aten::sub(c, grad_out, average(sum_dy));
  const Tensor rest = aten::sub(c, centred, aten::mul(c, standardised(c, given), slope));
  return in_dtype(c, times(c, aten::mul(c, rest, given.inverse_root), given.weight), input.dtype());
}

}  // namespace

void register_sync_batch_norm(Registry& registry) {
  Family family(registry, "aten");
  family.def("batch_norm_stats", local_statistics).decomposition(local_statistics_formula);
  family.def("batch_norm_update_stats", statistics_with_update)
      .decomposition(update_formula)
      .updates(second_and_third);
  for (const char* name : {"batch_norm_gather_stats", "batch_norm_gather_stats_with_counts"}) {
    family.def(name, gathered_statistics).decomposition(gathered_formula).updates(fourth_and_fifth);
  }
  family.def("batch_norm_elemt", normalised_by).decomposition(normalised_formula);
  family.def("batch_norm_backward_reduce", local_gradient_sums)
      .decomposition(gradient_sums_formula);
  family.def("batch_norm_backward_elemt", gradient_from_sums)
      .decomposition(gradient_from_sums_formula);
}

}  // namespace symshape::ops
