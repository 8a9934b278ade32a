// The derivatives and batch rules of batch norm and instance norm.

#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/nn/batch_norm.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/nn/normalisation.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// `second` is the saved inverse root in training, and else the running variance.
Normalisation over_batch(FormulaContext& c, const Tensor& input, const Tensor& weight,
                         const Tensor& mean, const Tensor& second, bool training, Scalar eps) {
  const Tensor inverse_root =
      training ? second : aten::rsqrt(c, aten::add_Scalar(c, widened(c, second), eps));
  const Normalisation given{
      input, for_channels_of(c, input, mean), for_channels_of(c, input, inverse_root),
      for_channels_of(c, input, weight), training ? all_but_channels(input) : Ints()};
  return with_live_statistics(c, widened(c, given));
}

}  // namespace

Ints all_but_channels(const Tensor& input) {
  Ints dims = dims_between(0, input.rank());
  dims.erase_at(1);
  return dims;
}

Tensor for_channels_of(FormulaContext& c, const Tensor& input, const Tensor& values) {
  return in_sizes(c, values, joined({input.size(1)}, Dims(input.rank() - 2, 1)));
}

Tensor batch_norm_jvp(JvpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training, Unused,
                      Scalar eps) {
  const Normalisation given = over_batch(c, input, weight, training ? c.result(1) : running_mean,
                                         training ? c.result(2) : running_var, training, eps);
  return normalisation_tangents(
      c, given,
      {tangent_if_any(c, input), for_channels_of(c, input, tangent_if_any(c, weight)),
       for_channels_of(c, input, tangent_if_any(c, bias))})[0];
}

void batch_norm_vjp(VjpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                    const Tensor& running_mean, const Tensor& running_var, bool training, Unused,
                    Scalar eps) {
  if (!c.wants(input) && !c.wants(weight) && !c.wants(bias)) return;
  const Tensor gradient = c.cotangent();
  // Training goes on to change the running statistics, and does not need them.
  const Tensors gradients = aten::native_batch_norm_backward(
      c, gradient, input, in_sizes(c, weight, {input.size(1)}), training ? Tensor() : running_mean,
      training ? Tensor() : running_var, c.result(1), c.result(2), training, eps,
      {c.wants(input), c.wants(weight), c.wants(bias)});
  c.give(input, gradients[0]);
  if (c.wants(weight)) c.give(weight, in_sizes(c, gradients[1], weight.sizes()));
  if (c.wants(bias)) c.give(bias, in_sizes(c, gradients[2], bias.sizes()));
}

// The channels of all examples lie side by side.
Tensors batch_norm_batch(BatchContext& c, const Tensor& input, const Tensor& weight,
                         const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                         bool training, Scalar momentum, Scalar eps) {
  const auto for_all = [&](const Tensor& values) {
    return in_sizes(c, stacked(c, values), {c.batch_size() * input.size(1)});
  };
  const Tensors all{folded(c, input, 1), for_all(weight), for_all(bias), for_all(running_mean),
                    for_all(running_var)};
  const bool returns_statistics = c.called().results().size() > 3;
  const bool updates = training && running_mean.defined();
  Tensors results = updates || returns_statistics
                        ? aten::_native_batch_norm_legit_functional(
                              c, all[0], all[1], all[2], all[3], all[4], training, momentum, eps)
                        : aten::native_batch_norm(c, all[0], all[1], all[2], all[3], all[4],
                                                  training, momentum, eps);
  if (updates && !returns_statistics) {
    for (const Tensor* running : {&running_var, &running_mean}) {
      const Tensor whole = c.whole(*running);
      aten::copy_(c, whole, in_sizes(c, results.back(), whole.sizes()));
      results.pop_back();
    }
  }
  results[0] = unfolded(c, results[0], 1);
  for (std::size_t n = 1; n < results.size(); ++n) results[n] = shaped_as_result(c, results[n], n);
  return results;
}

Tensors batch_norm_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                                    const Tensor& weight, const Tensor& running_mean,
                                    const Tensor& running_var, const Tensor& save_mean,
                                    const Tensor& save_invstd, bool train, Scalar eps,
                                    const Value& output_mask) {
  const Normalisation given = over_batch(c, input, weight, train ? save_mean : running_mean,
                                         train ? save_invstd : running_var, train, eps);
  const Tensors found = normalisation_gradients(c, given, grad_out, all_but_channels(input),
                                                GradientMask(c, output_mask, 3).bits());
  const Tensor& model = weight.defined() ? weight : train ? save_mean : running_mean;
  const bool follows_model = weight.defined() || c.device().type == DeviceType::cpu;
  const DType dtype = (follows_model ? model : input).dtype();
  return {in_dtype(c, found[0], input.dtype()), in_dtype(c, found[1], dtype),
          in_dtype(c, found[2], dtype)};
}

// It is the batch norm of one sample with the channels of all.
Tensor instance_norm_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                             const Tensor& bias, const Tensor& running_mean,
                             const Tensor& running_var, bool use_input_stats, Scalar momentum,
                             Scalar eps) {
  const Dims each{input.size(0), input.size(1)};
  const DType dtype = (weight.defined() ? weight : input).dtype();
  const auto repeated = [&](const Tensor& values) {
    if (!values.defined()) return values;
    return aten::repeat(c, in_dtype(c, in_sizes(c, values, {each[1]}), dtype), {each[0]});
  };
  const Dims one_sample = joined({1, product(each)}, take_last(input.sizes(), input.rank() - 2));
  const Tensors all{reshaped(c, input, one_sample), repeated(weight), repeated(bias),
                    repeated(running_mean), repeated(running_var)};
  if (!use_input_stats || !running_mean.defined()) {
    const Tensor result = aten::batch_norm(c, all[0], all[1], all[2], all[3], all[4],
                                           use_input_stats, momentum, eps, true);
    return reshaped(c, result, input.sizes());
  }
  const Tensors results = aten::_native_batch_norm_legit_functional(
      c, all[0], all[1], all[2], all[3], all[4], true, momentum, eps);
  aten::copy_(c, running_mean, aten::mean_dim(c, reshaped(c, results[3], each), {0}));
  aten::copy_(c, running_var, aten::mean_dim(c, reshaped(c, results[4], each), {0}));
  return reshaped(c, results[0], input.sizes());
}

}  // namespace symshape::ops
