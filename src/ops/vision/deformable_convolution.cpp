// A convolution that moves each tap of its kernel by a learnt offset.

#include "ops/nn/grid_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/vision/vision.hpp"

namespace symshape::ops {
namespace {

/// The arguments that the operator and its gradient share.
struct Deformation {
  Deformation(OpContext& op, Arguments given)
      : input(given[0].as_tensor()),
        weight(given[1].as_tensor()),
        offset(given[2].as_tensor()),
        mask(given[3].as_tensor()),
        bias(given[4].as_tensor()),
        stride{given[5].as_int(), given[6].as_int()},
        padding{given[7].as_int(), given[8].as_int()},
        dilation{given[9].as_int(), given[10].as_int()},
        groups(given[11].as_int()),
        offset_groups(given[12].as_int()),
        use_mask(op.guard(given[13].as_bool())) {
    check(op);
  }

  SymInt taps() const { return weight.size(2) * weight.size(3); }
  SymInt positions() const { return sizes[2] * sizes[3]; }

  Tensor input, weight, offset, mask, bias;
  Dims stride, padding, dilation;
  SymInt groups, offset_groups;
  bool use_mask;
  Dims sizes;  ///< Of the result.

 private:
  void check(OpContext& op) {
    require_floating(op, input, "input");
    require_rank(op, input, "input", 4);
    require_rank(op, weight, "weight", 4);
    require_filled(op, weight, "weight", 2);
    require_at_least(op, stride, "stride", 1);
    require_at_least(op, padding, "padding", 0);
    require_at_least(op, dilation, "dilation", 1);
    require_at_least(op, {groups, offset_groups}, "groups and offset_groups", 1);
    op.require(weight.size(1) * groups == input.size(1) && weight.size(0) % groups == 0,
               "weight {} does not fit input {} in {} groups", weight, input, groups);
    op.require(input.size(1) % offset_groups == 0, "the channels of {} must be a multiple of {}",
               input, offset_groups);
    sizes = {input.size(0), weight.size(0)};
    for (int64_t dim = 0; dim < 2; ++dim) {
      sizes.push_back(window_count(
          input.size(2 + dim), {weight.size(2 + dim), stride[dim], padding[dim], dilation[dim]}));
      op.require(sizes.back() > 0, "weight {} does not fit in input {}", weight, input);
    }
    require_sizes(op, offset, "offset", {sizes[0], offset_groups * 2 * taps(), sizes[2], sizes[3]});
    if (use_mask) {
      require_sizes(op, mask, "mask", {sizes[0], offset_groups * taps(), sizes[2], sizes[3]});
    }
    require_rank(op, mask, "mask", 1, kAnyRank);
    op.require(mask.size(0) == sizes[0], "mask {} must have the batch of input {}", mask, input);
    require_numel(op, bias, "bias", sizes[1]);
    require_dtype(op, weight, "weight", input.dtype());
    require_dtype(op, offset, "offset", input.dtype());
    require_dtype(op, mask, "mask", input.dtype());
  }
};

Tensor deform_conv2d(OpContext& op) {
  const Deformation given(op, op.arguments());
  const DType dtype = given.input.dtype();
  const bool adds_bias = given.bias.defined() && promote(dtype, given.bias.dtype()) != dtype &&
                         !guard_corner(op, given.sizes[0] == 0);
  return op.empty(given.sizes, adds_bias ? promote(dtype, given.bias.dtype()) : dtype);
}

Tensors deform_conv2d_backward(OpContext& op, const Tensor& grad) {
  const Deformation given(op, op.arguments().subspan(1));
  require_sizes(op, grad, "grad", given.sizes);
  require_dtype(op, grad, "grad", given.input.dtype());
  require_dtype(op, given.bias, "bias", given.input.dtype());
  require_rank(op, given.bias, "bias", 1);
  Tensors gradients;
  for (const Tensor& operand : {given.input, given.weight, given.offset, given.mask, given.bias}) {
    gradients.push_back(op.empty(operand.sizes(), grad.dtype()));
  }
  return gradients;
}

/// The input is sampled at every tap, which gives the columns of a matrix product. Each group of
/// offsets is a sample of its own.
struct DeformedColumns {
  DeformedColumns(FormulaContext& context, const Deformation& arguments)
      : c(context), given(arguments) {
    const DType dtype = given.input.dtype();
    const SymInt samples = given.sizes[0] * given.offset_groups;
    const Dims kernel = take_last(given.weight.sizes(), 2);
    planes = reshaped(c, given.input,
                      {samples, floordiv(given.input.size(1), given.offset_groups),
                       given.input.size(2), given.input.size(3)});
    const Tensor offsets = reshaped(
        c, given.offset, {samples, kernel[0], kernel[1], 2, given.sizes[2], given.sizes[3]});
    Tensors coordinates;
    for (const int64_t dim : {1, 0}) {
      const Tensor taps =
          aten::mul(c, counting(c, kernel[dim], 3 - dim, dtype), given.dilation[dim]);
      const Tensor undeformed =
          aten::add(c, taps, counting(c, given.sizes[2 + dim], 1 - dim, dtype), given.stride[dim]);
      const Tensor place = aten::add(c, aten::select_int(c, offsets, 3, dim), undeformed);
      // A grid runs from -1 to 1 between the outer edges of the pixels.
      const SymInt extent = given.input.size(2 + dim);
      const Tensor doubled =
          aten::add(c, aten::mul(c, place, 2), 1 - extent - 2 * given.padding[dim]);
      coordinates.push_back(aten::div(c, doubled, extent));
    }
    grid =
        reshaped(c, aten::stack(c, coordinates, -1), {samples, given.taps(), given.positions(), 2});
    sampled = aten::grid_sampler_2d(c, planes, grid, +kBilinear, +kPadZeros, false);
    if (given.use_mask)
      mask = reshaped(c, given.mask, {samples, 1, given.taps(), given.positions()});
    const SymInt depth = given.weight.size(1) * given.taps();
    columns =
        reshaped(c, masked(sampled), {given.sizes[0], given.groups, depth, given.positions()});
    filters =
        reshaped(c, given.weight, {given.groups, floordiv(given.sizes[1], given.groups), depth});
  }

