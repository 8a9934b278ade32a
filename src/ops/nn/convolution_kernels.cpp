// The convolutions of single back ends, which `convolution` chooses between, and `conv_tbc`.

#include <symshape/aten.hpp>
#include <utility>

#include "ops/nn/convolution.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/views.hpp"
#include "tensor/promises.hpp"

namespace symshape::ops {
namespace {

enum class KernelFormat : std::uint8_t {
  contiguous,
  suggested,         ///< Channels-last if an operand looks so.
  suggested_on_cpu,  ///< And contiguous on other devices.
  cudnn,             ///< `suggested`, but for double precision.
};

/// A call of a kernel, in the terms of `convolution`.
struct KernelCall {
  Tensor input;
  Tensor weight;
  Tensor bias;
  Geometry geometry;
  KernelFormat format;
};

Tensor kernel_result(OpContext& op, const KernelCall& call) {
  const bool batched = call.input.rank() == call.weight.rank();
  const Tensor input = batched ? call.input : unsqueeze(op, call.input, 0);
  require_floating(op, input, "self");
  require_filled(op, input, "self", 1);
  const Dims sizes = checked_convolution(op, input, call.weight, call.bias, call.geometry).sizes;
  require_at_least(op, take_last(sizes, sizes.ssize() - 2), "each size of the result", 1);
  const bool follows_operands =
      call.format == KernelFormat::suggested ||
      (call.format == KernelFormat::cudnn && input.dtype() != DType::float64) ||
      (call.format == KernelFormat::suggested_on_cpu && op.device().type == DeviceType::cpu);
  Layout layout = follows_operands ? suggested_layout(op, sizes, {call.weight, call.input})
                                   : dense_layout(sizes);
  if (!is_plain(layout)) layout.exact = layout.exact && has_no_unit_size(op, sizes);
  if (!batched) layout.erase(0);
  return op.empty_strided(std::move(layout), input.dtype());
}

/// The rule and the decomposition of the kernel whose arguments `kRead` takes.
template <auto kRead>
struct ConvolutionKernel;

template <class... Parameters, KernelCall (*kRead)(OpContext&, Parameters...)>
struct ConvolutionKernel<kRead> {
  static Tensor rule(OpContext& op, Parameters... given) {
    return kernel_result(op, kRead(op, given...));
  }
  static Tensor decomposition(FormulaContext& c, Parameters... given) {
    const KernelCall call = kRead(c, given...);
    return convolve(c, call.input, call.weight, call.bias, call.geometry);
  }
};

template <auto kRead>
Definition define_kernel(Family& family, std::string_view name) {
  return family.def(name, ConvolutionKernel<kRead>::rule)
      .decomposition(ConvolutionKernel<kRead>::decomposition);
}

void require_kernel_size(OpContext& op, const Tensor& weight, const Dims& kernel, int64_t count) {
  require_rank(op, weight, "weight", count + 2);
  op.require(equal(take_last(weight.sizes(), count), kernel),
             "weight {} must end in kernel_size {}", weight, kernel);
}

constexpr KernelFormat native_format(int64_t count) {
  return count == 2 ? KernelFormat::suggested_on_cpu : KernelFormat::contiguous;
}

template <int64_t kCount>
KernelCall slow_kernel(OpContext& op, const Tensor& self, const Tensor& weight, const Dims& kernel,
                       const Tensor& bias, const Dims& stride, const Dims& padding) {
  require_kernel_size(op, weight, kernel, kCount);
  require_rank(op, self, "self", kCount + 2);
  require_filled(op, weight, "weight", 0);
  // Only the kernel in three dimensions takes groups, which it tells from the channels.
  const SymInt groups = kCount == 3 ? floordiv(self.size(1), weight.size(1)) : 1;
  return {self, weight, bias, {stride, both_sides(padding), {1}, groups}, native_format(kCount)};
}

template <int64_t kCount>
KernelCall ungrouped_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                            const Dims& kernel, const Tensor& bias, const Dims& stride,
                            const Dims& padding, const Dims& dilation) {
  require_kernel_size(op, weight, kernel, kCount);
  require_rank(op, self, "self", kCount + 1, kCount + 2);
  if (self.rank() == kCount + 1 && !is_plain(suggested_layout(op, weight.sizes(), {weight}))) {
    op.unsupported("a channels-last weight without a batch is not modelled");
  }
  return {self, weight, bias, {stride, both_sides(padding), dilation, 1}, native_format(kCount)};
}

template <int64_t kCount>
KernelCall dilated_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                          const Dims& kernel, const Tensor& bias, const Dims& stride,
                          const Dims& padding, const Dims& dilation) {
  KernelCall call =
      ungrouped_kernel<kCount>(op, self, weight, kernel, bias, stride, padding, dilation);
  for (int64_t i = 0; i < kCount && padding.ssize() == kCount && dilation.ssize() == kCount; ++i) {
    const SymInt padded = self.size(i - kCount) + 2 * padding[i];
    if (is_special_case(op, padded <= dilation[i] * (weight.size(i + 2) - 1))) {
      op.unsupported("a kernel that does not fit, which may give an empty result, is not modelled");
    }
  }
  return call;
}

