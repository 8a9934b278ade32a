// Batch norm by cuDNN, the operators that choose a kernel, and the steps of a batch norm whose
// statistics several GPUs share.

#include <symshape/aten.hpp>

#include "ops/nn/batch_norm.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/norm_parameters.hpp"

namespace symshape::ops {
namespace {

Tensor no_workspace(FormulaContext& c) {
  return aten::empty_memory_format(c, {0}, DType::uint8, {}, c.device());
}

/// The last result numbers the kernel that ran: 0 for PyTorch's own.
Values with_kernel_index(OpContext& op, const Tensor& input, const Tensor& weight,
                         const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                         bool training) {
  const bool is_cpu = op.device().type == DeviceType::cpu;
  if (guard_corner(op, is_empty(input.sizes()))) {
    const bool is_flat = input.rank() == 1;
    const Dims channels{is_flat ? 0 : input.size(1)};
    const Tensor samples = is_flat ? op.empty({0, 0}, input.dtype()) : input;
    const Tensor result =
        batch_normalised(op, samples, weight, bias, running_mean, running_var, training);
    const bool widens = is_cpu && input.dtype() == DType::float32;
    const DType dtype = widens ? DType::float64 : math_dtype(input.dtype());
    return {is_flat ? new_like(op, input) : result, op.empty(channels, dtype),
            op.empty(channels, dtype), new_workspace(op, false), 0};
  }
  const Tensors native =
      native_batch_norm(op, input, weight, bias, running_mean, running_var, training);
  Values results(native.begin(), native.end());
  const bool open =
      target_of(op).may_call_library(input, {weight, bias, running_mean, running_var});
  if (open && !training) {
    Layout saved = dense_layout({op.unbacked_size(0, input.size(1))});
    saved.promised = false;
    for (const int n : {1, 2}) results[n] = op.empty_strided(saved, native[n].dtype());
  }
  results.emplace_back(new_workspace(op, open && training));
  results.emplace_back(open ? op.unbacked_size(0, 2) : 0);
  return results;
}

Values by_native_kernel(FormulaContext& c, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                        bool training, Scalar momentum, Scalar eps) {
  const Tensors native = aten::native_batch_norm(c, input, weight, bias, running_mean, running_var,
                                                 training, momentum, eps);
  return {native[0], native[1], native[2], no_workspace(c), 0};
}

/// The kernels' gradients differ only in rounding, and in layouts that are not promised.
Tensors backward_by_index(FormulaContext& c, SymInt index, const Tensor& input,
                          const Tensor& grad_output, const Tensor& weight,
                          const Tensor& running_mean, const Tensor& running_var,
                          const Tensor& save_mean, const Tensor& save_invstd, bool train,
                          Scalar eps, const Value& output_mask) {
  c.require(index == 0 || !train || c.device().type != DeviceType::cpu,
            "the CPU has only kernel 0, not {}", index);
  require_rank(c, input, "input", 2, kAnyRank);
  if (guard_corner(c, input.size(1) == 0))
    c.unsupported("an input without channels is not modelled");
  return aten::native_batch_norm_backward(c, grad_output, input, weight, running_mean, running_var,
                                          save_mean, save_invstd, train, eps, output_mask);
}

Tensors cudnn_forward(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training) {
  check_batch_norm(op, input, {weight, bias, running_mean, running_var}, training);
  require_rank(op, input, "input", 2, 5);
  op.require(bias.defined(), "bias must be given");
  require_dtype(op, weight, "weight", math_dtype(input.dtype()));
  const Dims saved{training ? input.size(1) : 0};
  return {new_in_format_of(op, input, input.sizes()), op.empty(saved, weight.dtype()),
          op.empty(saved, weight.dtype()), new_workspace(op, training)};
}

Tensors cudnn_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                      const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                      bool training, Scalar momentum, Scalar eps) {
  Tensors results = aten::native_batch_norm(c, input, weight, bias, running_mean, running_var,
                                            training, momentum, eps);
  for (const int n : {1, 2}) {
    if (!training) results[n] = aten::new_empty(c, weight, {0});
  }
  results.push_back(no_workspace(c));
  return results;
}

Tensors cudnn_backward(OpContext& op, const Tensor& input, const Tensor& grad_output,
                       const Tensor& weight, Unused, Unused, const Tensor& save_mean,
                       const Tensor& save_invstd) {
  check_batch_norm(op, input, {weight, {}, save_mean, save_invstd}, false);
  require_sizes(op, grad_output, "grad_output", input.sizes());
  require_dtype(op, grad_output, "grad_output", input.dtype());
  return {new_in_format_of(op, input, input.sizes()), op.empty(weight.sizes(), weight.dtype()),
          op.empty(weight.sizes(), weight.dtype())};
}

Tensors cudnn_backward_formula(FormulaContext& c, const Tensor& input, const Tensor& grad_output,
                               const Tensor& weight, Unused, Unused, const Tensor& save_mean,
                               const Tensor& save_invstd, Scalar eps) {
  return aten::native_batch_norm_backward(c, grad_output, input, weight, {}, {}, save_mean,
                                          save_invstd, true, eps, {true, true, true});
}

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

}  // namespace

void register_batch_norm_kernels(Registry& registry) {
  Family forward(registry, "aten", {.differentiable = 0b1});
  forward.def("_batch_norm_impl_index", with_kernel_index)
      .decomposition(by_native_kernel)
      .updates(updated_statistics);
  forward.def("cudnn_batch_norm", cudnn_forward)
      .decomposition(cudnn_formula)
      .updates(updated_statistics);

  Family backward(registry, "aten");
  backward.def("_batch_norm_impl_index_backward", backward_by_index);
  backward.def("cudnn_batch_norm_backward", cudnn_backward).decomposition(cudnn_backward_formula);

  // A custom function of PyTorch's gives these their gradient, together.
  Family steps(registry, "aten");
  steps.def("batch_norm_stats", local_statistics);
  steps.def("batch_norm_update_stats", statistics_with_update).updates(second_and_third);
  steps.def("batch_norm_gather_stats", gathered_statistics).updates(fourth_and_fifth);
  steps.def("batch_norm_gather_stats_with_counts", gathered_statistics).updates(fourth_and_fifth);
  steps.def("batch_norm_elemt", normalised_by);
  steps.def("batch_norm_backward_reduce", local_gradient_sums);
  steps.def("batch_norm_backward_elemt", gradient_from_sums);
}

}  // namespace symshape::ops
