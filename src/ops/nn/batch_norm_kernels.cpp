// Batch norm by cuDNN, and the operators that choose a kernel.

#include <symshape/aten.hpp>

#include "ops/nn/batch_norm.hpp"
#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"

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
}

}  // namespace symshape::ops
