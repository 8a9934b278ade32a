// Normalisations without running statistics: layer, RMS, group and weight norm.

#include "ops/layout_reliance.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/norm_parameters.hpp"
#include "ops/parts/memory_format.hpp"
#include "ops/target/target.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

void require_normalised_shape(OpContext& op, const Tensor& input, const Dims& shape,
                              const Tensor& weight, const Tensor& bias) {
  op.require(!shape.empty(), "normalized_shape must not be empty");
  require_rank(op, input, "input", shape.ssize(), kAnyRank);
  op.require(equal(take_last(input.sizes(), shape.ssize()), shape),
             "input {} must end in normalized_shape {}", input, shape);
  require_sizes(op, weight, "weight", shape);
  require_sizes(op, bias, "bias", shape);
}

/// The sizes of `input`, with 1 for each dimension that is normalised.
Dims statistics_sizes(const Tensor& input, const Dims& shape) {
  return joined(drop_last(input.sizes(), shape.ssize()), Dims(shape.size(), 1));
}

Tensor layer_norm(OpContext& op, const Tensor& input, const Dims& shape, const Tensor& weight,
                  const Tensor& bias) {
  require_normalised_shape(op, input, shape, weight, bias);
  statistics_dtype(op, input, {weight, bias});
  return op.empty(input.sizes(), input.dtype());
}

Tensors native_layer_norm(OpContext& op, const Tensor& input, const Dims& shape,
                          const Tensor& weight, const Tensor& bias) {
  const Tensor output = layer_norm(op, input, shape, weight, bias);
  const Dims sizes = statistics_sizes(input, shape);
  const DType dtype = statistics_dtype(op, input, {weight, bias});
  return {output, op.empty(sizes, dtype), op.empty(sizes, dtype)};
}

Tensors layer_norm_backward(OpContext& op, const Tensor& grad_out, const Tensor& input,
                            const Dims& shape, const Tensor& mean, const Tensor& rstd,
                            const Tensor& weight, const Tensor& bias, const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 3);
  require_normalised_shape(op, input, shape, weight, bias);
  const DType dtype = statistics_dtype(op, input, {weight, bias, mean, rstd});
  require_numel(op, grad_out, "grad_out", input.numel());
  require_dtype(op, grad_out, "grad_out", input.dtype());
  const SymInt rows = product(drop_last(input.sizes(), shape.ssize()));
  require_numel(op, mean, "mean", rows);
  require_numel(op, rstd, "rstd", rows);
  op.require((!wanted[1] || weight.defined()) && (!wanted[2] || bias.defined()),
             "output_mask asks for the gradient of a parameter that is not given");
  return {wanted[0] ? op.empty(input.sizes(), input.dtype()) : Tensor(),
          wanted[1] ? op.empty(shape, dtype) : Tensor(),
          wanted[2] ? op.empty(shape, dtype) : Tensor()};
}

/// Without a kernel, the input is multiplied by its inverse root and by the weight.
Tensor rms_normalised(OpContext& op, const Tensor& input, const Tensor& inverse_root,
                      const Tensor& weight) {
  // The product is made contiguous, unless the input looks channels-last.
  if (is_standard(op, input) && (!weight.defined() || weight.rank() == 1)) {
    return op.empty(input.sizes(), input.dtype());
  }
  if (op.proves(is_contiguous(input.layout())) ||
      suggested_format(op, input.layout()) == MemoryFormat::contiguous) {
    return new_inexact(op, input.sizes(), input.dtype());
  }
  const Tensor wide = to_dtype(op, input, inverse_root.dtype());
  Tensor result = elementwise(op, {wide, inverse_root}, wide.dtype());
  if (weight.defined()) result = elementwise(op, {result, weight}, result_type({result, weight}));
  return op.empty_strided(result.layout(), input.dtype());
}

Tensors fused_rms_norm(OpContext& op, const Tensor& input, const Dims& shape,
                       const Tensor& weight) {
  require_normalised_shape(op, input, shape, weight, {});
  require_inexact(op, input, "input");
  const Tensor inverse_root = op.empty(statistics_sizes(input, shape), math_dtype(input.dtype()));
  return {rms_normalised(op, input, inverse_root, weight), inverse_root};
}

Tensor rms_norm(OpContext& op, const Tensor& input, const Dims& shape, const Tensor& weight) {
  return fused_rms_norm(op, input, shape, weight).front();
}

void require_groups(OpContext& op, SymInt channels, SymInt groups, const Tensor& weight,
                    const Tensor& bias) {
  op.require(groups > 0, "the number of groups must be positive, but is {}", groups);
  op.require(channels % groups == 0, "{} channels cannot be split into {} groups", channels,
             groups);
  require_sizes(op, weight, "weight", {channels});
  require_sizes(op, bias, "bias", {channels});
}

