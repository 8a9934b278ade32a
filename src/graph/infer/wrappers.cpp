// The nodes that only wrap other work: those that set a mode, and those that transforms record.

#include <algorithm>
#include <array>
#include <symshape/registry.hpp>

#include "graph/infer/regions.hpp"
#include "graph/infer/transform_nodes.hpp"
#include "graph/own_operators.hpp"
#include "transform/batch/vmap_call.hpp"

namespace symshape::graph {
namespace {

Value with_grad_mode(Evaluator& evaluator, const Node& node, Arguments arguments) {
  Modes modes = evaluator.context().modes();
  modes.grad = evaluator.env().guard(arguments[0].as_bool());
  const Context::ModeScope scope(evaluator.context(), modes);
  return evaluator.run(node.regions[0], flat_operands(arguments.subspan(1)));
}

// The arguments are the device type, the dtype, whether it is enabled, and whether it caches.
Value with_autocast(Evaluator& evaluator, const Node& node, Arguments arguments) {
  const Values inputs = flat_operands(arguments.subspan(4));
  const DeviceType device =
      parse_device(arguments[0].as_string()).value_or(Device{.type = DeviceType::other}).type;
  const auto has_operand_on = [&](DeviceType type) {
    return std::any_of(inputs.begin(), inputs.end(), [&](const Value& value) {
      return value.is_tensor() && value.as_tensor().device().type == type;
    });
  };
  const DType usual = device == DeviceType::cpu ? DType::bfloat16 : DType::float16;
  const DType dtype = arguments[1].is_none() ? usual : arguments[1].as_dtype();
  // PyTorch turns autocast off for a dtype that the CPU does not support.
  const bool supported = device != DeviceType::cpu || item_size(dtype) == 2;
  const bool enabled = evaluator.env().guard(arguments[2].as_bool()) && supported;
  Modes modes = evaluator.context().modes();
  const bool holds_elsewhere = modes.autocast && modes.autocast_device.value_or(device) != device;
  if (holds_elsewhere && enabled && has_operand_on(device) &&
      has_operand_on(*modes.autocast_device)) {
    throw Error(ErrorKind::unsupported, "autocast on two kinds of device at once is not modelled");
  }
  if (!holds_elsewhere || (enabled && has_operand_on(device))) {
    modes.autocast = enabled ? std::optional(dtype) : std::nullopt;
    modes.autocast_device = enabled ? std::optional(device) : std::nullopt;
  }
  const Context::ModeScope scope(evaluator.context(), modes);
  return evaluator.run(node.regions[0], inputs);
}

Value derivative_pass(Evaluator& evaluator, const Node& node, Arguments arguments) {
  const Operator& op = own_operators().at(node.target);
  return evaluator.context().call(op, op.bind(arguments));
}

Value for_each_example(Evaluator& evaluator, const Node& node, Arguments arguments) {
  Context& context = evaluator.context();
  std::vector<NamedValue> named;
  const Operator* batched = nullptr;
  for (const auto& [name, operand] : node.named) {
    named.push_back({name, evaluator.fetch(operand)});
    if (name != "op") continue;
    batched = own_operators().find(named.back().value.as_string());
    if (batched == nullptr) batched = &context.registry().at(named.back().value.as_string());
  }
  if (batched == nullptr) throw Error(ErrorKind::invalid_argument, "it names no `op`");
  const Operator& op = transform::vmap_call_of(context, *batched);
  return context.call(op, op.bind(arguments, named));
}

constexpr auto kWrappers = std::to_array<Builtin>({
    {"higher_order.wrap_with_set_grad_enabled", 1, 1, with_grad_mode},
    {"higher_order.wrap_with_autocast", 4, 1, with_autocast},
    {"symshape.apply.default", 2, 1, run_custom_function, true},
    {"higher_order.grad", 1, 1, run_grad},
    {"higher_order.vmap", 1, 1, run_vmap},
    {"symshape.backward.default", 4, 0, derivative_pass},
    {"symshape.pushforward.default", 3, 0, derivative_pass},
    {"symshape.vmap_call.default", 0, 0, for_each_example},
});

}  // namespace

std::span<const Builtin> wrapper_builtins() { return kWrappers; }

}  // namespace symshape::graph
