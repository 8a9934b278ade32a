// `quantized_decomposed`: conversions between floats and plain tensors of integers.

#include <limits>
#include <symshape/aten.hpp>

#include "ops/operand_checks.hpp"
#include "ops/quantisation/families.hpp"
#include "ops/quantisation/grids.hpp"

namespace symshape::ops {
namespace {

/// The least and the greatest level that `dtype` holds.
std::pair<int64_t, int64_t> level_bounds(OpContext& op, DType dtype) {
  using enum DType;
  if (dtype == float8_e5m2) return {-57344, 57344};
  if (dtype == float8_e4m3fn) return {-448, 448};
  const bool is_signed = dtype == int8 || dtype == int16 || dtype == int32;
  op.require(is_signed || dtype == uint8 || dtype == uint16, "{} cannot hold quantised values",
             dtype);
  const int64_t count = int64_t{1} << (8 * item_size(dtype));
  return is_signed ? std::pair(-count / 2, count / 2 - 1) : std::pair(int64_t{0}, count - 1);
}

/// Bounds that are tensors are not seen.
void require_levels(OpContext& op, const Value& min, const Value& max, DType dtype) {
  const auto [least, greatest] = level_bounds(op, dtype);
  if (min.is_tensor() || max.is_tensor()) return;
  op.require(min.as_int() >= least && max.as_int() <= greatest,
             "the levels from {} to {} do not fit {}", min, max, dtype);
}

void require_single_precision(OpContext& op, const Tensor& input) {
  op.require(input.dtype() == DType::float32 || is_half_precision(input.dtype()),
             "input must have single or half precision, but is {}", input);
}

void require_single_numbers(OpContext& op) {
  for (const Value& given : op.arguments().subspan(1)) {
    if (!given.is_tensor()) continue;
    require_numel(op, given.as_tensor(), "a parameter of the grid", 1);
    require_domain(op, given.as_tensor().dtype(), Domain::ordered, "a parameter of the grid");
  }
}

/// A number as it is, and a tensor of one as a tensor without dimensions.
Term single_number(In given) { return given.known().is_tensor() ? fn::reshape(given, {}) : given; }

Term levels_of(In x, const QuantisationGrid& grid, DType dtype) {
  const bool by_tensors = !grid.min.known().is_number();
  const Term level = nearest_level(x, grid);
  return fn::cast({by_tensors ? "aten.clamp.Tensor" : "aten.clamp", {level, grid.min, grid.max}},
                  dtype);
}

Tensor quantise_whole(OpContext& op, const Tensor& input, Unused, Unused, Scalar min, Scalar max,
                      DType dtype) {
  require_single_precision(op, input);
  require_single_numbers(op);
  require_levels(op, min, max, dtype);
  return elementwise(op, {input}, dtype, DType::float32);
}

Value quantise_whole_calls(FormulaContext& c, In input, In scale, In zero_point, In min, In max,
                           DType dtype) {
  const QuantisationGrid grid{single_number(scale), single_number(zero_point), single_number(min),
                              single_number(max)};
  return levels_of(fn::cast(input, DType::float32), grid, dtype).value(c);
}

Tensor dequantise_whole(OpContext& op, const Tensor& input, Unused, Unused, Unused, Unused,
                        DType dtype, std::optional<DType> out_dtype) {
  require_dtype(op, input, "input", dtype);
  require_single_numbers(op);
  level_bounds(op, dtype);
  const DType wanted = out_dtype.value_or(DType::float32);
  return elementwise(op, {input}, to_inexact(wanted), wanted);
}

Value dequantise_whole_calls(FormulaContext& c, In input, In scale, In zero_point, Unused, Unused,
                             Unused, std::optional<DType> out_dtype) {
  const Term levels = fn::cast(input, to_inexact(out_dtype.value_or(DType::float32)));
  return ((levels - single_number(zero_point)) * single_number(scale)).value(c);
}

/// Eager computes with the channels first, which settles ties in the order of the strides.
struct ChannelsFirst {
  ChannelsFirst(OpContext& op, const Tensor& input, const Tensor& scales, int64_t given)
      : rank(input.rank()), axis(op.axis(given, rank)) {
    require_rank(op, input, "input", 1, kAnyRank);
    require_rank(op, scales, "scales", 1, kAnyRank);
    channels = scales.size(0);
  }

  Term swapped(In x) const { return {"aten.transpose.int", {x, 0, axis}}; }
  Term spread(In vector) const {
    return fn::reshape(vector, joined({channels}, Dims(rank - 1, 1)));
  }

