// Normalisations that keep running statistics of each channel: batch norm and instance norm.

#include "ops/nn/batch_norm.hpp"

#include <symshape/aten.hpp>
#include <utility>

#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/nn/norm_parameters.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor normalised(OpContext& op, const Tensor& input, const Channelwise& given) {
  return op.empty_strided(target_of(op).batch_norm_layout(op, input, given), input.dtype());
}

/// An empty input is only scaled by the first weight and shifted by the first bias.
void require_first_values(OpContext& op, const Channelwise& given, SymBool is_used) {
  for (const Tensor* values : {&given.weight, &given.bias}) {
    if (!values->defined()) continue;
    op.require(!is_used || (values->rank() > 0 ? values->size(0) > 0 : false),
               "weight and bias must have a first value, but one is {}", *values);
  }
}

Tensor batch_norm_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                          bool training, Scalar momentum, Scalar eps) {
  if (!is_special_case(c, detail::may_be_empty(c, input.sizes()))) {
    return aten::native_batch_norm(c, input, weight, bias, running_mean, running_var, training,
                                   momentum, eps)[0];
  }
  Tensor result = aten::clone(c, input);
  if (weight.defined()) result = aten::mul(c, result, aten::select_int(c, weight, 0, 0));
  if (bias.defined()) result = aten::add(c, result, aten::select_int(c, bias, 0, 0));
  return result;
}

Tensors batch_norm_no_stats(OpContext& op, const Tensor& input, const Tensor& weight,
                            const Tensor& bias, bool training) {
  return native_batch_norm(op, input, weight, bias, {}, {}, training);
}

Tensors batch_norm_no_training(OpContext& op, const Tensor& input, const Tensor& weight,
                               const Tensor& bias, const Tensor& running_mean,
                               const Tensor& running_var) {
  return native_batch_norm(op, input, weight, bias, running_mean, running_var, false);
}

/// Runs on copies of the running statistics, and returns those too.
Tensors batch_norm_functional(OpContext& op, const Tensor& input, const Tensor& weight,
                              const Tensor& bias, const Tensor& running_mean,
                              const Tensor& running_var, bool training) {
  const Tensors copies{new_like(op, running_mean), new_like(op, running_var)};
  Tensors results = native_batch_norm(op, input, weight, bias, copies[0], copies[1], training);
  results.insert(results.end(), copies.begin(), copies.end());
  return results;
}

Tensors no_stats_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                         const Tensor& bias, bool training, Scalar momentum, Scalar eps) {
  return aten::native_batch_norm(c, input, weight, bias, {}, {}, training, momentum, eps);
}

Tensors no_training_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                            const Tensor& bias, const Tensor& running_mean,
                            const Tensor& running_var, Scalar momentum, Scalar eps) {
  return aten::native_batch_norm(c, input, weight, bias, running_mean, running_var, false, momentum,
                                 eps);
}

/// These also return a workspace, as the fourth result, and if `kFunctional` the new statistics.
template <bool kTraining, bool kFunctional = false>
Tensors with_workspace(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                       const Tensor& running_mean, const Tensor& running_var) {
  const auto rule = kFunctional ? batch_norm_functional : native_batch_norm;
  Tensors results = rule(op, input, weight, bias, running_mean, running_var, kTraining);
  const bool may_be_used =
      kTraining && target_of(op).may_call_library(input, {weight, bias, running_mean, running_var});
  results.insert(results.begin() + 3, new_workspace(op, may_be_used));
  return results;
}

template <bool kTraining, bool kFunctional = false>
Tensors without_workspace(FormulaContext& c, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                          Scalar momentum, Scalar eps) {
  const auto call =
      kFunctional ? aten::_native_batch_norm_legit_functional : aten::native_batch_norm;
  Tensors results =
      call(c, input, weight, bias, running_mean, running_var, kTraining, momentum, eps);
  results.insert(results.begin() + 3,
                 aten::empty_memory_format(c, {0}, DType::uint8, {}, c.device()));
  return results;
}