Tensor group_norm(OpContext& op, const Tensor& input, SymInt groups, const Tensor& weight,
                  const Tensor& bias) {
  require_rank(op, input, "input", 2, kAnyRank);
  require_groups(op, input.size(1), groups, weight, bias);
  statistics_dtype(op, input, {weight, bias});
  return new_in_format_of(op, input, input.sizes());
}

void require_dense_in_its_format(OpContext& op, const Tensor& tensor, std::string_view name) {
  const SymBool plain = is_contiguous(tensor.layout());
  detail::rely_on_layouts(op.env());
  if (plain.is(true)) return;
  const MemoryFormat last =
      tensor.rank() == 5 ? MemoryFormat::channels_last_3d : MemoryFormat::channels_last;
  op.require(plain || (is_contiguous(tensor.layout(), last) &&
                       detail::looks_channels_last(op, tensor.layout())),
             "{} must be contiguous or channels-last", name);
}

Tensors native_group_norm(OpContext& op, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, SymInt batch, SymInt channels, SymInt area,
                          SymInt groups) {
  require_at_least(op, {batch, channels, area}, "each of N, C and HxW", 0);
  require_groups(op, channels, groups, weight, bias);
  require_numel(op, input, "input", batch * channels * area);
  require_dense_in_its_format(op, input, "input");
  const DType dtype = statistics_dtype(op, input, {weight, bias});
  return {new_in_format_of(op, input, input.sizes()), op.empty({batch, groups}, dtype),
          op.empty({batch, groups}, dtype)};
}

Tensors group_norm_backward(OpContext& op, const Tensor& grad_out, const Tensor& input,
                            const Tensor& mean, const Tensor& rstd, const Tensor& weight,
                            SymInt batch, SymInt channels, SymInt area, SymInt groups,
                            const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 3);
  require_at_least(op, {batch, channels, area}, "each of N, C and HxW", 0);
  op.require(groups > 0, "group must be positive, but is {}", groups);
  require_numel(op, weight, "weight", channels);
  require_numel(op, input, "input", batch * channels * area);
  require_numel(op, grad_out, "grad_out", input.numel());
  require_dtype(op, grad_out, "grad_out", input.dtype());
  require_numel(op, mean, "mean", batch * groups);
  require_numel(op, rstd, "rstd", batch * groups);
  const DType dtype = statistics_dtype(op, input, {mean, rstd, weight});
  op.require(weight.defined() || (!wanted[1] && !wanted[2]),
             "output_mask asks for the gradients of parameters, but weight is not given");
  return {wanted[0] ? new_in_format_of(op, input, input.sizes()) : Tensor(),
          wanted[1] ? op.empty(weight.sizes(), dtype) : Tensor(),
          wanted[2] ? op.empty(weight.sizes(), dtype) : Tensor()};
}

/// The fused kernel, which normalises all but the first or the last dimension.
Tensors weight_norm_interface(OpContext& op, const Tensor& v, const Tensor& g, int64_t dim) {
  require_floating(op, v, "v");
  require_dtype(op, g, "g", v.dtype());
  op.require(v.rank() > 0 && (dim == 0 || dim == v.rank() - 1),
             "dim must be the first or the last dimension of v {}, but is {}", v, dim);
  require_numel(op, g, "g", v.size(dim));
  Layout norms = g.layout();
  norms.offset = 0;
  return {op.empty(v.sizes(), v.dtype()), op.empty_strided(norms, math_dtype(g.dtype()))};
}

Tensor weight_norm(OpContext& op, const Tensor& v, const Tensor& g, int64_t dim) {
  if (dim == 0 || dim == v.rank() - 1) return weight_norm_interface(op, v, g, dim).front();
  require_inexact(op, v, "v");
  // A dim of -1 stands for the norm of the whole tensor.
  Dims kept(dim == -1 ? 0 : v.rank(), 1);
  if (dim != -1) kept[op.axis(dim, v.rank())] = v.size(dim);
  const Dims sizes = broadcast_sizes(op, v.sizes(), broadcast_sizes(op, g.sizes(), kept));
  return new_inexact(op, sizes, result_type({v, g}));
}

}  // namespace

void register_layer_norms(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0b1, .saved_results = kLaterResults});
  family.def("layer_norm", layer_norm).batching(Batching::leading);
  family.def("native_layer_norm", native_layer_norm).batching(Batching::leading);
  family.def("rms_norm", rms_norm).batching(Batching::leading);
  family.def("_fused_rms_norm", fused_rms_norm).batching(Batching::leading);
  family.def("group_norm", group_norm).addends("bias");
  family.def("native_group_norm", native_group_norm).addends("bias");
  family.def("_weight_norm", weight_norm);
  family.def("_weight_norm_interface", weight_norm_interface);

  Family gradients(registry, "aten");
  gradients.def("native_layer_norm_backward", layer_norm_backward).addends("bias");
  gradients.def("native_group_norm_backward", group_norm_backward);
}

}  // namespace symshape::ops