  int64_t rank;
  int64_t axis;
  SymInt channels;
};

Value quantise_channels(FormulaContext& c, In input, In scales, In zero_points, int64_t axis,
                        Scalar min, Scalar max, DType dtype) {
  require_single_precision(c, input.operand());
  require_levels(c, min, max, dtype);
  const ChannelsFirst order(c, input.operand(), scales.operand(), axis);
  const Term level = nearest_level(order.swapped(fn::cast(input, DType::float32)),
                                   {order.spread(scales), order.spread(zero_points)});
  return fn::cast(order.swapped(fn::clamp(level, min, max)), dtype).value(c);
}

Value dequantise_channels(FormulaContext& c, In input, In scales, In zero_points, int64_t axis,
                          Scalar min, Scalar max, DType dtype, std::optional<DType> out_dtype) {
  require_dtype(c, input.operand(), "input", dtype);
  require_levels(c, min, max, dtype);
  const ChannelsFirst order(c, input.operand(), scales.operand(), axis);
  Term levels = order.swapped(input);
  if (!zero_points.is_none()) levels = levels - order.spread(zero_points);
  const Term values = levels * order.spread(scales);
  return order.swapped(fn::cast(values, out_dtype.value_or(DType::float32))).value(c);
}

/// Here the zero point is added before the rounding.
Term token_levels(In x, const QuantisationGrid& grid, DType dtype) {
  const Term level("aten.round", {x * (1.0 / grid.scale) + grid.zero_point});
  return fn::cast(fn::clamp(level, grid.min, grid.max), dtype);
}

Value quantise_tokens(FormulaContext& c, In input, In scales, In zero_points, Scalar min,
                      Scalar max, DType dtype) {
  require_levels(c, min, max, dtype);
  const SymInt tokens = product(drop_last(input->sizes(), input->rank() > 0 ? 1 : 0));
  require_numel(c, scales.operand(), "scales", tokens);
  require_numel(c, zero_points.operand(), "zero_points", tokens);
  return token_levels(input, {scales, zero_points, min, max}, dtype).value(c);
}

Value dequantise_tokens(FormulaContext& c, In input, In scales, In zero_points, Unused, Unused,
                        Unused, DType output_dtype) {
  return fn::cast((input - zero_points) * scales, output_dtype).value(c);
}

Term in_groups(FormulaContext& c, const Tensor& input, const Tensor& scales, SymInt size) {
  require_rank(c, input, "input", 2);
  c.require(size > 1, "group_size must be at least 2, but is {}", size);
  if (c.guard(size > input.size(1) && scales.size(-1) == 1)) size = input.size(1);
  c.require(size > 0, "the rows of {} must not be empty", input);
  c.require(input.size(1) % size == 0, "the rows of {} are no groups of {}", input, size);
  return aten::reshape(c, input, {input.size(0) * floordiv(input.size(1), size), size});
}

Term per_group(In given) { return fn::reshape(given, {given->numel(), 1}); }

Value quantise_groups(FormulaContext& c, In input, In scales, In zero_points, In min, In max,
                      DType dtype, SymInt group_size) {
  const Term groups = in_groups(c, input.operand(), scales.operand(), group_size);
  const Term levels =
      token_levels(groups, {per_group(scales), per_group(zero_points), min, max}, dtype);
  return fn::reshape(levels, input->sizes()).value(c);
}

Value dequantise_groups(FormulaContext& c, In input, In scales, In zero_points, Unused, Unused,
                        Unused, SymInt group_size, DType output_dtype) {
  const Term groups = in_groups(c, input.operand(), scales.operand(), group_size);
  const Term levels = groups - (zero_points.is_none() ? Term(0) : per_group(zero_points));
  return fn::cast(fn::reshape(levels * per_group(scales), input->sizes()), output_dtype).value(c);
}

Value typed_grid(FormulaContext& c, In scale, In zero_point) {
  return fn::listed({fn::cast(scale, DType::float64), fn::cast(zero_point, DType::int64)}).value(c);
}

template <bool kSymmetric>
Value choose_grid(FormulaContext& c, In input, int64_t min, int64_t max, In eps, DType dtype) {
  require_single_precision(c, input.operand());
  level_bounds(c, dtype);
  c.require(min <= 0 && max >= 0 && min < max, "the levels from {} to {} must hold 0 and more", min,
            max);
  const Term low = fn::reshape(fn::clamp_max(fn::amin(input), 0), {1});
  const Term high = fn::reshape(fn::clamp_min(fn::amax(input), 0), {1});
  const Term span = kSymmetric ? Term("aten.maximum", {-low, high}) * 2 : high - low;
  const double steps = static_cast<double>(max) - static_cast<double>(min);
  const Term scale = fn::clamp_min(fn::cast(span / steps, DType::float32), eps);
  const Term zero_point = kSymmetric
                              ? fn::filled({1}, dtype == DType::uint8 ? 128 : 0, DType::int64)
                              : fn::clamp(min - Term("aten.round", {low / scale}), min, max);
  return typed_grid(c, scale, zero_point);
}

Value choose_token_grids(FormulaContext& c, In input, DType dtype) {
  c.require(dtype == DType::int8, "dtype must be int8, but is {}", dtype);
  Term largest = fn::amax(fn::abs(input), -1, true);
  if (input->dtype() == DType::float16) largest = fn::cast(largest, DType::float32);
  const Term scales = fn::clamp_min(largest, 1e-5) / 127;
  return fn::listed({scales, {"aten.zeros_like", {scales}}}).value(c);
}

Value choose_lopsided_token_grids(FormulaContext& c, In input) {
  constexpr int64_t kMin = -128;
  constexpr int64_t kMax = 127;
  const Term zero = fn::cast(0, input->dtype());
  const Term low("aten.minimum", {fn::amin(input, -1, true), zero});
  const Term high("aten.maximum", {fn::amax(input, -1, true), zero});
  const Term scale = fn::clamp_min((high - low) / double{kMax - kMin},
                                   double{std::numeric_limits<float>::epsilon()});
  const Term from_low = low / scale;
  const Term from_high = high / scale;
  const Term zero_point =
      fn::where((from_low + kMin) + (from_high + kMax) > 0, kMin - from_low, kMax - from_high);
  return typed_grid(c, scale, {"aten.round", {fn::clamp(zero_point, kMin, kMax)}});
}

Tensor fake_quantise_channels(OpContext& op, const Tensor& input, const Tensor& scales,
                              const Tensor& zero_points, int64_t axis) {
  require_dtype(op, input, "input", DType::float32);
  op.require(axis >= 0 && axis < input.rank(), "axis {} must be a dimension of {}", axis, input);
  for (const Tensor& given : {scales, zero_points}) {
    require_rank(op, given, "each of scales and zero_points", 1);
    require_broadcasts_to(op, given.sizes(), {input.size(axis)}, "each of scales and zero_points");
  }
  return elementwise(op, {input}, DType::float32);
}

Value fake_quantise_channels_calls(FormulaContext& c, In input, In scales, In zero_points,
                                   int64_t axis, In min, In max) {
  const Term step = fn::cast(along_channels(scales, axis, input->rank()), DType::float32);
  const Term zero = fn::cast(along_channels(zero_points, axis, input->rank()), DType::int32);
  return snapped(input, {step, zero, min, max}).value(c);
}

}  // namespace

void register_integer_conversions(Registry& registry) {
  Family family(registry, "quantized_decomposed");
  // These read their tensors as numbers.
  Family whole(registry, "quantized_decomposed", {.differentiable = 0});
  for (const std::string overload : {"", ".tensor", ".tensor2"}) {
    whole.def("quantize_per_tensor" + overload, quantise_whole).decomposition(quantise_whole_calls);
    whole.def("dequantize_per_tensor" + overload, dequantise_whole)
        .decomposition(dequantise_whole_calls);
  }
  family.def("quantize_per_channel", quantise_channels);
  family.def("dequantize_per_channel", dequantise_channels);
  family.def("quantize_per_token", quantise_tokens);
  family.def("dequantize_per_token", dequantise_tokens);
  family.def("quantize_per_channel_group", quantise_groups);
  family.def("dequantize_per_channel_group", dequantise_groups);
  family.def("choose_qparams.tensor", choose_grid<false>);
  family.def("choose_qparams_symmetric.tensor", choose_grid<true>);
  family.def("choose_qparams_per_token", choose_token_grids);
  family.def("choose_qparams_per_token_asymmetric", choose_lopsided_token_grids);
  family.def("_choose_qparams_per_token_asymmetric_impl", choose_lopsided_token_grids);
  family.def("fake_quant_per_channel", fake_quantise_channels)
      .decomposition(fake_quantise_channels_calls);
  family.def("convert_element_type.no_fuse", same_as<"aten._to_copy">);
}

}  // namespace symshape::ops
