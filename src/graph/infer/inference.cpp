#include <algorithm>
#include <symshape/inference.hpp>

#include "graph/infer/evaluator.hpp"
#include "graph/infer/exporter_guards.hpp"
#include "graph/infer/verify.hpp"
#include "graph/onnx/stated.hpp"

namespace symshape {
namespace graph {
namespace {

void add_values(const Evaluator& evaluator, const Operand& operand,
                std::vector<NamedValue>& values) {
  for_each_value(operand, [&](ValueId id) {
    Value value = evaluator.whole_value(id);
    if (evaluator.graph().definition(id) != nullptr) value = with_settled_sizes(std::move(value));
    values.push_back({evaluator.parts().values[id].name, std::move(value)});
  });
}

/// Like `add_values`, with an output that is no value as an entry without a name.
void add_output(Evaluator& evaluator, const Operand& output, std::vector<NamedValue>& values) {
  if (output.kind == Operand::Kind::constant || output.kind == Operand::Kind::formula) {
    values.push_back({"", evaluator.fetch(output)});
  }
  add_values(evaluator, output, values);
}

/// As it was when the node ran. What has no value is shown as text.
Value shown(const Evaluator& evaluator, const Operand& operand) {
  if (operand.kind == Operand::Kind::value) return evaluator.value(operand.id);
  if (operand.kind == Operand::Kind::host) return operand.host->name();
  if (operand.items.empty()) return operand.constant;
  Values items;
  for (const Operand& item : operand.items) items.push_back(shown(evaluator, item));
  return items;
}

NodeReport report(const Evaluator& evaluator, const Node& node) {
  NodeReport result{.name = node.location.name,
                    .target = node.target,
                    .module = node.location.module,
                    .stack_trace = node.location.stack_trace};
  for (std::size_t i = 0; i < node.arguments.size(); ++i) {
    const Parameter* parameter = node.op != nullptr ? &node.op->parameters()[i] : nullptr;
    Value value = shown(evaluator, node.arguments[i]);
    if (parameter != nullptr && parameter->default_value &&
        parameter->default_value->str() == value.str()) {
      continue;
    }
    result.arguments.push_back({parameter != nullptr ? parameter->name : "", std::move(value)});
  }
  for (const auto& [name, argument] : node.named) {
    result.arguments.push_back({name, shown(evaluator, argument)});
  }
  return result;
}

}  // namespace
}  // namespace graph

Inference::Inference(Context& context, const Graph& graph, const InferOptions& options)
    : evaluator_(std::make_unique<graph::Evaluator>(context, graph, options)) {
  if (options.cpu_backend != CpuBackend::any) context.set_cpu_backend(options.cpu_backend);
  evaluator_->infer();
}

Inference::Inference(Inference&&) noexcept = default;
Inference::~Inference() = default;

const Graph& Inference::graph() const { return evaluator_->graph(); }

std::vector<NamedValue> Inference::inputs() const {
  const GraphParts& parts = evaluator_->parts();
  std::vector<NamedValue> inputs;
  for (std::size_t i = 0; i < parts.body.inputs.size(); ++i) {
    if (parts.input_ports[i].role != Role::user) continue;
    graph::add_values(*evaluator_, parts.body.inputs[i], inputs);
  }
  return inputs;
}

std::vector<NamedValue> Inference::outputs() const {
  std::vector<NamedValue> outputs;
  for (OwnedOutput& output : this->outputs(Role::user)) {
    outputs.push_back({std::move(output.name), std::move(output.value)});
  }
  return outputs;
}

std::vector<OwnedOutput> Inference::outputs(Role role) const {
  const GraphParts& parts = evaluator_->parts();
  std::vector<OwnedOutput> outputs;
  for (std::size_t i = 0; i < parts.body.outputs.size(); ++i) {
    if (parts.output_ports[i].role != role) continue;
    std::vector<NamedValue> values;
    graph::add_output(*evaluator_, parts.body.outputs[i], values);
    for (auto& [name, value] : values) {
      outputs.push_back({parts.output_ports[i].owner, std::move(name), std::move(value)});
    }
  }
  return outputs;
}

Value Inference::value(ValueId id) const {
  evaluator_->graph().value(id);
  return evaluator_->whole_value(id);
}

std::vector<NamedValue> Inference::values() const {
  const std::vector<Node>& nodes = evaluator_->parts().body.nodes;
  std::vector<NamedValue> values;
  values.reserve(nodes.size());
  for (const Node& node : nodes) graph::add_values(*evaluator_, node.result, values);
  return values;
}

std::vector<NodeReport> Inference::assumed() const {
  std::vector<NodeReport> nodes;
  for (const Node* node : evaluator_->assumed()) nodes.push_back(graph::report(*evaluator_, *node));
  return nodes;
}

std::vector<NodeReport> Inference::unchecked() const {
  std::vector<NodeReport> nodes;
  for (const Node* node : graph().nodes()) {
    bool lacks_rank = false;
    for (const Operand& argument : node->arguments) {
      for_each_value(argument, [&](ValueId id) { lacks_rank |= evaluator_->lacks_rank(id); });
    }
    if (lacks_rank) nodes.push_back(graph::report(*evaluator_, *node));
  }
  return nodes;
}

std::vector<NodeReport> Inference::nodes_of(NodeId id) const {
  const Graph& graph = evaluator_->graph();
  std::vector<NodeReport> nodes;
  for (const Node* node = graph.node(id); node != nullptr; node = graph.parent(*node)) {
    nodes.push_back(graph::report(*evaluator_, *node));
  }
  return nodes;
}

std::vector<std::string> Inference::written_inputs() const {
  const GraphParts& parts = evaluator_->parts();
  const std::vector<OwnedOutput> mutations = outputs(Role::mutation);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < parts.body.inputs.size(); ++i) {
    if (parts.input_ports[i].role != Role::user) continue;
    for_each_value(parts.body.inputs[i], [&](ValueId id) {
      const std::string& name = parts.values[id].name;
      const auto is_owner = [&](const OwnedOutput& mutation) { return mutation.owner == name; };
      if (evaluator_->was_written(id) ||
          std::any_of(mutations.begin(), mutations.end(), is_owner)) {
        names.push_back(name);
      }
    });
  }
  return names;
}

ExporterGuards Inference::exporter_guards() const {
  ExporterGuards result = graph::read_exporter_guards(*evaluator_);
  if (!result.guards.empty()) result.guards = evaluator_->env().minimize(result.guards);
  return result;
}

Verification Inference::verify() const { return graph::verify(*evaluator_); }

Values evaluate(Context& context, const Graph& graph, const Values& inputs) {
  return graph::Evaluator(context, graph, {}).evaluate(inputs);
}

}  // namespace symshape
