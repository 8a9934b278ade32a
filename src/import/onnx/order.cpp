#include "import/onnx/order.hpp"

#include <limits>
#include <utility>

#include "import/onnx/name_map.hpp"

namespace symshape::onnx {
namespace {

constexpr std::size_t kNoNode = std::numeric_limits<std::size_t>::max();

/// A depth-first walk with a stack of its own, since a chain of nodes may be of any length.
std::vector<NodeProto> in_order(std::vector<NodeProto>& nodes,
                                std::vector<std::vector<std::size_t>>& needs) {
  enum class State : std::uint8_t { waiting, open, placed };
  std::vector<State> states(nodes.size());
  std::vector<NodeProto> sorted;
  std::vector<std::size_t> stack;
  for (std::size_t root = 0; root < nodes.size(); ++root) {
    if (states[root] == State::waiting) stack.push_back(root);
    while (!stack.empty()) {
      const std::size_t at = stack.back();
      states[at] = State::open;
      if (needs[at].empty()) {
        states[at] = State::placed;
        sorted.push_back(std::move(nodes[at]));
        stack.pop_back();
        continue;
      }
      const std::size_t needed = needs[at].back();
      needs[at].pop_back();
      if (states[needed] == State::waiting) stack.push_back(needed);
      if (states[needed] == State::open) {
        refuse_file("the graph has a cycle: node `" + std::string(nodes[needed].label()) +
                    "` depends on its own output");
      }
    }
  }
  return sorted;
}

}  // namespace

Names sort_nodes(GraphProto& graph) {
  NameMap<std::size_t> makers;
  makers.reserve(graph.nodes.size() + graph.initializers.size());
  for (const ValueInfoProto& input : graph.inputs) makers.emplace(input.name, kNoNode);
  for (const TensorProto& weight : graph.initializers) makers.emplace(weight.name, kNoNode);
  makers.emplace("", kNoNode);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view output : graph.nodes[i].outputs) makers.emplace(output, i);
  }

  Names captured;
  std::vector<std::vector<std::size_t>> needs(graph.nodes.size());
  bool is_sorted = true;
  const auto read = [&](std::string_view name, std::size_t reader) {
    const auto [entry, is_new] = makers.try_emplace(name, kNoNode);
    if (is_new) captured.push_back(name);
    if (entry->second == kNoNode || reader == kNoNode) return;
    needs[reader].push_back(entry->second);
    is_sorted &= entry->second < reader;
  };
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view input : graph.nodes[i].inputs) read(input, i);
    for (const AttributeProto& attribute : graph.nodes[i].attributes) {
      if (!attribute.graph) continue;
      for (const std::string_view name : sort_nodes(*attribute.graph)) read(name, i);
    }
  }
  for (const ValueInfoProto& output : graph.outputs) read(output.name, kNoNode);
  if (!is_sorted) graph.nodes = in_order(graph.nodes, needs);
  return captured;
}

}  // namespace symshape::onnx
