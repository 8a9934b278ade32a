// Fake quantisation that follows the range of its input, and keeps that in its operands.

#include <symshape/aten.hpp>
#include <utility>

#include "ops/operand_checks.hpp"
#include "ops/quantisation/fake_quantisation.hpp"
#include "ops/quantisation/families.hpp"

namespace symshape::ops {
namespace {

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

void register_observers(Registry& registry) {
  Family family(registry, "aten");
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
