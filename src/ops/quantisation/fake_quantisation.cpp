// Rounding to a grid without leaving the floating dtype, as in training for quantisation.

#include <symshape/aten.hpp>

#include "ops/operand_checks.hpp"
#include "ops/quantisation/families.hpp"
#include "ops/quantisation/grids.hpp"

namespace symshape::ops {
namespace {

/// The result, and the mask of the elements that are in range.
Tensors rounded_with_mask(OpContext& op, const Tensor& self, SymInt min, SymInt max) {
  require_floating(op, self, "self");
  op.require(min <= max, "quant_min {} must not exceed quant_max {}", min, max);
  const Tensor result = new_like(op, self);
  return {result, op.empty_strided(result.layout(), DType::boolean)};
}

Value through_mask_jvp(JvpContext& c, const Tensor& self) {
  return c.has_tangent(self) ? aten::mul(c, c.tangent(self), c.result(1)) : Tensor();
}

Value snapped_with_mask(FormulaContext& c, In self, const QuantisationGrid& grid) {
  const Term x = fn::cast(self, math_dtype(self->dtype()));
  const Term mask = is_on_grid(nearest_level(x, grid), grid);
  return fn::listed({fn::cast(snapped(x, grid, mask), self->dtype()), mask}).value(c);
}

template <OverloadName kWithMask>
Value without_mask(FormulaContext& c) {
  const Value both = call_in_order(c, kWithMask.text, c.arguments());
  return both.as_list()[0];
}

Tensors per_tensor(OpContext& op, const Tensor& self, Unused, SymInt zero_point, SymInt min,
                   SymInt max) {
  op.require(zero_point >= min && zero_point <= max, "zero_point {} must be from {} to {}",
             zero_point, min, max);
  return rounded_with_mask(op, self, min, max);
}

Tensors per_tensor_by_tensors(OpContext& op, const Tensor& self, const Tensor& scale,
                              const Tensor& zero_point, const Tensor& enabled, SymInt min,
                              SymInt max) {
  for (const Tensor& given : {scale, zero_point, enabled}) {
    require_numel(op, given, "each of scale, zero_point and fake_quant_enabled", 1);
  }
  return rounded_with_mask(op, self, min, max);
}

Value per_tensor_by_tensors_calls(FormulaContext& c, In self, In scale, In zero_point, In enabled,
                                  In min, In max) {
  const Term on = fn::reshape(enabled, {}) >= 1;
  const Term both =
      snapped_with_mask(c, self, {fn::reshape(scale, {}), fn::reshape(zero_point, {}), min, max});
  return fn::listed({fn::where(on, both[0], self), both[1] || !on}).value(c);
}

Value always_enabled(FormulaContext& c, In self, In scale, In zero_point, In min, In max) {
  const Term both("aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams",
                  {self, scale, zero_point, fn::filled({1}, 1, DType::int64), min, max});
  return both[0].value(c);
}

void require_channel_grids(OpContext& op, const Tensor& self, const Tensor& scale,
                           const Tensor& zero_point, int64_t axis) {
  op.require(axis >= 0 && axis < self.rank(), "axis {} must be a dimension of self {}", axis, self);
  require_sizes(op, scale, "scale", {self.size(axis)});
  require_sizes(op, zero_point, "zero_point", {self.size(axis)});
  op.require(scale.dtype() == DType::float32 || scale.dtype() == DType::bfloat16,
             "scale must be float32 or bfloat16, but is {}", scale);
}

Tensors per_channel(OpContext& op, const Tensor& self, const Tensor& scale,
                    const Tensor& zero_point, int64_t axis, SymInt min, SymInt max) {
  require_channel_grids(op, self, scale, zero_point, axis);
  const DType dtype = zero_point.dtype();
  op.require(dtype == DType::int32 || dtype == DType::float32 || dtype == DType::float16,
             "zero_point must be int32, float32 or float16, but is {}", zero_point);
  if (dtype == DType::int32) require_filled(op, zero_point, "zero_point", 0);
  return rounded_with_mask(op, self, min, max);
}

Value per_channel_calls(FormulaContext& c, In self, In scale, In zero_point, int64_t axis, In min,
                        In max) {
  const Term step = along_channels(scale, axis, self->rank());
  const Term zero = along_channels(zero_point, axis, self->rank());
  if (!is_floating(zero_point->dtype())) return snapped_with_mask(c, self, {step, zero, min, max});
  // A zero point with a fraction is added before the rounding.
  const Term shift("aten.detach", {zero * step});
  const Term both = snapped_with_mask(c, (self + shift).tensor(c), {step, 0, min, max});
  return fn::listed({fn::cast(both[0] - shift, self->dtype()), both[1]}).value(c);
}

Tensor mask_backward(FormulaContext& c, const Tensor& grad, const Tensor& mask) {
  require_dtype(c, mask, "mask", DType::boolean);
  require_numel(c, mask, "mask", grad.numel());
  return guard_corner(c, is_empty(grad.sizes())) ? grad : aten::mul(c, grad, mask);
}

/// A grid whose scale and zero point are trained. Its arguments start at `self`, and lack an `axis`
/// if there is one grid for the whole tensor.
class LearnedGrid {
 public:
  LearnedGrid(OpContext& op, std::size_t first, bool has_axis) {
    const auto tensor_at = [&](std::size_t n) {
      return unbox(op, op.arguments()[first + n], detail::As<Tensor>{});
    };
    self = tensor_at(0);
    scale = tensor_at(1);
    zero_point = tensor_at(2);
    if (has_axis) axis = unbox(op, op.arguments()[first + 3], detail::As<int64_t>{});
    const Arguments numbers = op.arguments().last(3);
    min = numbers[0].as_int();
    max = numbers[1].as_int();
    factor = numbers[2];
    if (has_axis) require_channel_grids(op, self, scale, zero_point, *axis);
    for (const Tensor& given : has_axis ? Tensors() : Tensors{scale, zero_point}) {
      op.require(given.rank() > 0 && given.size(0) > 0 && given.numel() == given.size(0),
                 "scale and zero_point must start with one number, unlike {}", given);
    }
  }

