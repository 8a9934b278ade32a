#include <algorithm>
#include <symshape/inference.hpp>

#include "graph/exporter_guards.hpp"
#include "graph/runner.hpp"
#include "graph/verify.hpp"

namespace symshape {
namespace graph {
namespace {

void add_slots(const Runner& runner, const Argument& argument, std::vector<NamedValue>& values) {
  for_each_slot(argument, [&](Slot slot) {
    values.push_back({runner.program().slots[slot].name, runner.whole_value(slot)});
  });
}

NodeReport report(const Runner& runner, const Node& node) {
  NodeReport result{.name = std::string(name_of(node)),
                    .target = std::string(node.target),
                    .module = node.module,
                    .stack_trace = node.stack_trace};
  const bool bound = node.op != nullptr && !node.problem;
  for (std::size_t i = 0; i < node.arguments.size(); ++i) {
    const Parameter* parameter = bound ? &node.op->parameters()[i] : nullptr;
    Value value = runner.value(node.arguments[i]);
    if (bound && parameter->default_value && parameter->default_value->str() == value.str())
      continue;
    result.arguments.push_back({bound ? parameter->name : "", std::move(value)});
  }
  return result;
}

/// Finds the nodes that `names` lists, outermost last, and adds them innermost first.
bool find_nodes(Runner& runner, const Body& body, std::span<const std::string_view> names,
                std::vector<const Node*>& found) {
  const Node* node = runner.find_node(body, names.back());
  if (node == nullptr) return false;
  for (const Body& inner : node->bodies) {
    if (names.size() > 1 && find_nodes(runner, inner, names.first(names.size() - 1), found)) break;
  }
  found.push_back(node);
  return true;
}

}  // namespace
}  // namespace graph

Inference::Inference(Context& context, const Graph& graph, const InferOptions& options)
    : runner_(std::make_unique<graph::Runner>(context, graph.program_, options)) {
  runner_->run_program();
}

Inference::Inference(Inference&&) noexcept = default;
Inference::~Inference() = default;

std::vector<NamedValue> Inference::inputs() const {
  std::vector<NamedValue> inputs;
  for (const graph::UserInput& input : runner_->program().user_inputs) {
    graph::add_slots(*runner_, runner_->program().body.inputs[input.position], inputs);
  }
  return inputs;
}

std::vector<NamedValue> Inference::outputs() const {
  std::vector<NamedValue> outputs;
  for (const graph::Argument& output : runner_->program().body.outputs) {
    if (output.kind == graph::Argument::Kind::constant) outputs.push_back({"", output.constant});
    graph::add_slots(*runner_, output, outputs);
  }
  return outputs;
}

std::vector<NamedValue> Inference::values() const {
  std::vector<NamedValue> values;
  values.reserve(runner_->program().body.nodes.size());
  for (const graph::Node& node : runner_->program().body.nodes) {
    for (const graph::Argument& output : node.outputs) graph::add_slots(*runner_, output, values);
  }
  return values;
}

std::vector<NodeReport> Inference::assumed() const {
  std::vector<NodeReport> nodes;
  for (const graph::Node* node : runner_->assumed())
    nodes.push_back(graph::report(*runner_, *node));
  return nodes;
}

std::vector<NodeReport> Inference::nodes_of(std::string_view origin) const {
  constexpr std::string_view kJoint = " at ";
  std::vector<std::string_view> names;
  while (!origin.empty()) {
    const std::string_view part = origin.substr(0, origin.find(kJoint));
    if (part.starts_with(graph::kNodePrefix)) names.push_back(part);
    origin.remove_prefix(std::min(part.size() + kJoint.size(), origin.size()));
  }
  std::vector<const graph::Node*> found;
  if (!names.empty()) graph::find_nodes(*runner_, runner_->program().body, names, found);
  std::vector<NodeReport> nodes;
  for (const graph::Node* node : found) nodes.push_back(graph::report(*runner_, *node));
  return nodes;
}

ExporterGuards Inference::exporter_guards() const {
  ExporterGuards result = graph::read_exporter_guards(*runner_);
  if (!result.guards.empty()) result.guards = runner_->env().minimize(result.guards);
  return result;
}

Verification Inference::verify() const { return graph::verify(*runner_); }

}  // namespace symshape
