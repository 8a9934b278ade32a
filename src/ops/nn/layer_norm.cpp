// Normalisations over the last dimensions: layer norm and RMS norm.

#include <limits>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/nn/norm_parameters.hpp"
#include "ops/nn/normalisation.hpp"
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
  parameter_dtype(op, input, {weight, bias});
  return op.empty(input.sizes(), input.dtype());
}

Tensors native_layer_norm(OpContext& op, const Tensor& input, const Dims& shape,
                          const Tensor& weight, const Tensor& bias) {
  const Tensor output = layer_norm(op, input, shape, weight, bias);
  const Dims sizes = statistics_sizes(input, shape);
  const DType dtype = saved_dtype(op, input, parameter_dtype(op, input, {weight, bias}));
  return {output, op.empty(sizes, dtype), op.empty(sizes, dtype)};
}

Tensors layer_norm_backward(OpContext& op, const Tensor& grad_out, const Tensor& input,
                            const Dims& shape, const Tensor& mean, const Tensor& rstd,
                            const Tensor& weight, const Tensor& bias, const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 3);
  require_normalised_shape(op, input, shape, weight, bias);
  const DType dtype = gradient_dtype(op, input, {weight, bias}, {mean, rstd});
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

Normalisation over_rows(FormulaContext& c, const Tensor& input, const Dims& shape,
                        const Tensor& mean, const Tensor& rstd, const Tensor& weight) {
  const Dims sizes = statistics_sizes(input, shape);
  return widened(c, {input, in_sizes(c, mean, sizes), in_sizes(c, rstd, sizes), weight,
                     dims_between(input.rank() - shape.ssize(), input.rank())});
}

Ints row_dims(const Tensor& input, const Dims& shape) {
  return dims_between(0, input.rank() - shape.ssize());
}

Tensor layer_norm_formula(FormulaContext& c, const Tensor& input, const Dims& shape,
                          const Tensor& weight, const Tensor& bias, Scalar eps) {
  return aten::native_layer_norm(c, input, shape, weight, bias, eps)[0];
}

Tensor layer_norm_jvp(JvpContext& c, const Tensor& input, const Dims& shape, const Tensor& weight,
                      const Tensor& bias) {
  const Normalisation given =
      with_live_statistics(c, over_rows(c, input, shape, c.result(1), c.result(2), weight));
  return normalisation_tangents(
      c, given, {tangent_if_any(c, input), tangent_if_any(c, weight), tangent_if_any(c, bias)})[0];
}

void layer_norm_vjp(VjpContext& c, const Tensor& input, const Dims& shape, const Tensor& weight,
                    const Tensor& bias) {
  give_each(c, {input, weight, bias},
            aten::native_layer_norm_backward(c, c.cotangent(), input, shape, c.result(1),
                                             c.result(2), weight, bias,
                                             {c.wants(input), c.wants(weight), c.wants(bias)}));
}

/// For parameters that differ between the examples.
Value layer_norm_batch(BatchContext& c, const Tensor& input, const Dims& shape,
                       const Tensor& weight, const Tensor& bias, Scalar eps) {
  if (!c.is_batched(weight) && !c.is_batched(bias)) return {};
  const Tensors plain = aten::native_layer_norm(c, widened(c, c.whole(input)), shape, {}, {}, eps);
  const Tensors parameters{aligned(c, weight, input.rank()), aligned(c, bias, input.rank())};
  const DType saved = c.example_result(1).dtype();
  return Tensors{in_dtype(c, affine(c, plain[0], parameters[0], parameters[1]), input.dtype()),
                 in_dtype(c, plain[1], saved), in_dtype(c, plain[2], saved)};
}

Tensors layer_norm_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                                    const Dims& shape, const Tensor& mean, const Tensor& rstd,
                                    const Tensor& weight, const Tensor& bias,
                                    const Value& output_mask) {
  const Normalisation given =
      with_live_statistics(c, over_rows(c, input, shape, mean, rstd, weight));
  const Tensors found =
      normalisation_gradients(c, given, in_sizes(c, grad_out, input.sizes()),
                              row_dims(input, shape), GradientMask(c, output_mask, 3).bits());
  const DType dtype = gradient_dtype(c, input, {weight, bias}, {mean, rstd});
  return {in_dtype(c, found[0], input.dtype()), in_dtype(c, found[1], dtype),
          in_dtype(c, found[2], dtype)};
}

