#include <symshape/graph/nodes.hpp>
#include <symshape/registry.hpp>

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

void require_wrappable(const Value& meta, const std::string& target) {
  for (const Value& item : flatten(meta)) {
    if (item.is_none() || item.is_number() || item.is_tensor() || item.kind() == Value::Kind::dtype)
      continue;
    throw Break(BreakReason::unsupported_result, {}, target + " gives " + item.str());
  }
}

/// Calls `visit` on each tensor or array among `values`, also in lists and tuples.
void each_tensor(const Vars& values, const std::function<void(Var)>& visit) {
  for (const Var value : values) {
    const HostKind kind = value->kind();
    if (is_tensor(kind)) visit(value);
    if (kind == HostKind::list || kind == HostKind::tuple) each_tensor(value->items(), visit);
  }
}

/// The host's own functions may write to any of their operands.
void forget_what_may_be_written(const Vars& operands) {
  each_tensor(operands, [](Var tensor) { forget_elements(tensor->meta().as_tensor()); });
}

Var call_override(TraceState& state, Var tensor, std::string_view op,
                  const CallArguments& arguments) {
  Trace& trace = state.trace;
  std::vector<std::pair<Var, Var>> named;
  for (const auto& [name, value] : arguments.named) named.emplace_back(trace.constant(name), value);
  const Var type = trace.wrap(tensor->source().type());
  const CallArguments passed{{trace.constant(op), trace.tuple({type}),
                              trace.tuple(arguments.positional), trace.dict(named)}};
  const FlagScope inside(state.in_override);
  return type->call_method("__torch_function__", passed);
}

/// A subgraph may never run, or be dropped by a break, but its meta tensors would stay changed.
void prepare_write(TraceState& state, const Operator& op, const CallArguments& arguments) {
  ++state.writes;
  Vars written;
  const std::vector<Parameter>& parameters = op.parameters();
  for (std::size_t i = 0; i < arguments.positional.size() && i < parameters.size(); ++i) {
    if (parameters[i].written) written.push_back(arguments.positional[i]);
  }
  for (const auto& [name, value] : arguments.named) {
    const std::optional<std::size_t> index = op.parameter_index(name);
    if (index && parameters[*index].written) written.push_back(value);
  }
  const bool may_reshape = op.mutates_layout() || op.form() == Form::out;
  const bool must_be_own = state.in_branch || (op.mutates_layout() && state.graph.block() != 0);
  each_tensor(written, [&](Var tensor) {
    if (must_be_own && !state.graph.made_here(tensor->operand().id)) {
      throw Break(BreakReason::side_effect, tensor->source(),
                  "a subgraph changes a tensor from outside");
    }
    if (may_reshape) state.graph.keep_layout(tensor->meta().as_tensor());
  });
}

/// Adds `node`, which defines `id`. An operator that returns its operand gives that operand's
/// variable.
Var add_call(TraceState& state, Node node, const Value& meta, const Vars& values, bool droppable,
             std::vector<std::string> fields, ValueId& id) {
  require_wrappable(meta, node.target);
  node.modes = state.context.modes();
  id = state.graph.add_node(std::move(node), meta, droppable);
  if (!meta.is_tensor()) return state.wrap_result(id, meta, std::move(fields));
  Var same;
  bool arrays = false;
  bool tensors = false;
  each_tensor(values, [&](Var value) {
    (value->kind() == HostKind::array ? arrays : tensors) = true;
    if (value->meta().as_tensor() == meta.as_tensor()) same = value;
  });
  if (same) return same;
  return make_tensor(state.trace, meta.as_tensor(), id,
                     arrays && !tensors ? HostKind::array : HostKind::tensor);
}

}  // namespace

Var TraceState::add_node(Node node, const Value& meta, bool droppable) {
  node.modes = context.modes();
  return wrap_result(graph.add_node(std::move(node), meta, droppable), meta);
}