Tensors legit_into(FormulaContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                   const Tensor& running_mean, const Tensor& running_var, bool training,
                   Scalar momentum, Scalar eps, const Tensor& out, const Tensor& save_mean,
                   const Tensor& save_invstd) {
  return written_to(c,
                    aten::native_batch_norm(c, input, weight, bias, running_mean, running_var,
                                            training, momentum, eps),
                    {out, save_mean, save_invstd});
}

Tensors update_into(FormulaContext& c, const Tensor& input, const Tensor& weight,
                    const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                    Scalar momentum, Scalar eps, const Tensor& out, const Tensor& save_mean,
                    const Tensor& save_invstd, const Tensor& reserve) {
  if (c.device().type != DeviceType::cpu) c.unsupported("a library sizes the workspace");
  Tensors results = legit_into(c, input, weight, bias, running_mean, running_var, true, momentum,
                               eps, out, save_mean, save_invstd);
  results.push_back(reserve);
  return results;
}

Tensor instance_norm(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                     const Tensor& running_mean, const Tensor& running_var, bool use_input_stats) {
  // A running mean of another dtype than the weight, or else the input, has both statistics cast.
  const DType dtype = (weight.defined() ? weight : input).dtype();
  const bool casts =
      running_mean.defined() && running_var.defined() && running_mean.dtype() != dtype;
  const Tensor mean = casts ? to_dtype(op, running_mean, dtype) : running_mean;
  const Tensor var = casts ? to_dtype(op, running_var, dtype) : running_var;
  const Channelwise given{weight, bias, mean, var};
  op.require(use_input_stats || (running_mean.defined() && running_var.defined()),
             "without use_input_stats, running_mean and running_var must be given");
  // The running statistics are copied back even if the input is empty.
  const bool keeps_statistics = running_mean.defined() || running_var.defined();
  check_batch_norm(op, input, given, use_input_stats, !keeps_statistics && is_empty(input.sizes()));
  for (const Tensor* values : {&weight, &bias}) {
    if (!values->defined()) continue;
    require_rank(op, *values, "each of weight and bias", 0, 1);
    op.require(input.size(0) > 0 && values->numel() > 0,
               "input {} must have samples, and weight and bias values", input);
  }
  for (const Tensor* updated : {&running_mean, &running_var}) {
    if (updated->defined()) require_writable(op, *updated);
  }
  return op.empty(input.sizes(), input.dtype());
}

}  // namespace

DType check_batch_norm(OpContext& op, const Tensor& input, const Channelwise& given, bool training,
                       SymBool skipped) {
  require_rank(op, input, "input", 2, kAnyRank);
  const auto check = [&](const Tensor& values, std::string_view name) {
    if (!values.defined()) return;
    op.require(values.numel() == input.size(1) || skipped,
               "{} {} must have one value for each channel of input {}", name, values, input);
  };
  check(given.weight, "weight");
  check(given.bias, "bias");
  check(given.running_mean, "running_mean");
  check(given.running_var, "running_var");
  for (const Tensor* values : {&given.running_mean, &given.running_var}) {
    op.require(!values->defined() || values->rank() == 1 || skipped,
               "a running statistic must have rank 1, but is {}", *values);
  }
  op.require(given.running_mean.defined() == given.running_var.defined() || skipped,
             "running_mean and running_var must be given together");
  op.require(training || given.running_mean.defined() || skipped,
             "evaluation needs running_mean and running_var");
  const Tensor& mean = given.running_mean;
  if (mean.defined() && op.device().type != DeviceType::cpu) {
    // These kernels convert the running statistics.
    parameter_dtype(op, input, {mean, given.running_var});
    return parameter_dtype(op, input, {given.weight, given.bias});
  }
  return parameter_dtype(op, input, {given.weight, given.bias, mean, given.running_var});
}

Tensor batch_normalised(OpContext& op, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                        bool training) {
  const Channelwise given{weight, bias, running_mean, running_var};
  const SymBool empty = detail::may_be_empty(op, input.sizes());
  check_batch_norm(op, input, given, training, empty);
  require_first_values(op, given, empty);
  return normalised(op, input, given);
}