/// Keeps the kernel for the input's gradient. It would sum the parameters' over the whole batch.
Value layer_norm_backward_batch(BatchContext& c, const Tensor& grad_out, const Tensor& input,
                                const Dims& shape, const Tensor& mean, const Tensor& rstd,
                                const Tensor& weight, const Tensor& bias,
                                const Value& output_mask) {
  if (c.is_batched(weight) || c.is_batched(bias)) return {};
  const GradientMask wanted(c, output_mask, 3);
  const Tensor rows = stacked(c, input);
  const Tensor gradient = in_sizes(c, stacked(c, grad_out), rows.sizes());
  Tensors found(3);
  if (wanted[0]) {
    // The kernel takes it on trust that these are contiguous.
    const Tensors saved{aten::contiguous(c, stacked(c, mean)),
                        aten::contiguous(c, stacked(c, rstd))};
    found[0] = aten::native_layer_norm_backward(c, gradient, rows, shape, saved[0], saved[1],
                                                weight, bias, {true, false, false})[0];
  }
  // With the statistics that were saved, the weight's gradient would have no derivative by them.
  Tensor standard;
  if (wanted[1]) {
    const Tensors saved{stacked(c, mean), stacked(c, rstd)};
    standard =
        standardised(c, with_live_statistics(c, over_rows(c, rows, shape, saved[0], saved[1], {})));
  }
  const Ints dims = dims_between(1, rows.rank() - shape.ssize());
  for (const int n : {1, 2}) {
    if (!wanted[n]) continue;
    const Tensor terms = times(c, widened(c, gradient), n == 1 ? standard : Tensor());
    found[n] = in_dtype(c, dims.empty() ? terms : aten::sum_dim_IntList(c, terms, dims),
                        c.example_result(n).dtype());
  }
  return found;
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

/// Whether the target's kernel takes these operands.
bool suits_rms_kernel(OpContext& op, const Tensor& input, const Tensor& weight) {
  return target_of(op).fuses_rms_norm() && is_floating(input.dtype()) &&
         (!weight.defined() || weight.dtype() == input.dtype());
}

Tensor new_inverse_root(OpContext& op, const Tensor& input, const Dims& shape,
                        const Tensor& weight) {
  require_normalised_shape(op, input, shape, weight, {});
  require_inexact(op, input, "input");
  return op.empty(statistics_sizes(input, shape), math_dtype(input.dtype()));
}

Tensors fused_rms_norm(OpContext& op, const Tensor& input, const Dims& shape,
                       const Tensor& weight) {
  const Tensor inverse_root = new_inverse_root(op, input, shape, weight);
  if (suits_rms_kernel(op, input, weight)) {
    return {op.empty(input.sizes(), input.dtype()), inverse_root};
  }
  return {rms_normalised(op, input, inverse_root, weight), inverse_root};
}

/// No kernel runs on an input that looks channels-last.
Tensor rms_norm(OpContext& op, const Tensor& input, const Dims& shape, const Tensor& weight) {
  return rms_normalised(op, input, new_inverse_root(op, input, shape, weight), weight);
}

Tensors rms_by_elements(FormulaContext& c, const Tensor& input, const Dims& shape,
                        const Tensor& weight, Scalar eps) {
  const Tensor wide = widened(c, input);
  const double least = to_real(wide.dtype()) == DType::float64
                           ? std::numeric_limits<double>::epsilon()
                           : std::numeric_limits<float>::epsilon();
  const Tensor power =
      aten::mean_dim(c, aten::pow_Tensor_Scalar(c, wide, 2),
                     dims_between(input.rank() - shape.ssize(), input.rank()), true);
  const Tensor inverse_root =
      aten::rsqrt(c, aten::add_Scalar(c, power, eps.is_none() ? Value(least) : eps));
  return {in_dtype(c, times(c, aten::mul(c, wide, inverse_root), weight), input.dtype()),
          inverse_root};
}

Tensor rms_norm_formula(FormulaContext& c, const Tensor& input, const Dims& shape,
                        const Tensor& weight, Scalar eps) {
  return (suits_rms_kernel(c, input, weight) ? aten::_fused_rms_norm(c, input, shape, weight, eps)
                                             : rms_by_elements(c, input, shape, weight, eps))[0];
}

void rms_norm_vjp(VjpContext& c, const Tensor& input, const Dims& shape, const Tensor& weight) {
  const auto conjugated = [&] {
    const Tensors parts{conj_of(c, input), conj_of(c, c.result(1)),
                        weight.defined() ? conj_of(c, weight) : weight};
    return over_rows(c, parts[0], shape, {}, parts[1], parts[2]);
  };
  if (c.has_cotangent(1) && c.wants(input)) {
    c.give(input, gradient_through_statistics(c, conjugated(), {}, c.cotangent(1)));
  }
  if (!c.has_cotangent(0)) return;
  if (suits_rms_kernel(c, input, weight)) {
    return give_each(c, {input, weight},
                     aten::_fused_rms_norm_backward(c, c.cotangent(), input, shape, c.result(1),
                                                    weight, {c.wants(input), c.wants(weight)}));
  }
  const unsigned wanted = (c.wants(input) ? 1U : 0U) | (c.wants(weight) ? 2U : 0U);
  give_each(
      c, {input, weight},
      normalisation_gradients(c, conjugated(), c.cotangent(), row_dims(input, shape), wanted));
}

Tensors rms_norm_backward(OpContext& op, const Tensor& grad_out, const Tensor& input,
                          const Dims& shape, const Tensor& rstd, const Tensor& weight,
                          const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 2);
  require_floating(op, input, "input");
  require_numel(op, rstd, "rstd", new_inverse_root(op, input, shape, weight).numel());
  require_numel(op, grad_out, "grad_out", input.numel());
  require_dtype(op, grad_out, "grad_out", input.dtype());
  op.require(!wanted[1] || weight.defined(), "output_mask asks for the gradient of no weight");
  return {wanted[0] ? op.empty(input.sizes(), input.dtype()) : Tensor(),
          wanted[1] ? op.empty(shape, weight.dtype()) : Tensor()};
}

