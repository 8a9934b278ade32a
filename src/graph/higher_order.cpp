// The operators that run subgraphs. Each subgraph is inferred once, whatever the trip count.

#include <algorithm>
#include <array>
#include <symshape/counters.hpp>

#include "graph/builtins.hpp"
#include "graph/merge.hpp"
#include "graph/runner.hpp"

namespace symshape::graph {
namespace {

void require(ShapeEnv& env, SymBool condition, const std::string& message) {
  if (!env.try_check(condition)) throw Error(ErrorKind::invalid_argument, message);
}

/// Merged and stacked results are made here, where no interpreter sees them.
void refuse_transforms(const Runner& runner) {
  if (!runner.context().stack().empty()) {
    throw Error(ErrorKind::unsupported, "control flow is not modelled under a transform");
  }
}

/// The tensors and numbers in `arguments`, which a file may group in lists.
Values operands(Arguments arguments) {
  return flatten(Value(Values(arguments.begin(), arguments.end())));
}

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Values run_assuming(Runner& runner, SymBool condition, const Body& body, Arguments inputs) {
  const ShapeEnv::Assume assume(runner.env(), condition);
  return runner.run(body, inputs);
}

/// Runs a body that data may skip. Its guards must hold whatever the data. Its run-time assertions
/// hold only if it runs, so a body that has any is inferred under the condition that `runs` makes.
template <class Condition>
Values run_perhaps(Runner& runner, const Body& body, Arguments inputs, Condition runs) {
  ShapeEnv& env = runner.env();
  // Trying it without the condition each time would double the work at each level of nesting.
  if (runner.asserting_bodies().contains(&body)) return run_assuming(runner, runs(), body, inputs);
  const std::size_t asserts = env.counters().asserts_recorded;
  Runner::Attempt attempt(runner);
  Values results = runner.run(body, inputs);
  if (env.counters().asserts_recorded != asserts) {
    runner.asserting_bodies().insert(&body);
    attempt.roll_back();
    results = run_assuming(runner, runs(), body, inputs);
  }
  attempt.commit();
  return results;
}

Value merge_all(ShapeEnv& env, const std::optional<SymBool>& condition, const Values& then,
                const Values& otherwise) {
  require(env, then.size() == otherwise.size(), "the paths must give equally many values");
  Values merged;
  for (std::size_t i = 0; i < then.size(); ++i) {
    merged.push_back(merge(env, condition, then[i], otherwise[i]));
  }
  return merged;
}

Value cond_on_data(Runner& runner, const Node& node, const Tensor& flag, const Values& inputs) {
  ShapeEnv& env = runner.env();
  require(env, flag.numel() == 1, "the predicate must have one element, but is " + flag.str());
  std::optional<SymBool> taken;
  const auto predicate = [&] {
    if (!taken) taken = unknown_number(env, Value::Kind::boolean).as_bool();
    return *taken;
  };
  const Values then = run_perhaps(runner, node.bodies[0], inputs, predicate);
  const Values otherwise =
      run_perhaps(runner, node.bodies[1], inputs, [&] { return !predicate(); });
  return merge_all(env, taken, then, otherwise);
}

/// Nothing if the branch cannot run at all and the hints avoid it; then a guard keeps it so.
std::optional<Values> run_branch(Runner& runner, SymBool condition, const Body& body,
                                 const Values& inputs) {
  try {
    Runner::Attempt attempt(runner);
    Values results = run_assuming(runner, condition, body, inputs);
    attempt.commit();
    return results;
  } catch (const Error& error) {
    const bool fails =
        error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::contradiction;
    if (!fails || runner.env().hint(condition) != false) throw;
    runner.env().check(!condition);
    return std::nullopt;
  }
}

Value cond(Runner& runner, const Node& node, Arguments arguments) {
  refuse_transforms(runner);
  const Values inputs = operands(arguments.subspan(1));
  const Value& flag = arguments[0];
  if (flag.is_tensor()) return cond_on_data(runner, node, flag.as_tensor(), inputs);
  ShapeEnv& env = runner.env();
  const SymBool condition =
      flag.kind() == Value::Kind::boolean ? flag.as_bool() : flag.as_int() != 0;
  if (const Truth truth = env.known(condition); truth != Truth::unknown) {
    return runner.run(node.bodies[truth == Truth::yes ? 0 : 1], inputs);
  }
  const std::optional<Values> then = run_branch(runner, condition, node.bodies[0], inputs);
  if (!then) return runner.run(node.bodies[1], inputs);
  const std::optional<Values> otherwise = run_branch(runner, !condition, node.bodies[1], inputs);
  return otherwise ? merge_all(env, condition, *then, *otherwise) : Value(*then);
}

/// One inference stands for every trip only if a trip leaves the carried layouts as they were.
void require_steady(ShapeEnv& env, const Values& before, const Values& after) {
  require(env, after.size() >= before.size(), "the body must return each carried value");
  for (std::size_t i = 0; i < before.size(); ++i) {
    const std::string complaint = "a carried value must keep its dtype, sizes and strides, but " +
                                  before[i].str() + " becomes " + after[i].str();
    require(env, before[i].kind() == after[i].kind(), complaint);
    if (!before[i].is_tensor()) continue;
    const Tensor& a = before[i].as_tensor();
    const Tensor& b = after[i].as_tensor();
    require(env, a.dtype() == b.dtype(), complaint);
    require(env, equal(a.sizes(), b.sizes()), complaint);
    for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
      require(env, a.size(dim) == 1 || a.stride(dim) == b.stride(dim) || is_empty(a.sizes()),
              complaint);
    }
  }
}

Value while_loop(Runner& runner, const Node& node, Arguments arguments) {
  refuse_transforms(runner);
  ShapeEnv& env = runner.env();
  Values carried = flatten(arguments[0]);
  for (Value& value : carried) {
    if (value.is_number()) value = unknown_number(env, value.kind());
  }
  const Values inputs = joined(carried, operands(arguments.subspan(1)));
  runner.run(node.bodies[0], inputs);
  const Values next = run_perhaps(runner, node.bodies[1], inputs, [&] {
    return unknown_number(env, Value::Kind::boolean).as_bool();
  });
  require_steady(env, carried, next);
  Values results;
  for (std::size_t i = 0; i < carried.size(); ++i) {
    results.push_back(carried[i].is_number() ? unknown_number(env, carried[i].kind())
                                             : merge(env, std::nullopt, carried[i], next[i]));
  }
  return results;
}

struct Rows {
  SymInt count;
  Values first;
};

Rows rows_of(Runner& runner, const Value& tensors) {
  Rows rows;
  for (const Value& value : flatten(tensors)) {
    const SymInt count = value.as_tensor().size(0);
    if (rows.first.empty()) rows.count = count;
    require(runner.env(), count == rows.count && count >= 1,
            "the leading sizes must be equal and positive, but one operand is " + value.str());
    rows.first.push_back(runner.context().call("aten.select.int", {value, 0, 0}));
  }
  require(runner.env(), !rows.first.empty(), "there is no tensor to loop over");
  return rows;
}

Value map(Runner& runner, const Node& node, Arguments arguments) {
  refuse_transforms(runner);
  const Rows rows = rows_of(runner, arguments[0]);
  Values results = runner.run(node.bodies[0], joined(rows.first, operands(arguments.subspan(1))));
  for (Value& result : results) {
    if (result.is_none()) continue;
    // The strides of a stack do not depend on how many it holds.
    const Tensor pair =
        runner.context().call("aten.stack.default", {list({result, result})}).as_tensor();
    Layout layout = pair.layout();
    layout.sizes[0] = rows.count;
    result = Tensor(layout, pair.dtype(), pair.device());
  }
  return results;
}

Value scan(Runner& runner, const Node& node, Arguments arguments) {
  refuse_transforms(runner);
  const Values carried = flatten(arguments[0]);
  const Rows rows = rows_of(runner, arguments[1]);
  Values results = runner.run(node.bodies[0],
                              joined(joined(carried, rows.first), operands(arguments.subspan(2))));
  require_steady(runner.env(), carried, results);
  for (std::size_t i = carried.size(); i < results.size(); ++i) {
    if (results[i].is_none()) continue;
    const Tensor step = results[i].as_tensor();
    Dims sizes = step.sizes();
    sizes.insert_at(0, rows.count);
    results[i] = Tensor(dense_layout(sizes), step.dtype(), step.device());
  }
  return results;
}

Value with_grad_mode(Runner& runner, const Node& node, Arguments arguments) {
  Modes modes = runner.context().modes();
  modes.grad = runner.env().guard(arguments[0].as_bool());
  const Context::ModeScope scope(runner.context(), modes);
  return runner.run(node.bodies[0], operands(arguments.subspan(1)));
}

// The arguments are the device type, the dtype, whether it is enabled, and whether it caches.
Value with_autocast(Runner& runner, const Node& node, Arguments arguments) {
  const Values inputs = operands(arguments.subspan(4));
  const DeviceType device =
      parse_device(arguments[0].as_string()).value_or(Device{.type = DeviceType::other}).type;
  const auto tensor = [](const Value& value) { return value.is_tensor(); };
  const bool applies = std::none_of(inputs.begin(), inputs.end(), tensor) ||
                       std::any_of(inputs.begin(), inputs.end(), [&](const Value& value) {
                         return value.is_tensor() && value.as_tensor().device().type == device;
                       });
  Modes modes = runner.context().modes();
  if (applies) {
    const DType usual = device == DeviceType::cpu ? DType::bfloat16 : DType::float16;
    const DType dtype = arguments[1].is_none() ? usual : arguments[1].as_dtype();
    // PyTorch turns autocast off for a dtype that the CPU does not support.
    const bool supported = device != DeviceType::cpu || item_size(dtype) == 2;
    const bool enabled = runner.env().guard(arguments[2].as_bool()) && supported;
    modes.autocast = enabled ? std::optional(dtype) : std::nullopt;
  }
  const Context::ModeScope scope(runner.context(), modes);
  return runner.run(node.bodies[0], inputs);
}

constexpr auto kOperators = std::to_array<Builtin>({
    {"higher_order.cond", 1, 2, cond},
    {"higher_order.while_loop", 1, 2, while_loop},
    {"higher_order.map_impl", 1, 1, map},
    {"higher_order.scan", 2, 1, scan},
    {"higher_order.wrap_with_set_grad_enabled", 1, 1, with_grad_mode},
    {"higher_order.wrap_with_autocast", 4, 1, with_autocast},
});

}  // namespace

const Builtin* find_higher_order_operator(std::string_view target) {
  const auto* found = std::find_if(kOperators.begin(), kOperators.end(),
                                   [&](const Builtin& entry) { return entry.target == target; });
  return found != kOperators.end() ? found : nullptr;
}

}  // namespace symshape::graph
