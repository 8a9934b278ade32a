#include <algorithm>
#include <symshape/graph/nodes.hpp>
#include <symshape/graph/transformed.hpp>

#include "graph/data.hpp"
#include "graph/mentions.hpp"

namespace symshape {
namespace graph {
namespace {

bool has_effect(const Node& node) {
  if (!node.regions.empty()) {
    return std::ranges::any_of(node.regions, [](const Region& region) {
      return std::ranges::any_of(region.nodes, has_effect);
    });
  }
  if (node.op == nullptr) return !arithmetic_of(node) && node.target != "_operator.getitem";
  return node.op->mutates() || node.op->results().empty() || node.op->traits().random ||
         node.op->has(OperatorPart::updates);
}

class DeadNodes {
 public:
  explicit DeadNodes(const GraphParts& parts) : parts_(parts), live_(parts.values.size()) {}

  void remove_from(Region& region) {
    for (const Operand& output : region.outputs) use(output);
    auto kept = region.nodes.rbegin();
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      if (!is_needed(*node)) continue;
      // A later region may read the values of the first.
      std::for_each(node->regions.rbegin(), node->regions.rend(),
                    [&](Region& inner) { remove_from(inner); });
      for_each_argument(*node, [&](const Operand& argument) { use(argument); });
      if (kept != node) *kept = std::move(*node);
      ++kept;
    }
    region.nodes.erase(region.nodes.begin(), kept.base());
  }

 private:
  void use(const Operand& operand) {
    for_each_value(operand, [&](ValueId id) { live_[id] = true; });
  }

  /// Formulas may name a symbol that a node makes, such as the count of `nonzero`.
  bool makes_symbol(ValueId id) const {
    bool found = false;
    for_each_place(parts_.values[id], [&](const TypePlace& place) {
      const std::string_view text = place.formula.text();
      for (auto name = next_mention(text); name && !found;
           name = next_mention(text, name->data() + name->size() - text.data())) {
        found = std::ranges::count(parts_.symbols, *name, &GraphSymbol::name) == 0;
      }
    });
    return found;
  }

  bool is_needed(const Node& node) const {
    bool needed = false;
    for_each_value(node.result,
                   [&](ValueId id) { needed = needed || live_[id] || makes_symbol(id); });
    return needed || has_effect(node);
  }

  const GraphParts& parts_;
  std::vector<bool> live_;
};

}  // namespace
}  // namespace graph

GraphParts without_dead_nodes(GraphParts parts) {
  graph::DeadNodes(parts).remove_from(parts.body);
  return parts;
}

}  // namespace symshape
