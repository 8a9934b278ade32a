// The derivatives and batch rules of convolutions. Every overload comes down to `convolution`.

#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/nn/convolution.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

Dims one_side(Dims padding) {
  for (SymInt& both : padding) both = floordiv(both, 2);
  return padding;
}

/// The geometry of a call whose last such parameters, from `first` on, are those of `convolution`.
Geometry geometry_at(FormulaContext& c, std::size_t first) {
  const auto dims = [&](std::size_t n) {
    return detail::unbox(c, c.arguments()[first + n], detail::As<Dims>());
  };
  return {dims(0),
          both_sides(dims(1)),
          dims(2),
          c.arguments()[first + 5].as_int(),
          c.guard(c.arguments()[first + 3].as_bool()),
          dims(4)};
}

Geometry forward_geometry(FormulaContext& c) { return geometry_at(c, 3); }
Geometry backward_geometry(FormulaContext& c) { return geometry_at(c, 4); }

Tensor call_convolution(FormulaContext& c, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const Geometry& geometry) {
  return aten::convolution(c, input, weight, bias, geometry.stride, one_side(geometry.padding),
                           geometry.dilation, geometry.transposed, geometry.output_padding,
                           geometry.groups);
}

/// `values` for each channel, such that they broadcast against images of `rank`.
Tensor over_positions(FormulaContext& c, const Tensor& values, int64_t rank) {
  return reshaped(c, values, joined(values.sizes(), Dims(rank - 2, 1)));
}

/// Sums all but the channels, which are dimension `first + 1`, and what comes before `first`.
Tensor sum_for_channels(FormulaContext& c, const Tensor& images, int64_t first = 0) {
  Ints dims{first};
  for (int64_t dim = first + 2; dim < images.rank(); ++dim) dims.push_back(dim);
  return aten::sum_dim_IntList(c, images, dims);
}

/// Pads the end of each dimension by what its padding may have more than its start.
Tensor evenly_padded(FormulaContext& c, const Tensor& input, const Dims& padding) {
  Dims extra;
  bool any = false;
  for (int64_t i = padding.ssize() - 1; i >= 0; --i) {
    const SymInt odd = c.proves(padding[i] % 2 == 0) ? 0 : padding[i] % 2;
    extra.append({0, odd});
    any = any || !odd.is(0);
  }
  return any ? aten::constant_pad_nd(c, input, extra) : input;
}

Tensor convolve_complex(FormulaContext& c, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const Geometry& geometry) {
  const auto parts = [&](const Tensor& whole) {
    return whole.defined() ? Tensors{aten::real(c, whole), aten::imag(c, whole)} : Tensors(2);
  };
  const Tensors x = parts(input);
  const Tensors w = parts(weight);
  const Tensors b = parts(bias);
  const Tensor both_real = convolve(c, x[0], w[0], b[0], geometry);
  const Tensor real = aten::sub(c, both_real, convolve(c, x[1], w[1], {}, geometry));
  const Tensor mixed = convolve(c, x[0], w[1], b[1], geometry);
  return aten::complex(c, real, aten::add(c, mixed, convolve(c, x[1], w[0], {}, geometry)));
}

/// How the result changes with changes of the operands, of which any may be undefined. That of the
/// bias alone is left to broadcast.
Tensor convolution_change(FormulaContext& c, const Tensor& input, const Tensor& weight,
                          const Tensors& changes, const Geometry& geometry) {
  Tensor total;
  if (changes[0].defined()) total = call_convolution(c, changes[0], weight, changes[2], geometry);
  if (changes[1].defined()) {
    const Tensor bias = total.defined() ? Tensor() : changes[2];
    total = plus(c, total, call_convolution(c, input, changes[1], bias, geometry));
  }
  if (total.defined() || !changes[2].defined()) return total;
  return over_positions(c, changes[2], input.rank());
}

Tensor convolution_jvp(JvpContext& c, const Tensor& input, const Tensor& weight,
                       const Tensor& bias) {
  const Tensors changes{tangent_if_any(c, input), tangent_if_any(c, weight),
                        tangent_if_any(c, bias)};
  return convolution_change(c, input, weight, changes, forward_geometry(c));
}

