// Convolutions in one to three dimensions, plain and transposed, and their gradients.

#include "ops/nn/convolution.hpp"

#include <utility>

#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Geometry checked(OpContext& op, const Geometry& given, const Tensor& input, const Tensor& weight) {
  require_rank(op, weight, "weight", 3, 5);
  require_rank(op, input, "input", weight.rank());
  const int64_t count = weight.rank() - 2;
  Geometry geometry{per_dimension(op, given.stride, "stride", count),
                    per_dimension(op, given.padding, "the padding of both sides", count),
                    per_dimension(op, given.dilation, "dilation", count),
                    given.groups,
                    given.transposed,
                    per_dimension(op, given.output_padding, "output_padding", count)};
  require_at_least(op, geometry.stride, "stride", 1);
  require_at_least(op, geometry.padding, "the padding of both sides", 0);
  require_at_least(op, geometry.dilation, "dilation", 1);
  require_at_least(op, geometry.output_padding, "output_padding", 0);
  op.require(geometry.groups > 0, "groups must be positive, but is {}", geometry.groups);
  op.require(weight.size(0) > 0 && weight.size(0) % geometry.groups == 0,
             "dimension 0 of weight {} must be a positive multiple of the {} groups", weight,
             geometry.groups);
  const SymInt channels = geometry.transposed ? weight.size(0) : weight.size(1) * geometry.groups;
  op.require(input.size(1) == channels, "input {} must have {} channels for weight {} in {} groups",
             input, channels, weight, geometry.groups);
  require_dtype(op, weight, "weight", input.dtype());
  return geometry;
}

SymInt output_channels(const Tensor& weight, const Geometry& geometry) {
  return geometry.transposed ? weight.size(1) * geometry.groups : weight.size(0);
}

Dims output_sizes(OpContext& op, const Tensor& input, const Tensor& weight,
                  const Geometry& geometry) {
  // Without samples or channels no kernel runs, and eager checks less.
  const SymBool no_channels = input.size(1) == 0;
  const SymBool skipped = input.size(0) == 0 || no_channels;
  op.require(no_channels || !is_empty(weight.sizes()), "weight {} must not be empty", weight);
  Dims sizes{input.size(0), select(no_channels, 0, output_channels(weight, geometry))};
  for (int64_t i = 0; i < input.rank() - 2; ++i) {
    const SymInt extent = input.size(i + 2);
    const SymInt reach = geometry.dilation[i] * (weight.size(i + 2) - 1) + 1;
    op.require(extent > 0 || skipped, "dimension {} of input {} must not be empty", i + 2, input);
    if (geometry.transposed) {
      const SymInt extra = geometry.output_padding[i];
      op.require(extra < max(geometry.stride[i], geometry.dilation[i]) || skipped,
                 "output_padding {} must be less than the stride or the dilation",
                 geometry.output_padding);
      const SymInt size = (extent - 1) * geometry.stride[i] + reach + extra - geometry.padding[i];
      const SymBool filled = detail::folded(op, size > 0);
      op.require(filled.is(true)
                     ? filled
                     : filled || (size == 0 && (skipped || target_of(op).convolves_to_nothing(
                                                               input, weight, geometry))),
                 "dimension {} of input {} would give an output of size {}", i + 2, input, size);
      sizes.push_back(size);
    } else {
      const SymInt padded = extent + geometry.padding[i];
      op.require(padded >= reach,
                 "dimension {} of input {} is {} when padded, less than the kernel's reach of {}",
                 i + 2, input, padded, reach);
      sizes.push_back(floordiv(padded - reach, geometry.stride[i]) + 1);
    }
  }
  return sizes;
}

Layout convolved(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                 const Geometry& given) {
  const auto [geometry, sizes] = checked_convolution(op, input, weight, bias, given);
  return target_of(op).convolution_layout(op, sizes, input, weight, geometry);
}

Tensor convolution(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                   const Dims& stride, const Dims& padding, const Dims& dilation, bool transposed,
                   const Dims& output_padding, SymInt groups) {
  const Geometry geometry{stride, both_sides(padding), dilation,
                          groups, transposed,          output_padding};
  return op.empty_strided(convolved(op, input, weight, bias, geometry), input.dtype());
}

