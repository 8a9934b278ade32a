#include "frontend/graph_builder.hpp"

#include <algorithm>
#include <unordered_set>

namespace symshape::frontend {
namespace {

void collect(const Operand& operand, std::vector<ValueId>& ids) {
  if (operand.kind == Operand::Kind::value) ids.push_back(operand.id);
  for (const Operand& item : operand.items) collect(item, ids);
}

std::vector<ValueId> direct_reads(const Node& node) {
  std::vector<ValueId> ids;
  for (const Operand& operand : node.arguments) collect(operand, ids);
  for (const auto& named : node.named) collect(named.second, ids);
  return ids;
}

std::unordered_set<ValueId> defined_in(const Block& block) {
  std::unordered_set<ValueId> ids(block.parameters.begin(), block.parameters.end());
  for (const Node& node : block.nodes) ids.insert(node.id);
  return ids;
}

/// The blocks inside must have their captures already.
void find_captures(Block& block) {
  std::vector<ValueId> reads;
  for (const Node& node : block.nodes) {
    for (const ValueId id : direct_reads(node)) reads.push_back(id);
    const bool shares_forward = node.kind == Node::Kind::autograd_function;
    const auto forward =
        shares_forward ? defined_in(node.blocks[0]) : std::unordered_set<ValueId>();
    for (const Block& inner : node.blocks) {
      for (const ValueId id : inner.captures) {
        if (!forward.contains(id)) reads.push_back(id);
      }
    }
  }
  for (const Operand& output : block.outputs) collect(output, reads);
  std::unordered_set<ValueId> known = defined_in(block);
  block.captures.clear();
  for (const ValueId id : reads) {
    if (known.insert(id).second) block.captures.push_back(id);
  }
}

}  // namespace

Operand value_operand(ValueId id) { return {.kind = Operand::Kind::value, .id = id}; }
Operand constant_operand(Value constant) { return {.constant = std::move(constant)}; }

ValueId GraphBuilder::add_value(Entry entry) {
  values_.push_back(std::move(entry));
  return static_cast<ValueId>(values_.size() - 1);
}

ValueId GraphBuilder::add_argument(GraphArgument argument, std::vector<ValueId> needs) {
  argument.id = add_value({argument.meta, true, std::move(needs)});
  if (argument.meta.kind() == Value::Kind::integer)
    symbols_.emplace_back(argument.meta.as_int(), argument.id);
  arguments_.push_back(std::move(argument));
  return arguments_.back().id;
}

ValueId GraphBuilder::add_constant(HostValue tensor, const Value& meta) {
  constants_.push_back({add_value({meta}), std::move(tensor), meta});
  return constants_.back().id;
}

std::optional<ValueId> GraphBuilder::find_symbol(SymInt symbol) const {
  for (const auto& [known, id] : symbols_) {
    if (known.identical(symbol)) return id;
  }
  return std::nullopt;
}

ValueId GraphBuilder::add_node(Node node, bool droppable) {
  node.id = add_value({node.meta, droppable});
  open_.back().nodes.push_back(std::move(node));
  return open_.back().nodes.back().id;
}

ValueId GraphBuilder::add_top_node(Node node) {
  node.id = add_value({node.meta, true});
  return open_.front().nodes.emplace_back(std::move(node)).id;
}

bool GraphBuilder::made_here(ValueId id) const {
  const std::vector<Node>& nodes = open_.back().nodes;
  return std::any_of(nodes.rbegin(), nodes.rend(),
                     [id](const Node& node) { return node.id == id; });
}

void GraphBuilder::keep_layout(const Tensor& tensor) {
  if (!tensor.storage() || tensor.wrapper() != nullptr) return;
  const Tensor kept(tensor.storage(), tensor.layout(), tensor.dtype(), tensor.device());
  for (const TensorFlag flag : {TensorFlag::requires_grad, TensorFlag::leaf, TensorFlag::parameter,
                                TensorFlag::inference, TensorFlag::conj, TensorFlag::neg}) {
    kept.set(flag, tensor.has(flag));
  }
  const auto keep = [&](auto& holders) {
    for (auto& holder : holders) {
      if (holder.meta.is_tensor() && holder.meta.as_tensor() == tensor) holder.meta = kept;
    }
  };
  keep(arguments_);
  keep(constants_);
  keep(open_.back().nodes);
}

GraphBuilder::Subgraph::Subgraph(GraphBuilder& graph) : graph_(graph) {
  graph.open_.emplace_back();
  graph.serials_.push_back(++graph.blocks_opened_);
}

GraphBuilder::Subgraph::~Subgraph() {
  graph_.open_.pop_back();
  graph_.serials_.pop_back();
}

ValueId GraphBuilder::Subgraph::add_parameter(const Value& meta) {
  return graph_.open_.back().parameters.emplace_back(graph_.add_value({meta}));
}

Block GraphBuilder::Subgraph::finish(std::vector<Operand> outputs) {
  Block block = std::exchange(graph_.open_.back(), {});
  block.outputs = std::move(outputs);
  find_captures(block);
  return block;
}

void GraphBuilder::drop_unused(Block& block, std::vector<bool>& used) const {
  std::vector<ValueId> outputs;
  for (const Operand& output : block.outputs) collect(output, outputs);
  for (const ValueId id : outputs) used[id] = true;
  const auto is_dead = [&](const Node& node) {
    return values_[node.id].droppable && !used[node.id];
  };
  for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
    if (is_dead(*node)) continue;
    for (const ValueId id : direct_reads(*node)) used[id] = true;
    for (auto inner = node->blocks.rbegin(); inner != node->blocks.rend(); ++inner)
      drop_unused(*inner, used);
  }
  std::erase_if(block.nodes, is_dead);
  find_captures(block);
}

void GraphBuilder::finish(std::vector<Operand> outputs, Compiled& compiled) const {
  Block& graph = compiled.graph = open_.front();
  graph.outputs = std::move(outputs);
  std::vector<bool> used(values_.size());
  drop_unused(graph, used);
  for (const GraphArgument& argument : arguments_) {
    if (!used[argument.id]) continue;
    for (const ValueId id : values_[argument.id].needs) used[id] = true;
  }

  std::unordered_set<ValueId> unexplained(graph.captures.begin(), graph.captures.end());
  graph.captures.clear();
  for (const GraphArgument& argument : arguments_) {
    if (used[argument.id]) compiled.arguments.push_back(argument);
    unexplained.erase(argument.id);
  }
  for (const GraphConstant& constant : constants_) {
    if (used[constant.id]) compiled.constants.push_back(constant);
    unexplained.erase(constant.id);
  }
  if (!unexplained.empty())
    throw Break(BreakReason::not_rebuildable, {}, "a value has escaped from a subgraph");
}

}  // namespace symshape::frontend