void convolution_vjp(VjpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias) {
  const Tensors gradients =
      convolution_gradients(c, c.cotangent(), input, weight, forward_geometry(c),
                            {c.wants(input), c.wants(weight), c.wants(bias)});
  give_each(c, {input, weight, bias}, gradients);
}

/// Each example's channels are a group of their own.
Geometry in_more_groups(const BatchContext& c, Geometry geometry) {
  geometry.groups *= c.batch_size();
  return geometry;
}

Tensor convolution_batch(BatchContext& c, const Tensor& input, const Tensor& weight,
                         const Tensor& bias) {
  const Geometry geometry = forward_geometry(c);
  if (c.is_batched(weight)) {
    const bool shares_input = !c.is_batched(input) && geometry.groups.is(1) && !geometry.transposed;
    const Tensor images = shares_input ? input : folded(c, input, 1);
    const Tensor filters = folded(c, weight);
    return unfolded(c,
                    call_convolution(c, images, filters, folded(c, bias),
                                     shares_input ? geometry : in_more_groups(c, geometry)),
                    1);
  }
  const bool adds_later = c.is_batched(bias);
  const Tensor images = c.is_batched(input) ? folded(c, input) : input;
  Tensor result = call_convolution(c, images, weight, adds_later ? Tensor() : bias, geometry);
  if (c.is_batched(input)) result = unfolded(c, result);
  if (!adds_later) return result;
  return aten::add(c, result,
                   over_positions(c, aten::unsqueeze(c, c.whole(bias), 1), input.rank()));
}

/// The gradients of the input and of the weight, with `changed` in the places of those operands.
Tensors gradients_at(FormulaContext& c, const Tensor& grad_output, const Tensors& operands,
                     const Tensors& changed, const Geometry& geometry, WantedGradients wanted) {
  return convolution_gradients(
      c, grad_output, changed[0].defined() ? changed[0] : operands[0],
      changed[1].defined() ? changed[1] : operands[1], geometry,
      {wanted.input && changed[1].defined(), wanted.weight && changed[0].defined(), false});
}

WantedGradients asked_of_backward(FormulaContext& c) {
  const GradientMask mask(c, c.arguments().back(), 3);
  return {mask[0], mask[1], mask[2]};
}

Tensors convolution_backward_jvp(JvpContext& c, const Tensor& grad_output, const Tensor& input,
                                 const Tensor& weight) {
  const Geometry geometry = backward_geometry(c);
  const WantedGradients asked = asked_of_backward(c);
  const Tensors changed{tangent_if_any(c, input), tangent_if_any(c, weight)};
  Tensors total = gradients_at(c, grad_output, {input, weight}, changed, geometry, asked);
  if (!c.has_tangent(grad_output)) return total;
  const Tensors linear =
      convolution_gradients(c, c.tangent(grad_output), input, weight, geometry, asked);
  for (std::size_t n = 0; n < total.size(); ++n) total[n] = plus(c, total[n], linear[n]);
  return total;
}

void convolution_backward_vjp(VjpContext& c, const Tensor& grad_output, const Tensor& input,
                              const Tensor& weight) {
  const Geometry geometry = backward_geometry(c);
  const GradientMask asked(c, c.arguments().back(), 3);
  Tensors changes(3);
  for (int n = 0; n < 3; ++n) {
    if (asked[n] && c.has_cotangent(n)) changes[n] = c.cotangent(n);
  }
  give_each(c, {input, weight},
            gradients_at(c, grad_output, {input, weight}, changes, geometry,
                         {c.wants(input), c.wants(weight), false}));
  if (!c.wants(grad_output)) return;
  const Tensor change = convolution_change(c, input, weight, changes, geometry);
  if (change.defined()) c.give(grad_output, broadcast_to(c, change, grad_output.sizes()));
}