Tensors native_batch_norm(OpContext& op, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                          bool training) {
  const Channelwise given{weight, bias, running_mean, running_var};
  const DType dtype = saved_dtype(op, input, check_batch_norm(op, input, given, training));
  if (training) require_filled(op, input, "input", 0);
  const SymInt count = target_of(op).batch_norm_statistics(op, input, training);
  Layout saved = dense_layout({count});
  saved.promised = count.is(0) || count.identical(input.size(1));
  return {normalised(op, input, given), op.empty_strided(saved, dtype),
          op.empty_strided(saved, dtype)};
}

Tensors batch_norm_backward(OpContext& op, const Tensor& grad_out, const Tensor& input,
                            const Tensor& weight, const Tensor& running_mean,
                            const Tensor& running_var, const Tensor& save_mean,
                            const Tensor& save_invstd, bool train, Unused,
                            const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 3);
  check_batch_norm(
      op, input, {weight, {}, train ? save_mean : running_mean, train ? save_invstd : running_var},
      false);
  const DType dtype =
      op.device().type == DeviceType::cpu
          ? parameter_dtype(op, input, {weight, running_mean, running_var, save_mean, save_invstd})
          : parameter_dtype(op, input, {weight});
  for (const Tensor* values : {&weight, &running_mean, &running_var, &save_mean, &save_invstd}) {
    require_rank(op, *values, "each of weight and the statistics", 1);
  }
  require_sizes(op, grad_out, "grad_out", input.sizes());
  require_dtype(op, grad_out, "grad_out", input.dtype());
  Tensors gradients(3);
  if (wanted[0])
    gradients[0] = op.empty_strided(target_of(op).batch_norm_gradient_layout(op, grad_out, input),
                                    input.dtype());
  if (wanted[1]) gradients[1] = op.empty({input.size(1)}, dtype);
  if (wanted[2]) gradients[2] = op.empty({input.size(1)}, dtype);
  return gradients;
}

Tensor new_workspace(OpContext& op, bool may_be_used) {
  Layout layout = dense_layout({may_be_used ? op.unbacked_size(0, std::nullopt) : 0});
  layout.promised = !may_be_used;
  return op.empty_strided(std::move(layout), DType::uint8);
}

Tensors updated_statistics(OpContext&, Unused, Unused, Unused, const Tensor& running_mean,
                           const Tensor& running_var, SymBool training) {
  return training.is(true) ? Tensors{running_mean, running_var} : Tensors();
}

void register_batch_norms(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0b1});
  family.def("batch_norm", batch_normalised)
      .decomposition(batch_norm_formula)
      .updates(updated_statistics);
  family.def("instance_norm", instance_norm)
      .decomposition(instance_norm_formula)
      .updates(updated_statistics);

  const auto kernel = [&](std::string_view name, auto rule) {
    return family.def(name, rule).jvp(batch_norm_jvp).vjp(batch_norm_vjp).batch(batch_norm_batch);
  };
  kernel("native_batch_norm", native_batch_norm)
      .updates(updated_statistics)
      .twin("aten._native_batch_norm_legit_functional.default");
  kernel("_native_batch_norm_legit_functional", batch_norm_functional);
  family.def("_native_batch_norm_legit", native_batch_norm)
      .twin("aten._native_batch_norm_legit_functional.default");
  family.def("_native_batch_norm_legit.out", legit_into);
  family.def("_native_batch_norm_legit.no_stats", batch_norm_no_stats)
      .decomposition(no_stats_formula);
  family.def("_native_batch_norm_legit_no_training", batch_norm_no_training)
      .decomposition(no_training_formula);

  family.def("_batch_norm_no_update", with_workspace<false>)
      .decomposition(without_workspace<false>);
  family.def("_batch_norm_with_update", with_workspace<true>)
      .twin("aten._batch_norm_with_update_functional.default");
  family.def("_batch_norm_with_update_functional", with_workspace<true, true>)
      .decomposition(without_workspace<true, true>);
  family.def("_batch_norm_with_update.out", update_into);

  Family gradients(registry, "aten");
  for (const char* name : {"native_batch_norm_backward", "batch_norm_backward"}) {
    gradients.def(name, batch_norm_backward).decomposition(batch_norm_backward_formula);
  }
}

}  // namespace symshape::ops