/// A convolution in `count` dimensions whose input may lack the batch dimension.
Tensor convolve_samples(OpContext& op, int64_t count, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const Geometry& geometry) {
  require_rank(op, input, "input", count + 1, count + 2);
  require_rank(op, weight, "weight", count + 2);
  const bool batched = input.rank() == count + 2;
  Layout layout = convolved(op, batched ? input : unsqueeze(op, input, 0), weight, bias, geometry);
  // A complex result is put together from three real ones by elementwise kernels.
  if (is_complex(input.dtype())) layout.exact = has_no_unit_size(op, layout.sizes);
  if (!batched) layout.erase(0);
  return op.empty_strided(std::move(layout), input.dtype());
}

template <int64_t kCount>
Tensor conv(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
            const Dims& stride, const Dims& padding, const Dims& dilation, SymInt groups) {
  return convolve_samples(op, kCount, input, weight, bias,
                          {stride, both_sides(padding), dilation, groups});
}

Tensor conv_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                    const Tensor& bias, const Dims& stride, const Dims& padding,
                    const Dims& dilation, SymInt groups) {
  return convolve(c, input, weight, bias, {stride, both_sides(padding), dilation, groups});
}

/// The padding that the word `mode` stands for.
Dims named_padding(OpContext& op, std::string_view mode, const Tensor& weight, const Dims& stride,
                   const Dims& dilation) {
  if (mode == "valid") return {0};
  op.require(mode == "same", "padding must be 'valid' or 'same', but is '{}'", mode);
  require_rank(op, weight, "weight", 3, 5);
  for (const SymInt& step : stride) {
    op.require(step == 1, "padding 'same' needs a stride of 1, but it is {}", stride);
  }
  Dims padding = per_dimension(op, dilation, "dilation", weight.rank() - 2);
  for (int64_t i = 0; i < padding.ssize(); ++i) padding[i] *= weight.size(i + 2) - 1;
  return padding;
}

template <int64_t kCount>
Tensor conv_named_padding(OpContext& op, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, const Dims& stride, std::string_view padding,
                          const Dims& dilation, SymInt groups) {
  return convolve_samples(
      op, kCount, input, weight, bias,
      {stride, named_padding(op, padding, weight, stride, dilation), dilation, groups});
}

Tensor batch_with_named_padding(OpContext& op, const Tensor& input, const Tensor& weight,
                                const Tensor& bias, const Dims& stride, std::string_view padding,
                                const Dims& dilation, SymInt groups) {
  const Geometry geometry{stride, named_padding(op, padding, weight, stride, dilation), dilation,
                          groups};
  return op.empty_strided(convolved(op, input, weight, bias, geometry), input.dtype());
}

Tensor named_padding_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                             const Tensor& bias, const Dims& stride, std::string_view padding,
                             const Dims& dilation, SymInt groups) {
  return convolve(c, input, weight, bias,
                  {stride, named_padding(c, padding, weight, stride, dilation), dilation, groups});
}

template <int64_t kCount>
Tensor conv_transpose(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Dims& stride, const Dims& padding, const Dims& output_padding,
                      SymInt groups, const Dims& dilation) {
  return convolve_samples(op, kCount, input, weight, bias,
                          {stride, both_sides(padding), dilation, groups, true, output_padding});
}

Tensor conv_transpose_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                              const Tensor& bias, const Dims& stride, const Dims& padding,
                              const Dims& output_padding, SymInt groups, const Dims& dilation) {
  return convolve(c, input, weight, bias,
                  {stride, both_sides(padding), dilation, groups, true, output_padding});
}

/// Whether the gradients for an empty batch would be just like those for any other.
bool ignores_empty_batch(OpContext& op, const Tensor& input, const Tensor& weight,
                         const std::optional<Dims>& bias_sizes, SymInt channels,
                         const GradientMask& wanted) {
  if (wanted[2] && !(wanted[1] && bias_sizes && identical(*bias_sizes, {channels}))) return false;
  return !detail::holds_now(op, input.size(0) == 0) &&
         (!wanted[1] || (is_standard(op, weight) && is_standard(op, input)));
}

