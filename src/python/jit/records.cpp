#include "python/jit/records.hpp"

#include <symshape/graph/nodes.hpp>

#include "python/graph_objects.hpp"

namespace symshape::python::jit {
namespace {

/// Shows the graph to a backend: each node as a call of Python.
class GraphView {
 public:
  GraphView(const Tracer& tracer, const Compiled& compiled, Session& session)
      : tracer_(tracer), compiled_(compiled), session_(session), values_(compiled.values.size()) {}

  py::list arguments() {
    py::list all;
    for (const GraphArgument& argument : compiled_.arguments)
      all.append(values_[argument.id] =
                     argument_class_(tracer_.trace.spell(argument.source), meta(argument.id)));
    return all;
  }

  py::list nodes(const Region& region) {
    py::list all;
    for (const Node& node : region.nodes) all.append(view_of(node));
    return all;
  }

  py::list operands(std::span<const Operand> all) const {
    py::list objects;
    for (const Operand& each : all) objects.append(operand(each));
    return objects;
  }

 private:
  py::object meta(ValueId id) const { return to_python(session_, compiled_.values[id]); }

  py::object operand(const Operand& operand) const {
    using Kind = Operand::Kind;
    if (operand.kind == Kind::value) return values_[operand.id];
    if (operand.kind == Kind::constant) return object_of(operand.constant);
    if (operand.kind == Kind::host) return object_of(host_value(operand.host));
    py::list items = operands(operand.items);
    if (operand.kind == Kind::list) return items;
    if (operand.kind == Kind::tuple) return py::tuple(items);
    return py::slice(items[0], items[1], items[2]);
  }

  py::object modes(const Node& node) const {
    if (!node.modes) return py::none();
    const Modes& modes = *node.modes;
    return jit_module("modes").attr("Modes")(
        modes.grad, modes.inference, object_of(modes.autocast ? Value(*modes.autocast) : Value()),
        modes.autocast_device == DeviceType::cuda ? "cuda" : "cpu");
  }

  py::list regions(const Node& node) {
    py::list all;
    for (const Region& region : node.regions) {
      py::list inputs;
      for (const Operand& input : region.inputs)
        inputs.append(values_[input.id] = argument_class_("", meta(input.id)));
      const py::list inner = nodes(region);
      all.append(py::make_tuple(inputs, inner, operands(region.outputs)));
    }
    return all;
  }

  /// An operator that the frontend has added is called by its schema.
  static Spelling plain_spelling(const Node& node) {
    Spelling spelling{.callable = jit_module("traced").attr("overload_named")(node.target)};
    for (const Parameter& parameter : node.op->parameters()) {
      if (parameter.keyword_only) {
        spelling.keywords.emplace_back(parameter.name,
                                       spelling.positional + spelling.keywords.size());
      } else {
        ++spelling.positional;
      }
    }
    return spelling;
  }

  py::object view_of(const Node& node) {
    const bool is_alone = node.result.items.empty();
    const ValueId id = (is_alone ? node.result : node.result.items[0]).id;
    py::object target;
    std::string_view label = std::string_view(node.target).substr(node.target.find('.') + 1);
    py::tuple positional;
    py::dict named;
    if (node.op != nullptr) {
      const auto known = tracer_.spellings.find(id);
      const Spelling& spelling =
          known != tracer_.spellings.end() ? known->second : plain_spelling(node);
      target = spelling.callable;
      positional = operands(std::span(node.arguments).first(spelling.positional));
      for (const auto& [keyword, place] : spelling.keywords)
        named[py::str(keyword)] = operand(node.arguments[place]);
    } else {
      positional = operands(node.arguments);
      for (const auto& [keyword, value] : node.named) named[py::str(keyword)] = operand(value);
      if (!node.regions.empty()) {
        const py::tuple call = jit_module("regions").attr("as_call")(node.target, positional, named,
                                                                     regions(node), is_alone);
        target = call[0];
        positional = call[1];
        named = py::dict();
      } else if (node.callee) {
        target = object_of(host_value(node.callee));
      } else {
        const std::optional<Arithmetic> arithmetic = arithmetic_of(node);
        if (arithmetic) label = name(*arithmetic);
        target = jit_module("traced").attr("function_named")(label);
      }
    }
    return values_[id] = node_class_(label.substr(0, label.find('.')), target, positional, named,
                                     meta(id), modes(node));
  }

  const Tracer& tracer_;
  const Compiled& compiled_;
  Session& session_;
  std::vector<py::object> values_;
  py::object argument_class_ = jit_module("graph").attr("Argument");
  py::object node_class_ = jit_module("graph").attr("Node");
};

py::object subject_of(const Recipe& recipe) {
  if (recipe.kind == Recipe::Kind::output) return py::int_(recipe.output);
  if (recipe.kind == Recipe::Kind::constant) return object_of(recipe.constant);
  return recipe.host ? object_of(recipe.host) : py::none();
}

}  // namespace

py::object record_of(const Tracer& tracer, const Compiled& compiled) {
  const auto session = std::make_shared<Session>(compiled.env);
  GraphView view(tracer, compiled, *session);
  const py::list arguments = view.arguments();
  const py::list nodes = view.nodes(compiled.graph.body());
  py::list floats;
  for (std::size_t i = 0; i < compiled.arguments.size(); ++i) {
    if (compiled.arguments[i].as_tensor) floats.append(i);
  }
  py::list recipes;
  for (const Recipe& recipe : compiled.recipes)
    recipes.append(py::make_tuple(static_cast<int>(recipe.kind), subject_of(recipe), recipe.parts,
                                  recipe.names));
  py::list effects;
  for (const Effect& effect : compiled.effects)
    effects.append(py::make_tuple(static_cast<int>(effect.kind), effect.name, effect.operands,
                                  effect.keywords));
  const py::object graph = jit_module("graph").attr("Graph")(
      arguments, nodes, view.operands(compiled.graph.body().outputs),
      GraphHandle{session, compiled.graph});
  return jit_module("traced").attr("Traced")(
      graph, session, floats, recipes, effects, compiled.result, tracer.draws != 0,
      tracer.trace.writes_to_inputs(), tracer.has_caught_operator || tracer.trace.has_effects());
}

}  // namespace symshape::python::jit
