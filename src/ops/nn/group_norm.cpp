// Group norm, which normalises each group of channels of each sample.

#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/nn/norm_parameters.hpp"
#include "ops/nn/normalisation.hpp"
#include "ops/parts/memory_format.hpp"

namespace symshape::ops {
namespace {

void require_groups(OpContext& op, SymInt channels, SymInt groups, const Tensor& weight,
                    const Tensor& bias) {
  op.require(groups > 0, "the number of groups must be positive, but is {}", groups);
  op.require(channels % groups == 0, "{} channels cannot be split into {} groups", channels,
             groups);
  require_sizes(op, weight, "weight", {channels});
  require_sizes(op, bias, "bias", {channels});
}

Tensor new_grouped(OpContext& op, const Tensor& input) {
  return op.empty_strided(target_of(op).group_norm_layout(op, input), input.dtype());
}

Tensor group_norm(OpContext& op, const Tensor& input, SymInt groups, const Tensor& weight,
                  const Tensor& bias) {
  require_rank(op, input, "input", 2, kAnyRank);
  require_groups(op, input.size(1), groups, weight, bias);
  parameter_dtype(op, input, {weight, bias});
  return new_grouped(op, input);
}

void require_dense_in_its_format(OpContext& op, const Tensor& tensor, std::string_view name) {
  const SymBool plain = is_contiguous(tensor.layout());
  detail::rely_on_layouts(op.env());
  if (plain.is(true) || detail::has_read_guessed_layouts(op)) return;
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
  const DType dtype = parameter_dtype(op, input, {weight, bias});
  return {new_grouped(op, input), op.empty({batch, groups}, dtype),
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
  const DType dtype = parameter_dtype(op, input, {mean, rstd, weight});
  op.require(weight.defined() || (!wanted[1] && !wanted[2]),
             "output_mask asks for the gradients of parameters, but weight is not given");
  return {wanted[0] ? new_grouped(op, input) : Tensor(),
          wanted[1] ? op.empty(weight.sizes(), dtype) : Tensor(),
          wanted[2] ? op.empty(weight.sizes(), dtype) : Tensor()};
}

/// The sizes of a call, by which its tensors are seen as `[sample, group, channel, position]`.
struct Grouping {
  SymInt batch;
  SymInt channels;
  SymInt area;
  SymInt groups;

  Tensor image(FormulaContext& c, const Tensor& tensor) const {
    return in_sizes(c, tensor, {batch, groups, floordiv(channels, groups), area});
  }
  Tensor statistic(FormulaContext& c, const Tensor& tensor) const {
    return in_sizes(c, tensor, {batch, groups, 1, 1});
  }
  Tensor parameter(FormulaContext& c, const Tensor& tensor) const {
    return in_sizes(c, tensor, {groups, floordiv(channels, groups), 1});
  }
  Normalisation of(FormulaContext& c, const Tensor& input, const Tensor& mean, const Tensor& rstd,
                   const Tensor& weight) const {
    return widened(
        c, {image(c, input), statistic(c, mean), statistic(c, rstd), parameter(c, weight), {2, 3}});
  }
};

Tensor group_norm_formula(FormulaContext& c, const Tensor& input, SymInt groups,
                          const Tensor& weight, const Tensor& bias, Scalar eps) {
  return aten::native_group_norm(c, aten::contiguous(c, input), weight, bias, input.size(0),
                                 input.size(1), product(take_last(input.sizes(), input.rank() - 2)),
                                 groups, eps)[0];
}

Tensors group_norm_jvp(JvpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                       SymInt batch, SymInt channels, SymInt area, SymInt groups) {
  const Grouping seen{batch, channels, area, groups};
  const Normalisation given = seen.of(c, input, c.result(1), c.result(2), weight);
  const Tensors found = normalisation_tangents(
      c, given,
      {seen.image(c, tangent_if_any(c, input)), seen.parameter(c, tangent_if_any(c, weight)),
       seen.parameter(c, tangent_if_any(c, bias))},
      true);
  return {in_sizes(c, broadcast_to(c, found[0], given.input.sizes()), input.sizes()),
          in_sizes(c, found[1], {batch, groups}), in_sizes(c, found[2], {batch, groups})};
}

void group_norm_vjp(VjpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                    SymInt batch, SymInt channels, SymInt area, SymInt groups) {
  const Grouping seen{batch, channels, area, groups};
  if (c.wants(input) && (c.has_cotangent(1) || c.has_cotangent(2))) {
    const auto of_statistic = [&](std::size_t n) {
      return c.has_cotangent(n) ? seen.statistic(c, c.cotangent(n)) : Tensor();
    };
    const Tensors parts{of_statistic(1), of_statistic(2)};
    const Normalisation given = seen.of(c, input, c.result(1), c.result(2), {});
    c.give(input,
           in_sizes(c, gradient_through_statistics(c, given, parts[0], parts[1]), input.sizes()));
  }
  if (!c.has_cotangent(0)) return;
  // The kernel takes it on trust that the two lie alike, and sizes the bias's gradient by the
  // weight.
  const Tensors images{aten::contiguous(c, c.cotangent()), aten::contiguous(c, input)};
  const Tensor scale = weight.defined() || !c.wants(bias) ? weight : aten::ones_like(c, bias);
  give_each(c, {input, weight, bias},
            aten::native_group_norm_backward(c, images[0], images[1], c.result(1), c.result(2),
                                             scale, batch, channels, area, groups,
                                             {c.wants(input), c.wants(weight), c.wants(bias)}));
}

Tensors group_norm_batch(BatchContext& c, const Tensor& input, const Tensor& weight,
                         const Tensor& bias, SymInt batch, SymInt channels, SymInt area,
                         SymInt groups, Scalar eps) {
  const bool shared = !c.is_batched(weight) && !c.is_batched(bias);
  const SymInt samples = c.batch_size() * batch;
  const Tensor all = aten::contiguous(c, in_sizes(c, stacked(c, input), {samples, channels, area}));
  Tensors found =
      aten::native_group_norm(c, shared ? all : widened(c, all), shared ? weight : Tensor(),
                              shared ? bias : Tensor(), samples, channels, area, groups, eps);
  if (!shared) {
    const auto for_channels = [&](const Tensor& values) {
      return in_sizes(c, stacked(c, values), {c.batch_size(), 1, channels, 1});
    };
    const Tensors parts{in_sizes(c, found[0], {c.batch_size(), batch, channels, area}),
                        for_channels(weight), for_channels(bias)};
    found[0] = affine(c, parts[0], parts[1], parts[2]);
  }
  for (std::size_t n = 0; n < found.size(); ++n) {
    found[n] = in_dtype(c, shaped_as_result(c, found[n], n), c.example_result(n).dtype());
  }
  return found;
}

Tensors group_norm_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                                    const Tensor& mean, const Tensor& rstd, const Tensor& weight,
                                    SymInt batch, SymInt channels, SymInt area, SymInt groups,
                                    const Value& output_mask) {
  const Grouping seen{batch, channels, area, groups};
  const Normalisation given = seen.of(c, input, mean, rstd, weight);
  Tensors found = normalisation_gradients(c, given, seen.image(c, grad_out), {0, 3},
                                          GradientMask(c, output_mask, 3).bits());
  for (std::size_t n = 0; n < found.size(); ++n) {
    const Tensor& like = n == 0 ? input : weight;
    if (found[n].defined())
      found[n] = in_dtype(c, in_sizes(c, found[n], like.sizes()), like.dtype());
  }
  return found;
}

}  // namespace

void register_group_norms(Registry& registry) {
  Family family(registry, "aten");
  family.def("group_norm", group_norm).decomposition(group_norm_formula);
  family.def("native_group_norm", native_group_norm)
      .jvp(group_norm_jvp)
      .vjp(group_norm_vjp)
      .batch(group_norm_batch);
  family.def("native_group_norm_backward", group_norm_backward)
      .decomposition(group_norm_backward_formula);
}

}  // namespace symshape::ops