template <int64_t kCount>
KernelCall transposed_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                             const Dims& kernel, const Tensor& bias, const Dims& stride,
                             const Dims& padding, const Dims& output_padding,
                             const Dims& dilation) {
  if (kCount == 2 && self.rank() == 3) op.unsupported("it resizes an input without a batch");
  KernelCall call =
      ungrouped_kernel<kCount>(op, self, weight, kernel, bias, stride, padding, dilation);
  require_filled(op, self, "self", 0);
  call.geometry.transposed = true;
  call.geometry.output_padding = output_padding;
  // The result is laid out before a device's kernel is chosen.
  if (kCount == 2 && op.device().type != DeviceType::cpu &&
      !is_plain(suggested_layout(op, self.sizes(), {self, weight}))) {
    detail::promise_no_strides();
  }
  return call;
}

template <int64_t kCount>
KernelCall depthwise_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                            const Dims& kernel, const Tensor& bias, const Dims& stride,
                            const Dims& padding, const Dims& dilation) {
  require_kernel_size(op, weight, kernel, kCount);
  require_rank(op, self, "self", kCount == 3 ? 4 : kCount + 2, kCount + 2);
  const Geometry geometry{stride, both_sides(padding), dilation, self.size(-kCount - 1)};
  return {self, weight, bias, geometry, KernelFormat::contiguous};
}

KernelCall onednn_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                         const Tensor& bias, const Dims& padding, const Dims& stride,
                         const Dims& dilation, SymInt groups) {
  require_rank(op, self, "self", weight.rank());
  const Geometry geometry{stride, both_sides(padding), dilation, groups};
  return {self, weight, bias, geometry, KernelFormat::suggested};
}

KernelCall cudnn_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                        const Dims& padding, const Dims& stride, const Dims& dilation,
                        SymInt groups) {
  KernelCall call = onednn_kernel(op, self, weight, {}, padding, stride, dilation, groups);
  call.format = KernelFormat::cudnn;
  return call;
}

KernelCall cudnn_transposed_kernel(OpContext& op, const Tensor& self, const Tensor& weight,
                                   const Dims& padding, const Dims& output_padding,
                                   const Dims& stride, const Dims& dilation, SymInt groups) {
  KernelCall call = cudnn_kernel(op, self, weight, padding, stride, dilation, groups);
  call.geometry.transposed = true;
  call.geometry.output_padding = output_padding;
  return call;
}

Tensor cudnn_with_relu(FormulaContext& c, const Tensor& self, const Tensor& weight,
                       const Tensor& bias, const Dims& stride, const Dims& padding,
                       const Dims& dilation, SymInt groups) {
  return aten::relu(
      c, aten::convolution(c, self, weight, bias, stride, padding, dilation, false, {0}, groups));
}

