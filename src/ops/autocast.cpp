#include "ops/autocast.hpp"

#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/rule_parts.hpp>
#include <utility>

#include "ops/operator_impl.hpp"
#include "ops/target/target.hpp"
#include "tensor/promises.hpp"

namespace symshape::detail {
namespace {

using ops::CastPolicy;

bool is_castable(const OpContext& op, const Tensor& tensor) {
  return is_floating(tensor.dtype()) && tensor.dtype() != DType::float64 &&
         tensor.device().type == op.device().type;
}

CastPolicy policy_of(const OpContext& op) {
  const Operator& called = op.called();
  if (OperatorImpl::of(called).registry == &Registry::aten()) {
    return ops::target_of(op).autocast(op);
  }
  switch (called.traits().autocast) {
    case Autocast::lower_precision:
      return CastPolicy::lower_precision;
    case Autocast::float32:
      return CastPolicy::float32;
    case Autocast::widest:
      return CastPolicy::widest;
    case Autocast::none:
      break;
  }
  return CastPolicy::none;
}

DType widest_dtype(const OpContext& op, DType lower) {
  DType widest = lower;
  for (const Value& argument : op.arguments()) {
    for_each_tensor(argument, [&](const Tensor& tensor) {
      if (is_castable(op, tensor)) widest = promote(widest, tensor.dtype());
    });
  }
  return widest;
}

DType state_dtype(const OpContext& op) {
  const Values state = flatten(op.arguments()[op.called().parameter_index("hx").value_or(0)]);
  return state.empty() ? DType::float32 : state.back().as_tensor().dtype();
}

Values cast_to(OpContext& op, DType target, Cast cast) {
  const auto fit = [&](const Tensor& tensor) {
    return is_castable(op, tensor) && tensor.dtype() != target ? cast(op, tensor, target) : tensor;
  };
  Values arguments;
  for (const Value& argument : op.arguments()) arguments.push_back(map_tensors(argument, fit));
  return arguments;
}

Values with_float32_result(const OpContext& op) {
  Values arguments(op.arguments().begin(), op.arguments().end());
  if (!is_castable(op, arguments[0].as_tensor())) return arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_unset =
        op.called().parameters()[i].type == "ScalarType" && arguments[i].is_none();
    if (is_unset) arguments[i] = DType::float32;
  }
  return arguments;
}

Tensor cast_by_call(OpContext& op, const Tensor& tensor, DType dtype) {
  return aten::_to_copy(FormulaContext::dispatcher_of(op), tensor, dtype);
}

}  // namespace

std::optional<Values> autocast_arguments(OpContext& op, const Modes& modes, Cast cast) {
  const DeviceType device = op.device().type;
  if (!modes.autocast || modes.autocast_device.value_or(device) != device ||
      op.called().mutates()) {
    return std::nullopt;
  }
  switch (policy_of(op)) {
    case CastPolicy::none:
      break;
    case CastPolicy::lower_precision:
      return cast_to(op, *modes.autocast, cast);
    case CastPolicy::float32:
      return cast_to(op, DType::float32, cast);
    case CastPolicy::widest:
      return cast_to(op, widest_dtype(op, *modes.autocast), cast);
    case CastPolicy::float32_result:
      return with_float32_result(op);
    case CastPolicy::like_first:
      return cast_to(op, op.arguments()[0].as_tensor().dtype(), cast);
    case CastPolicy::like_state:
      return cast_to(op, promote(state_dtype(op), *modes.autocast), cast);
    case CastPolicy::unchanged:
      return Values(op.arguments().begin(), op.arguments().end());
    case CastPolicy::only_float16:
      if (modes.autocast == DType::float16) return cast_to(op, DType::float16, cast);
      [[fallthrough]];
    case CastPolicy::unknown:
      op.unsupported("what autocast to {} does to it is not modelled", *modes.autocast);
    case CastPolicy::refused:
      op.fail("it is unsafe under autocast; use the form that takes logits");
  }
  return std::nullopt;
}

Tensor cast_unseen(OpContext& op, const Tensor& tensor, DType dtype) {
  const InnerStep step;
  Layout layout = like_layout(op, tensor.layout());
  layout.promised = is_promised(tensor);
  return op.empty_strided(std::move(layout), dtype);
}

std::optional<Values> autocast_by_calls(Context& context, const Operator& op, Arguments arguments) {
  if (!context.modes().autocast) return std::nullopt;
  FormulaContext casting(context, op, arguments);
  return autocast_arguments(casting, context.modes(), cast_by_call);
}

}  // namespace symshape::detail
