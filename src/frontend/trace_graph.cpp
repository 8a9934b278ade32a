#include "frontend/trace_graph.hpp"

#include <algorithm>
#include <symshape/graph/nodes.hpp>
#include <symshape/inference.hpp>

#include "graph/data.hpp"

namespace symshape::frontend {
namespace {

/// A node gives one value, which stands alone in a list if its regions give it.
ValueId value_of(const Node& node) {
  return node.result.items.empty() ? node.result.id : node.result.items[0].id;
}

/// A node follows the running modes, unless the trace had changed them from those at `entry`.
void keep_changed_modes(Region& block, const Modes& entry) {
  for (Node& node : block.nodes) {
    const Modes own = node.modes.value_or(entry);
    if (own == entry) node.modes.reset();
    for (Region& inner : node.regions) {
      Modes start = own;
      if (node.target == kApplyTarget && &inner == &node.regions.front()) start.grad = false;
      keep_changed_modes(inner, start);
    }
  }
}

}  // namespace

ValueId TraceGraph::add_value(Entry entry) {
  values_.push_back(std::move(entry));
  return static_cast<ValueId>(values_.size() - 1);
}

ValueId TraceGraph::add_argument(GraphArgument argument, std::vector<ValueId> needs) {
  argument.id = add_value({argument.meta, true, std::move(needs)});
  if (argument.meta.kind() == Value::Kind::integer)
    symbols_.emplace_back(argument.meta.as_int(), argument.id);
  arguments_.push_back(std::move(argument));
  return arguments_.back().id;
}

ValueId TraceGraph::add_constant(HostValue tensor, const Value& meta) {
  constants_.push_back({add_value({meta}), std::move(tensor), meta});
  return constants_.back().id;
}

std::optional<ValueId> TraceGraph::find_symbol(SymInt symbol) const {
  for (const auto& [known, id] : symbols_) {
    if (known.identical(symbol)) return id;
  }
  return std::nullopt;
}

ValueId TraceGraph::add_to(Region& block, Node node, const Value& meta, bool droppable) {
  const ValueId id = add_value({meta, droppable});
  node.result = Operand::of_value(id);
  if (!node.regions.empty() && !meta.is_list()) node.result = Operand::of_list({node.result});
  block.nodes.push_back(std::move(node));
  return id;
}

ValueId TraceGraph::add_node(Node node, const Value& meta, bool droppable) {
  return add_to(open_.back(), std::move(node), meta, droppable);
}

ValueId TraceGraph::add_top_node(Node node, const Value& meta) {
  return add_to(open_.front(), std::move(node), meta, true);
}

bool TraceGraph::made_here(ValueId id) const {
  const std::vector<Node>& nodes = open_.back().nodes;
  return std::any_of(nodes.rbegin(), nodes.rend(),
                     [id](const Node& node) { return value_of(node) == id; });
}

void TraceGraph::keep_layout(const Tensor& tensor) {
  if (!tensor.storage() || tensor.wrapper() != nullptr) return;
  const Tensor kept(tensor.storage(), tensor.layout(), tensor.dtype(), tensor.device());
  for (const TensorFlag flag : {TensorFlag::requires_grad, TensorFlag::leaf, TensorFlag::parameter,
                                TensorFlag::inference, TensorFlag::conj, TensorFlag::neg}) {
    kept.set(flag, tensor.has(flag));
  }
  for (Entry& entry : values_) {
    if (!entry.kept.defined() && entry.meta.is_tensor() && entry.meta.as_tensor() == tensor) {
      entry.kept = kept;
    }
  }
}

TraceGraph::Subgraph::Subgraph(TraceGraph& graph) : graph_(graph) {
  graph.open_.emplace_back();
  graph.serials_.push_back(++graph.blocks_opened_);
}

TraceGraph::Subgraph::~Subgraph() {
  graph_.open_.pop_back();
  graph_.serials_.pop_back();
}

ValueId TraceGraph::Subgraph::add_parameter(const Value& meta) {
  return graph_.open_.back().inputs.emplace_back(Operand::of_value(graph_.add_value({meta}))).id;
}

Region TraceGraph::Subgraph::finish(std::vector<Operand> outputs) {
  Region block = std::exchange(graph_.open_.back(), {});
  block.outputs = std::move(outputs);
  return block;
}

void TraceGraph::drop_unused(Region& block, std::vector<bool>& used) const {
  const auto use = [&](const Operand& operand) {
    for_each_value(operand, [&](ValueId id) { used[id] = true; });
  };
  for (const Operand& output : block.outputs) use(output);
  const auto is_dead = [&](const Node& node) {
    return values_[value_of(node)].droppable && !used[value_of(node)];
  };
  for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
    if (is_dead(*node)) continue;
    graph::for_each_argument(*node, use);
    for (auto inner = node->regions.rbegin(); inner != node->regions.rend(); ++inner)
      drop_unused(*inner, used);
  }
  std::erase_if(block.nodes, is_dead);
}

GraphParts TraceGraph::parts_of(Region body) const {
  GraphParts parts{.body = std::move(body), .guards_recorded = false};
  parts.values.reserve(values_.size());
  for (const Entry& entry : values_) parts.values.push_back({.kind = entry.meta.kind()});
  return parts;
}

Value TraceGraph::evaluate(Context& context, Node node) const {
  node.result = Operand::of_value(static_cast<ValueId>(values_.size()));
  Region body{.outputs = {node.result}};
  body.nodes.push_back(std::move(node));
  keep_changed_modes(body, context.modes());
  Values inputs;
  for (const ValueId id : captures(body)) {
    body.inputs.push_back(Operand::of_value(id));
    inputs.push_back(meta(id));
  }
  GraphParts parts = parts_of(std::move(body));
  parts.add_value({});
  return symshape::evaluate(context, Graph(std::move(parts), &context.registry()), inputs)[0];
}

void TraceGraph::finish(std::vector<Operand> outputs, const Modes& entry,
                        Compiled& compiled) const {
  GraphParts parts = parts_of(open_.front());
  parts.body.outputs = std::move(outputs);
  std::vector<bool> used(values_.size());
  drop_unused(parts.body, used);
  keep_changed_modes(parts.body, entry);
  for (const GraphArgument& argument : arguments_) {
    if (!used[argument.id]) continue;
    for (const ValueId id : values_[argument.id].needs) used[id] = true;
  }

  for (const Entry& value : values_)
    compiled.values.push_back(value.kept.defined() ? value.kept : value.meta);
  for (const GraphArgument& argument : arguments_) {
    if (!used[argument.id]) continue;
    compiled.arguments.emplace_back(argument).meta = compiled.values[argument.id];
    parts.body.inputs.push_back(Operand::of_value(argument.id));
  }
  for (const GraphConstant& constant : constants_) {
    if (!used[constant.id]) continue;
    compiled.constants.emplace_back(constant).meta = compiled.values[constant.id];
    parts.constants.push_back(constant.id);
  }
  try {
    compiled.graph = Graph(std::move(parts));
  } catch (const Error& error) {
    throw Break(BreakReason::not_rebuildable, {}, error.what());
  }
}

}  // namespace symshape::frontend
