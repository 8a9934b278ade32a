#include <symshape/graph.hpp>
#include <symshape/registry.hpp>

#include "graph/link.hpp"

namespace symshape {
namespace graph {
namespace {

std::shared_ptr<const Data> linked(GraphParts parts, const Registry& registry, bool trusts_ops) {
  auto data = std::make_shared<Data>();
  data->parts = std::move(parts);
  link(*data, registry, trusts_ops);
  return data;
}

void find_uses(const Region& region, std::vector<std::vector<Use>>& uses) {
  for (const Node& node : region.nodes) {
    for_each_argument(node, [&](const Operand& argument) {
      for_each_value(argument, [&](ValueId id) { uses[id].push_back({&node, &region}); });
    });
    for (const Region& inner : node.regions) find_uses(inner, uses);
  }
  for (const Operand& output : region.outputs) {
    for_each_value(output, [&](ValueId id) { uses[id].push_back({nullptr, &region}); });
  }
}

}  // namespace

Graph Data::of_bound(GraphParts parts, const Registry& registry) {
  Graph graph;
  graph.data_ = linked(std::move(parts), registry, true);
  return graph;
}

}  // namespace graph

Graph::Graph() {
  static const auto kEmpty = std::make_shared<const graph::Data>();
  data_ = kEmpty;
}

Graph::Graph(GraphParts parts, const Registry* registry)
    : data_(graph::linked(std::move(parts), registry != nullptr ? *registry : Registry::aten(),
                          false)) {}

const GraphParts& Graph::parts() const { return data_->parts; }

const ValueInfo& Graph::value(ValueId id) const {
  if (id < 0 || id >= std::ssize(data_->parts.values)) {
    throw Error(ErrorKind::invalid_argument, "the graph has no value " + std::to_string(id));
  }
  return data_->parts.values[id];
}

const Node* Graph::definition(ValueId id) const {
  value(id);
  return data_->definitions[id];
}

std::span<const Use> Graph::uses(ValueId id) const {
  value(id);
  std::call_once(data_->uses_found, [&] {
    data_->uses.resize(data_->parts.values.size());
    graph::find_uses(body(), data_->uses);
  });
  return data_->uses[id];
}

std::span<const Node* const> Graph::nodes() const { return data_->nodes; }

const Node* Graph::node(NodeId id) const {
  const std::size_t index = graph::Data::index_of(id);
  return index < data_->nodes.size() && data_->nodes[index]->id == id ? data_->nodes[index]
                                                                      : nullptr;
}

const Node* Graph::parent(const Node& inner) const {
  return node(inner.id) != nullptr ? data_->step(inner).parent : nullptr;
}

const std::vector<std::string>& Graph::missing_operators() const {
  return data_->missing_operators;
}

void Graph::verify() const {
  for (const graph::Step& step : data_->steps) {
    if (step.problem && step.problem->kind() != ErrorKind::unsupported) {
      throw Error(step.problem->kind(), step.origin + ": " + step.problem->what());
    }
  }
}

std::vector<SymbolBounds> Graph::symbols() const {
  std::vector<SymbolBounds> symbols;
  for (const GraphSymbol& symbol : parts().symbols) symbols.push_back({symbol.name, symbol.bounds});
  return symbols;
}

}  // namespace symshape