Tensor cudnn_with_sum_and_relu(FormulaContext& c, const Tensor& self, const Tensor& weight,
                               const Tensor& z, Scalar alpha, const Tensor& bias,
                               const Dims& stride, const Dims& padding, const Dims& dilation,
                               SymInt groups) {
  const Tensor convolved =
      aten::convolution(c, self, weight, bias, stride, padding, dilation, false, {0}, groups);
  require_sizes(c, z, "z", convolved.sizes());
  require_dtype(c, z, "z", self.dtype());
  return aten::relu(c, aten::add(c, convolved, z, alpha.is_none() ? Value(1) : alpha));
}

Tensors slow_gradients(FormulaContext& c, const Tensor& grad_output, const Tensor& self,
                       const Tensor& weight, const Dims& kernel, const Dims& stride,
                       const Dims& padding, WantedGradients wanted) {
  const KernelCall call = slow_kernel<2>(c, self, weight, kernel, {}, stride, padding);
  require_sizes(c, grad_output, "grad_output", kernel_result(c, call).sizes());
  if (!is_plain(suggested_layout(c, self.sizes(), {self, weight}))) detail::promise_no_strides();
  return convolution_gradients(c, grad_output, self, weight, call.geometry, wanted);
}

Tensors slow_backward(FormulaContext& c, const Tensor& grad_output, const Tensor& self,
                      const Tensor& weight, const Dims& kernel, const Dims& stride,
                      const Dims& padding, const Value& output_mask) {
  const GradientMask mask(c, output_mask, 3);
  return slow_gradients(c, grad_output, self, weight, kernel, stride, padding,
                        {mask[0], mask[1], mask[2]});
}

Tensors slow_backward_into(FormulaContext& c, const Tensor& grad_output, const Tensor& self,
                           const Tensor& weight, const Dims& kernel, const Dims& stride,
                           const Dims& padding, const Tensor& grad_input, const Tensor& grad_weight,
                           const Tensor& grad_bias) {
  return written_to(
      c, slow_gradients(c, grad_output, self, weight, kernel, stride, padding, {true, true, true}),
      {grad_input, grad_weight, grad_bias});
}

/// Eager's results are views of convolutions with the batch and the channels swapped.
Tensors double_backward_rule(OpContext& op, const Tensor& of_input, const Tensor& of_weight,
                             const Tensor& of_bias, const Tensor& grad_output, const Tensor& weight,
                             const Tensor& self, const Dims& stride, const Dims& padding,
                             const Dims& dilation, bool transposed, const Dims& output_padding,
                             SymInt groups) {
  const Geometry geometry{stride, both_sides(padding), dilation,
                          groups, transposed,          output_padding};
  require_sizes(op, grad_output, "gO",
                checked_convolution(op, self, weight, of_bias, geometry).sizes);
  require_sizes(op, of_input, "ggI", self.sizes());
  require_sizes(op, of_weight, "ggW", weight.sizes());
  for (const Tensor* given : {&of_input, &of_weight, &grad_output}) {
    require_dtype(op, *given, "each gradient", self.dtype());
  }
  detail::promise_no_strides();
  const auto like = [&](const Tensor& operand, bool exists) {
    return exists ? op.empty(operand.sizes(), self.dtype()) : Tensor();
  };
  return {like(grad_output, of_input.defined() || of_weight.defined() || of_bias.defined()),
          like(self, of_weight.defined()), like(weight, of_input.defined())};
}

void require_rows(OpContext& op, const Tensor& tensor) {
  view(op, tensor, {tensor.size(0) * tensor.size(1), tensor.size(2)});
}

/// The input is `[time, batch, channels]`, and the weight `[kernel, input channels, channels]`.
Tensor time_first_convolution(OpContext& op, const Tensor& self, const Tensor& weight,
                              const Tensor& bias, SymInt pad) {
  require_rank(op, self, "self", 3);
  require_rank(op, weight, "weight", 3);
  require_sizes(op, weight, "weight", {weight.size(0), self.size(2), weight.size(2)});
  require_sizes(op, bias, "bias", {weight.size(2)});
  require_dtype(op, weight, "weight", self.dtype());
  const SymInt time = self.size(0) + 2 * pad - weight.size(0) + 1;
  op.require(time >= 0, "self {} is too short for weight {}", self, weight);
  require_dtype(op, bias, "bias", self.dtype());
  require_filled(op, self, "self", 1);
  require_filled(op, weight, "weight", 0);
  require_rows(op, self);
  return op.empty({time, self.size(1), weight.size(2)}, self.dtype());
}