  /// The scale or the zero point, such that it broadcasts against `self`.
  Term spread(In given) const {
    if (axis) return along_channels(given, *axis, self.rank());
    return fn::reshape(fn::select(given, 0, 0), {});
  }

  QuantisationGrid grid() const {
    const Term rounded("aten.round", {fn::cast(spread(zero_point), DType::float32)});
    return {spread(scale), fn::clamp(rounded, min, max), min, max};
  }

  /// The derivatives by `self`, by the scale and by the zero point.
  Term slopes() const {
    QuantisationGrid own = grid();
    if (!axis) {
      // Eager's backward kernel rounds so, which differs for a negative zero point.
      const Term raised = fn::cast(spread(zero_point), DType::float32) + 0.5;
      own.zero_point = Term("aten.trunc", {fn::clamp(raised, min, max)});
    }
    const Term level = nearest_level(self, own);
    const Term inside = is_on_grid(level, own);
    const Term steps = fn::clamp(level, min, max) - own.zero_point;
    return fn::listed({inside, (steps - fn::where(inside, self / own.scale, 0)) * factor,
                       fn::where(inside, 0, -own.scale) * factor});
  }

  Tensor self, scale, zero_point;
  std::optional<int64_t> axis;
  SymInt min, max;
  Value factor;
};

template <bool kHasAxis>
Tensor learned(OpContext& op) {
  const LearnedGrid call(op, 0, kHasAxis);
  require_filled(op, call.zero_point, "zero_point", 0);
  return rounded_with_mask(op, call.self, call.min, call.max)[0];
}

template <bool kHasAxis>
Value learned_calls(FormulaContext& c) {
  const LearnedGrid call(c, 0, kHasAxis);
  const Term slopes = call.slopes();
  const Term result = snapped(call.self, call.grid(), slopes[0]) +
                      derivative_only(call.spread(call.scale), slopes[1]) +
                      derivative_only(call.spread(call.zero_point), slopes[2]);
  return fn::cast(result, call.self.dtype()).value(c);
}

/// The dimensions that the gradients of the scale and the zero point are summed over.
Ints dims_sharing_a_grid(const LearnedGrid& call) {
  Ints dims;
  for (int64_t dim = 0; dim < call.self.rank(); ++dim) {
    if (dim != call.axis) dims.push_back(dim);
  }
  return dims;
}

/// With nothing else to sum over, eager sums the channels.
Dims grid_gradient_sizes(const LearnedGrid& call) {
  if (!call.axis) return {1};
  return call.self.rank() == 1 ? Dims() : call.scale.sizes();
}

template <bool kHasAxis>
Tensors learned_backward(OpContext& op, const Tensor& grad) {
  const LearnedGrid call(op, 1, kHasAxis);
  op.require(call.min <= 0 && call.max >= 0, "the range from {} to {} must hold 0", call.min,
             call.max);
  require_filled(op, call.zero_point, "zero_point", 0);
  require_sizes(op, grad, "grad", call.self.sizes());
  for (const Tensor& given : {grad, call.self, call.scale, call.zero_point}) {
    op.require(given.dtype() == DType::float32 || given.dtype() == DType::bfloat16,
               "the operands must be float32 or bfloat16, unlike {}", given);
  }
  if (guard_corner(op, is_empty(grad.sizes()))) return {call.self, call.scale, call.zero_point};
  const Dims sizes = grid_gradient_sizes(call);
  return {op.empty_strided(like_layout(op, call.self.layout()), DType::float32),
          op.empty(sizes, DType::float32), op.empty(sizes, DType::float32)};
}

template <bool kHasAxis>
Value learned_backward_calls(FormulaContext& c, In given) {
  const LearnedGrid call(c, 1, kHasAxis);
  const Term slopes = call.slopes();
  const Term grad = fn::cast(given, DType::float32);
  const auto summed = [&](In slope) {
    return fn::reshape(fn::sum(grad * slope, dims_sharing_a_grid(call)), grid_gradient_sizes(call));
  };
  return fn::listed({grad * slopes[0], summed(slopes[1]), summed(slopes[2])}).value(c);
}

/// The running extremes, the scale and the zero point.
Tensors observer_state(OpContext& op) {
  Tensors state;
  for (const Value& given : op.arguments().subspan(3, 4)) {
    state.push_back(unbox(op, given, detail::As<Tensor>{}));
  }
  return state;
}

/// Checks the call of an observer. If it is the first, gives the sizes that its state gets.
std::optional<Dims> first_observed_sizes(OpContext& op, const Tensor& self) {
  require_dtype(op, self, "self", DType::float32);
  require_filled(op, self, "self", 0);
  for (const Value& flag : op.arguments().subspan(1, 2)) {
    require_numel(op, unbox(op, flag, detail::As<Tensor>{}), "each switch", 1);
  }
  const int64_t axis = unbox(op, op.arguments()[10], detail::As<int64_t>{});
  op.require(axis < self.rank(), "ch_axis {} must be a dimension of self {}", axis, self);
  const bool per_row = op.guard(op.arguments()[11].as_bool());
  const Tensors state = observer_state(op);
  if (per_row && op.guard(state[0].numel() == 0)) return Dims{self.size(axis)};
  require_dtype(op, state[2], "scale", DType::float32);
  require_rank(op, state[2], "scale", 1);
  require_rank(op, state[3], "zero_point", 1);
  for (const Tensor& given : state) {
    require_numel(op, given, "each part of the state", per_row ? self.size(axis) : 1);
  }
  return std::nullopt;
}

Tensors observe(OpContext& op, const Tensor& self) {
  if (const std::optional<Dims> sizes = first_observed_sizes(op, self)) {
    for (const Tensor& part : observer_state(op)) {
      Layout layout = dense_layout(*sizes);
      layout.offset = part.storage_offset();
      if (!op.guard(equal(part.sizes(), *sizes))) part.set_layout(std::move(layout), true);
    }
  }
  return rounded_with_mask(op, self, op.arguments()[8].as_int(), op.arguments()[9].as_int());
}

Tensors observe_functionally(OpContext& op, const Tensor& self) {
  const std::optional<Dims> sizes = first_observed_sizes(op, self);
  Tensors results =
      rounded_with_mask(op, self, op.arguments()[8].as_int(), op.arguments()[9].as_int());
  for (const Tensor& part : observer_state(op)) {
    results.push_back(sizes ? op.empty(*sizes, part.dtype()) : new_like(op, part));
  }
  return results;
}

Value observe_unless_empty(FormulaContext& c, const Tensor& self) {
  if (guard_corner(c, is_empty(self.sizes()))) return aten::clone(c, self);
  return without_mask<"aten._fused_moving_avg_obs_fq_helper">(c);
}

}  // namespace

void register_fake_quantisation(Registry& registry) {
  Family family(registry, "aten");
  family.def("fake_quantize_per_tensor_affine_cachemask", per_tensor)
      .jvp(through_mask_jvp)
      .batching(Batching::pointwise);
  family.def("_fake_quantize_per_tensor_affine_cachemask_tensor_qparams", per_tensor_by_tensors)
      .jvp(through_mask_jvp)
      .decomposition(per_tensor_by_tensors_calls);
  family.def("fake_quantize_per_channel_affine_cachemask", per_channel)
      .jvp(through_mask_jvp)
      .decomposition(per_channel_calls);
  family.def("fake_quantize_per_tensor_affine",
             without_mask<"aten.fake_quantize_per_tensor_affine_cachemask">);
  family.def("fake_quantize_per_tensor_affine.tensor_qparams", always_enabled);
  family.def("fake_quantize_per_channel_affine",
             without_mask<"aten.fake_quantize_per_channel_affine_cachemask">);
  family.def("fake_quantize_per_tensor_affine_cachemask_backward", mask_backward);
  family.def("fake_quantize_per_channel_affine_cachemask_backward", mask_backward);

  // The backward kernels have no derivative, and treat empty operands and vectors in their own way.
  // So the decompositions give the derivatives.
  family.def("_fake_quantize_learnable_per_tensor_affine", learned<false>)
      .decomposition(learned_calls<false>);
  family.def("_fake_quantize_learnable_per_channel_affine", learned<true>)
      .decomposition(learned_calls<true>);
  family.def("_fake_quantize_learnable_per_tensor_affine_backward", learned_backward<false>)
      .decomposition(learned_backward_calls<false>);
  family.def("_fake_quantize_learnable_per_channel_affine_backward", learned_backward<true>)
      .decomposition(learned_backward_calls<true>);

  family.def("_fused_moving_avg_obs_fq_helper_functional", observe_functionally)
      .jvp(through_mask_jvp)
      .differentiable(0b1);
  family.def("_fused_moving_avg_obs_fq_helper", observe)
      .jvp(through_mask_jvp)
      .differentiable(0b1)
      .twin("aten._fused_moving_avg_obs_fq_helper_functional.default");
  family.def("fused_moving_avg_obs_fake_quant", observe_unless_empty);
}

}  // namespace symshape::ops