Tensors convolution_backward(OpContext& op, const Tensor& grad_output, const Tensor& input,
                             const Tensor& weight, const std::optional<Dims>& bias_sizes,
                             const Dims& stride, const Dims& padding, const Dims& dilation,
                             bool transposed, const Dims& output_padding, SymInt groups,
                             const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 3);
  const Geometry geometry =
      checked(op, {stride, both_sides(padding), dilation, groups, transposed, output_padding},
              input, weight);
  for (const SymInt& extra : output_padding) {
    op.require(transposed || extra == 0, "only a transposed convolution takes output_padding");
  }
  const DType dtype = input.dtype();
  const Dims sizes = output_sizes(op, input, weight, geometry);
  const SymBool no_samples = detail::folded(op, input.size(0) == 0);
  const bool ignored =
      no_samples.is(false) || ignores_empty_batch(op, input, weight, bias_sizes, sizes[1], wanted);
  if (guard_corner(op, (!ignored && no_samples) || input.size(1) == 0)) {
    require_rank(op, grad_output, "grad_output", input.rank());
    op.require(!wanted[2] || bias_sizes.has_value(), "an empty input needs bias_sizes");
    if (wanted[2]) require_at_least(op, *bias_sizes, "bias_sizes", 0);
    return {wanted[0] ? new_like(op, input) : Tensor(), wanted[1] ? new_like(op, weight) : Tensor(),
            wanted[2] ? op.empty(*bias_sizes, dtype) : Tensor()};
  }
  require_sizes(op, grad_output, "grad_output", sizes);
  require_dtype(op, grad_output, "grad_output", dtype);

  const auto gradient_of = [&](const Tensor& operand) {
    return op.empty_strided(
        target_of(op).convolution_gradient_layout(op, operand.sizes(), input, weight, geometry),
        dtype);
  };
  Tensors gradients(3);
  if (wanted[0]) gradients[0] = gradient_of(input);
  if (wanted[1]) gradients[1] = gradient_of(weight);
  if (wanted[2]) gradients[2] = op.empty({sizes[1]}, dtype);
  // A weight's gradient that was not asked for stays that of an image.
  if (wanted[2] && !wanted[1] &&
      op.guard(target_of(op).adds_weight_gradient(input, weight, geometry))) {
    gradients[1] = weight.rank() == 3 ? unsqueeze(op, gradient_of(weight), 2) : gradient_of(weight);
  }
  return gradients;
}

}  // namespace

Dims both_sides(Dims padding) {
  for (SymInt& side : padding) side *= 2;
  return padding;
}

Convolution checked_convolution(OpContext& op, const Tensor& input, const Tensor& weight,
                                const Tensor& bias, const Geometry& given) {
  Convolution call{checked(op, given, input, weight), {}};
  op.require(input.dtype() != DType::boolean, "input must not be boolean");
  require_sizes(op, bias, "bias", {output_channels(weight, call.geometry)});
  require_dtype(op, bias, "bias", input.dtype());
  call.sizes = output_sizes(op, input, weight, call.geometry);
  return call;
}

void register_convolutions(Registry& registry) {
  Family family(registry, "aten");
  for (const char* name : {"convolution", "_convolution", "_convolution.deprecated"}) {
    add_convolution_formulas(family.def(name, convolution).cost(convolution_cost));
  }
  add_convolution_backward_formulas(
      family.def("convolution_backward", convolution_backward).cost(convolution_backward_cost));

  const auto plain = [&](std::string_view name, auto rule) {
    family.def(name, rule).decomposition(conv_formula).cost(conv_cost);
  };
  plain("conv1d", conv<1>);
  plain("conv2d", conv<2>);
  plain("conv3d", conv<3>);
  const auto named = [&](std::string_view name, auto rule) {
    family.def(name, rule).decomposition(named_padding_formula).cost(conv_cost);
  };
  named("conv1d.padding", conv_named_padding<1>);
  named("conv2d.padding", conv_named_padding<2>);
  named("conv3d.padding", conv_named_padding<3>);
  named("_convolution_mode", batch_with_named_padding);
  const auto transposed = [&](std::string_view name, auto rule) {
    family.def(name, rule).decomposition(conv_transpose_formula).cost(transposed_conv_cost);
  };
  transposed("conv_transpose1d", conv_transpose<1>);
  transposed("conv_transpose2d.input", conv_transpose<2>);
  transposed("conv_transpose3d.input", conv_transpose<3>);
}

}  // namespace symshape::ops
