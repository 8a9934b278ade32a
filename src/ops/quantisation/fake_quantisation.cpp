// Rounding to a grid without leaving the floating dtype, as in training for quantisation.

#include "ops/quantisation/fake_quantisation.hpp"

#include <symshape/aten.hpp>

#include "ops/operand_checks.hpp"
#include "ops/quantisation/families.hpp"
#include "ops/quantisation/grids.hpp"

namespace symshape::ops {
namespace {

Value snapped_with_mask(FormulaContext& c, In self, const QuantisationGrid& grid) {
  const Term x = fn::cast(self, math_dtype(self->dtype()));
  const Term mask = is_on_grid(nearest_level(x, grid), grid);
  return fn::listed({fn::cast(snapped(x, grid, mask), self->dtype()), mask}).value(c);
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

}  // namespace

Tensors rounded_with_mask(OpContext& op, const Tensor& self, SymInt min, SymInt max) {
  require_floating(op, self, "self");
  op.require(min <= max, "quant_min {} must not exceed quant_max {}", min, max);
  const Tensor result = new_like(op, self);
  return {result, op.empty_strided(result.layout(), DType::boolean)};
}

Value through_mask_jvp(JvpContext& c, const Tensor& self) {
  return c.has_tangent(self) ? aten::mul(c, c.tangent(self), c.result(1)) : Tensor();
}

void require_channel_grids(OpContext& op, const Tensor& self, const Tensor& scale,
                           const Tensor& zero_point, int64_t axis) {
  op.require(axis >= 0 && axis < self.rank(), "axis {} must be a dimension of self {}", axis, self);
  require_sizes(op, scale, "scale", {self.size(axis)});
  require_sizes(op, zero_point, "zero_point", {self.size(axis)});
  op.require(scale.dtype() == DType::float32 || scale.dtype() == DType::bfloat16,
             "scale must be float32 or bfloat16, but is {}", scale);
}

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
}

}  // namespace symshape::ops