Tensors convolution_backward_batch(BatchContext& c, const Tensor& grad_output, const Tensor& input,
                                   const Tensor& weight) {
  const Geometry geometry = backward_geometry(c);
  const WantedGradients asked = asked_of_backward(c);
  Tensors results(3);
  const bool by_samples = asked.input && !c.is_batched(weight);
  if (by_samples) {
    const Tensor joined = folded(c, grad_output);
    const Tensors found =
        convolution_gradients(c, joined, folded(c, input), weight, geometry, {true, false, false});
    results[0] = unfolded(c, found[0]);
  }
  const WantedGradients by_groups{asked.input && !by_samples, asked.weight, false};
  if (by_groups.input || by_groups.weight) {
    const Tensors joined{folded(c, grad_output, 1), folded(c, input, 1), folded(c, weight)};
    const Tensors found = convolution_gradients(c, joined[0], joined[1], joined[2],
                                                in_more_groups(c, geometry), by_groups);
    if (by_groups.input) results[0] = unfolded(c, found[0], 1);
    if (by_groups.weight) results[1] = unfolded(c, found[1], 0, 1);
  }
  if (asked.bias) {
    results[2] = sum_for_channels(c, c.whole(grad_output), c.is_batched(grad_output) ? 1 : 0);
  }
  return results;
}

}  // namespace

Tensor convolve(FormulaContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                const Geometry& geometry) {
  if (input.rank() < weight.rank()) {
    return aten::squeeze_dim(c, convolve(c, aten::unsqueeze(c, input, 0), weight, bias, geometry),
                             0);
  }
  if (is_complex(input.dtype())) return convolve_complex(c, input, weight, bias, geometry);
  const Tensor padded = evenly_padded(c, input, geometry.padding);
  return call_convolution(c, padded, weight, bias, geometry);
}

Tensors convolution_gradients(FormulaContext& c, const Tensor& grad_output, const Tensor& input,
                              const Tensor& weight, const Geometry& geometry,
                              WantedGradients wanted) {
  // Asked for the bias alone, some kernels compute the weight's gradient too.
  const bool with_bias = wanted.bias && wanted.weight;
  Tensors gradients(3);
  if (wanted.input || wanted.weight) {
    const std::optional<Dims> bias_sizes =
        with_bias ? std::optional(Dims{grad_output.size(1)}) : std::nullopt;
    const Dims output_padding = geometry.transposed ? geometry.output_padding : Dims{0};
    gradients = aten::convolution_backward(
        c, grad_output, input, weight, bias_sizes, geometry.stride, one_side(geometry.padding),
        geometry.dilation, geometry.transposed, output_padding, geometry.groups,
        {wanted.input, wanted.weight, with_bias});
  }
  if (wanted.bias && !with_bias) gradients[2] = sum_for_channels(c, grad_output);
  return gradients;
}

void add_convolution_formulas(Definition definition) {
  definition.jvp(convolution_jvp).vjp(convolution_vjp).batch(convolution_batch);
}

void add_convolution_backward_formulas(Definition definition) {
  definition.jvp(convolution_backward_jvp)
      .vjp(convolution_backward_vjp)
      .batch(convolution_backward_batch);
}

Tensors convolution_double_backward(FormulaContext& c, const Tensor& of_input,
                                    const Tensor& of_weight, const Tensor& of_bias,
                                    const Tensor& grad_output, const Tensor& weight,
                                    const Tensor& input, const Dims& stride, const Dims& padding,
                                    const Dims& dilation, bool transposed,
                                    const Dims& output_padding, SymInt groups) {
  const Geometry geometry{stride, both_sides(padding), dilation,
                          groups, transposed,          output_padding};
  const Tensors changes{of_input, of_weight, of_bias};
  const Tensor change = convolution_change(c, input, weight, changes, geometry);
  const Tensors gradients =
      gradients_at(c, grad_output, {input, weight}, changes, geometry, {true, true, false});
  return {change.defined() ? broadcast_to(c, change, grad_output.sizes()) : change, gradients[0],
          gradients[1]};
}

}  // namespace symshape::ops