Tensors rms_norm_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                                  const Dims& shape, const Tensor& rstd, const Tensor& weight,
                                  const Value& output_mask) {
  const Normalisation given = over_rows(c, input, shape, {}, rstd, weight);
  const Tensors found =
      normalisation_gradients(c, given, in_sizes(c, grad_out, input.sizes()),
                              row_dims(input, shape), GradientMask(c, output_mask, 2).bits());
  return {in_dtype(c, found[0], input.dtype()),
          in_dtype(c, found[1], (weight.defined() ? weight : input).dtype())};
}

}  // namespace

void register_layer_norms(Registry& registry) {
  Family family(registry, "aten", {.batching = Batching::leading});
  family.def("layer_norm", layer_norm).decomposition(layer_norm_formula);
  family.def("native_layer_norm", native_layer_norm)
      .differentiable(0b1)
      .jvp(layer_norm_jvp)
      .vjp(layer_norm_vjp)
      .batch(layer_norm_batch);
  family.def("rms_norm", rms_norm).decomposition(rms_norm_formula);
  family.def("_fused_rms_norm", fused_rms_norm).vjp(rms_norm_vjp).decomposition(rms_by_elements);

  Family gradients(registry, "aten");
  gradients.def("native_layer_norm_backward", layer_norm_backward)
      .shape_only("bias")
      .batch(layer_norm_backward_batch)
      .decomposition(layer_norm_backward_formula);
  gradients.def("_fused_rms_norm_backward", rms_norm_backward)
      .decomposition(rms_norm_backward_formula);
}

}  // namespace symshape::ops
