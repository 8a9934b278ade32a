#include <symshape/graph/nodes.hpp>
#include <unordered_set>

#include "graph/data.hpp"

namespace symshape {
namespace graph {
namespace {

// Each value is defined once and before its uses, so scopes need not be told apart.
void find_captures(const Region& region, std::unordered_set<ValueId>& known,
                   std::vector<ValueId>& found) {
  const auto define = [&](const Operand& pattern) {
    for_each_value(pattern, [&](ValueId id) { known.insert(id); });
  };
  const auto read = [&](const Operand& operand) {
    for_each_value(operand, [&](ValueId id) {
      if (known.insert(id).second) found.push_back(id);
    });
  };
  for (const Operand& input : region.inputs) define(input);
  for (const Node& node : region.nodes) {
    for_each_argument(node, read);
    for (const Region& inner : node.regions) find_captures(inner, known, found);
    define(node.result);
  }
  for (const Operand& output : region.outputs) read(output);
}

}  // namespace
}  // namespace graph

std::vector<ValueId> captures(const Region& region) {
  std::unordered_set<ValueId> known;
  std::vector<ValueId> found;
  graph::find_captures(region, known, found);
  return found;
}

}  // namespace symshape