Tensor as_lines(FormulaContext& c, const Tensor& time_first) {
  return aten::permute(c, time_first, {1, 2, 0});
}

Tensor as_time_first(FormulaContext& c, const Tensor& lines) {
  return aten::clone(c, aten::permute(c, lines, {2, 0, 1}), MemoryFormat::contiguous);
}

Tensor time_first_formula(FormulaContext& c, const Tensor& self, const Tensor& weight,
                          const Tensor& bias, SymInt pad) {
  const Tensor lines = as_lines(c, self);
  return as_time_first(
      c, convolve(c, lines, aten::transpose_int(c, weight, 0, 2), bias, {{1}, {2 * pad}, {1}, 1}));
}

Tensors time_first_backward(FormulaContext& c, const Tensor& grad_output, const Tensor& input,
                            const Tensor& weight, const Tensor& bias, SymInt pad) {
  require_sizes(c, grad_output, "self",
                time_first_convolution(c, input, weight, bias, pad).sizes());
  require_rows(c, grad_output);
  const Tensors lines{as_lines(c, grad_output), as_lines(c, input)};
  const Tensors found =
      convolution_gradients(c, lines[0], lines[1], aten::transpose_int(c, weight, 0, 2),
                            {{1}, {2 * pad}, {1}, 1}, {true, true, true});
  return {as_time_first(c, found[0]),
          aten::clone(c, aten::transpose_int(c, found[1], 0, 2), MemoryFormat::contiguous),
          found[2]};
}

}  // namespace

void register_convolution_kernels(Registry& registry) {
  Family family(registry, "aten");
  define_kernel<slow_kernel<2>>(family, "thnn_conv2d").cost(conv_cost);
  define_kernel<slow_kernel<2>>(family, "_slow_conv2d_forward").cost(conv_cost);
  define_kernel<slow_kernel<3>>(family, "slow_conv3d").cost(conv_cost);
  define_kernel<slow_kernel<3>>(family, "slow_conv3d_forward").cost(conv_cost);
  define_kernel<dilated_kernel<2>>(family, "slow_conv_dilated2d").cost(conv_cost);
  define_kernel<dilated_kernel<3>>(family, "slow_conv_dilated3d").cost(conv_cost);
  define_kernel<transposed_kernel<2>>(family, "slow_conv_transpose2d").cost(transposed_conv_cost);
  define_kernel<transposed_kernel<3>>(family, "slow_conv_transpose3d").cost(transposed_conv_cost);
  define_kernel<depthwise_kernel<2>>(family, "_conv_depthwise2d").cost(conv_cost);
  define_kernel<depthwise_kernel<3>>(family, "conv_depthwise3d").cost(conv_cost);
  define_kernel<onednn_kernel>(family, "mkldnn_convolution").cost(conv_cost);
  define_kernel<cudnn_kernel>(family, "cudnn_convolution").cost(conv_cost);
  define_kernel<cudnn_transposed_kernel>(family, "cudnn_convolution_transpose")
      .cost(transposed_conv_cost);
  family.def("cudnn_convolution_relu", cudnn_with_relu);
  family.def("cudnn_convolution_add_relu", cudnn_with_sum_and_relu);
  family.def("_slow_conv2d_backward.output_mask", slow_backward);
  family.def("_slow_conv2d_backward.grad_input", slow_backward_into);
  family.def("_convolution_double_backward", double_backward_rule)
      .decomposition(convolution_double_backward);
  family.def("conv_tbc", time_first_convolution).decomposition(time_first_formula);
  family.def("conv_tbc_backward", time_first_backward).shape_only("bias");
}

}  // namespace symshape::ops