Var TraceState::wrap_result(ValueId id, const Value& meta, std::vector<std::string> fields) {
  if (meta.is_tensor()) return make_tensor(trace, meta.as_tensor(), id);
  if (!meta.is_list()) return make_number(trace, meta, id);
  Vars items;
  for (const Value& item : meta.as_list()) {
    items.push_back(add_node({.target = "_operator.getitem",
                              .arguments = {Operand::of_value(id), constant_operand(items.size())}},
                             item, !item.is_tensor()));
  }
  return make_named_tuple(trace, std::move(items), std::move(fields));
}

Var TraceState::fold(const HostValue& callee, const Source& source,
                     const CallArguments& arguments) {
  if (!callee) throw Break(BreakReason::raises, source, "there is no such method");
  Vars values;
  const std::vector<std::string> keywords = spread(arguments, values);
  HostValues constants;
  for (const Var value : values) constants.push_back(value->constant());
  const Var result = trace.sourceless(trace.host().call(callee, constants, keywords));
  if (result->is_constant() ||
      (result->kind() == HostKind::list && all_constant({result->items()})))
    return result;
  throw Break(BreakReason::unsupported_result, source, callee->name() + " gives no constant");
}

Var Trace::call(std::string_view name, const CallArguments& arguments) {
  Vars values;
  spread(arguments, values);
  for (const Var value : values) value->meta();
  Var overriding;
  each_tensor(values, [&](Var value) {
    if (!overriding && overrides_operators(*value)) overriding = value;
  });
  if (overriding && !state_->in_override)
    return call_override(*state_, overriding, name, arguments);

  const Operator* op = context().registry().find(name);
  if (op == nullptr)
    throw Break(BreakReason::unsupported_op, {}, in_backticks(name) + " has no rule");
  ValueId result = -1;
  return call(*op, arguments, result);
}

Var Trace::call(const Operator& op, const CallArguments& arguments, ValueId& result) {
  Values positional;
  std::vector<NamedValue> named;
  for (const Var value : arguments.positional) positional.push_back(value->meta());
  for (const auto& [key, value] : arguments.named) named.push_back({key, value->meta()});
  Node node{.target = op.name()};
  add_operands(node, arguments);
  if (op.mutates()) prepare_write(*state_, op, arguments);
  Value meta;
  try {
    meta = context().call(op, op.bind(positional, named));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    throw Break(BreakReason::unsupported_op, {}, error.what());
  }
  std::vector<std::string> fields;
  if (op.results().size() > 1) {
    for (const Parameter& each : op.results()) fields.push_back(each.name);
  }
  Vars values;
  spread(arguments, values);
  const bool is_query = meta.is_number() && !op.mutates() && !op.traits().data_dependent;
  return add_call(*state_, std::move(node), meta, values, is_query, std::move(fields), result);
}

Var Trace::call_host(std::string target, HostValue callee, const CallArguments& arguments,
                     const Value& meta) {
  Node node{.target = std::move(target), .callee = std::move(callee)};
  add_operands(node, arguments);
  Vars values;
  spread(arguments, values);
  forget_what_may_be_written(values);
  ValueId result = -1;
  return add_call(*state_, std::move(node), meta, values, false, {}, result);
}

Var Trace::call_for_handle(std::string target, HostValue callee, const CallArguments& arguments,
                           HostKind kind) {
  Node node{.target = std::move(target), .modes = context().modes(), .callee = std::move(callee)};
  add_operands(node, arguments);
  Vars values;
  spread(arguments, values);
  forget_what_may_be_written(values);
  return make_handle(*this, kind, state_->graph.add_node(std::move(node), {}));
}

Var Trace::compute(Arithmetic operation, const Vars& operands) {
  Values numbers;
  for (const Var operand : operands) {
    numbers.push_back(operand->meta());
    if (!numbers.back().is_number() || numbers.back().kind() == Value::Kind::complex) {
      throw Break(BreakReason::unsupported_use, operand->source(),
                  in_backticks(name(operation)) + " needs real numbers");
    }
  }
  const Value meta = symshape::compute(env(), operation, numbers);
  Node node{.target = std::string(target_of(operation))};
  add_operands(node, {operands});
  return state_->add_node(std::move(node), meta, true);
}

}  // namespace symshape::frontend