  Tensor masked(const Tensor& taps) const {
    return mask.defined() ? aten::mul(c, taps, mask) : taps;
  }

  FormulaContext& c;
  const Deformation& given;
  Tensor planes, grid, sampled, mask, columns, filters;
};

Tensor deform_by_sampling(FormulaContext& c) {
  const Deformation given(c, c.arguments());
  const DeformedColumns made(c, given);
  const Tensor product = reshaped(c, aten::matmul(c, made.filters, made.columns), given.sizes);
  return aten::add(c, product, reshaped(c, given.bias, {given.sizes[1], 1, 1}));
}

Tensors deform_gradients_by_sampling(FormulaContext& c, const Tensor& grad) {
  const Deformation given(c, c.arguments().subspan(1));
  const DeformedColumns made(c, given);
  const Tensor rows =
      reshaped(c, grad, {given.sizes[0], given.groups, made.filters.size(1), given.positions()});
  const Tensor of_filters =
      aten::sum_dim_IntList(c, aten::matmul(c, rows, aten::mT(c, made.columns)), {0});
  const Tensor of_taps =
      reshaped(c, aten::matmul(c, aten::mT(c, made.filters), rows), made.sampled.sizes());
  const Tensors of_sampling = aten::grid_sampler_2d_backward(
      c, made.masked(of_taps), made.planes, made.grid, +kBilinear, +kPadZeros, false, {true, true});
  Tensors of_offsets;
  for (const int64_t dim : {0, 1}) {
    const Tensor doubled = aten::mul(c, aten::select_int(c, of_sampling[1], -1, 1 - dim), 2);
    of_offsets.push_back(aten::div(c, doubled, given.input.size(2 + dim)));
  }
  const Tensor of_mask = given.use_mask
                             ? aten::sum_dim_IntList(c, aten::mul(c, of_taps, made.sampled), {1})
                             : zeros_for(c, given.mask);
  return {reshaped(c, of_sampling[0], given.input.sizes()),
          reshaped(c, of_filters, given.weight.sizes()),
          reshaped(c, aten::stack(c, of_offsets, 2), given.offset.sizes()),
          reshaped(c, of_mask, given.mask.sizes()), aten::sum_dim_IntList(c, grad, {0, 2, 3})};
}

void deform_conv2d_vjp(VjpContext& c) {
  constexpr std::size_t kOperands = 5;
  Values arguments(c.arguments().begin(), c.arguments().end());
  arguments.insert(arguments.begin(), c.cotangent());
  const Value gradients = c.context().call("torchvision._deform_conv2d_backward", arguments);
  for (std::size_t n = 0; n < kOperands; ++n) {
    c.give(c.arguments()[n].as_tensor(), gradients.as_list()[n].as_tensor());
  }
}

}  // namespace

void register_deformable_convolution(Registry& registry) {
  Family family(registry, "torchvision");
  family.def("deform_conv2d", deform_conv2d)
      .vjp(deform_conv2d_vjp)
      .decomposition(deform_by_sampling);
  family.def("_deform_conv2d_backward", deform_conv2d_backward)
      .decomposition(deform_gradients_by_sampling);
}

}  // namespace symshape::ops
