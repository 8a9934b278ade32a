#include <algorithm>
#include <symshape/graph/builder.hpp>
#include <symshape/registry.hpp>
#include <utility>

#include "graph/mentions.hpp"

namespace symshape {
namespace {

Value::Kind kind_of_result(const Parameter& result) {
  if (result.is_list) return Value::Kind::list;
  if (result.optional) return Value::Kind::none;
  if (result.type == "Tensor") return Value::Kind::tensor;
  if (result.type == "int" || result.type == "SymInt") return Value::Kind::integer;
  if (result.type == "bool" || result.type == "SymBool") return Value::Kind::boolean;
  return Value::Kind::none;
}

}  // namespace

GraphBuilder::GraphBuilder(const Registry* registry)
    : registry_(registry != nullptr ? registry : &Registry::aten()) {}

void GraphBuilder::symbol(GraphSymbol symbol) {
  const auto same = [&](const GraphSymbol& other) { return other.name == symbol.name; };
  if (!graph::is_symbol(symbol.name) ||
      std::any_of(parts_.symbols.begin(), parts_.symbols.end(), same)) {
    throw Error(ErrorKind::invalid_argument,
                "a symbol needs an identifier of its own, not `" + symbol.name + "`");
  }
  parts_.symbols.push_back(std::move(symbol));
}

Operand GraphBuilder::new_value(std::string name, Value::Kind kind) {
  if (name.empty()) name = "v" + std::to_string(parts_.values.size());
  return Operand::of_value(parts_.add_value({std::move(name), kind}));
}

void GraphBuilder::require_declared(const ValueInfo& value) const {
  graph::for_each_place(value, [&](const graph::TypePlace& place) {
    for (const std::string_view name : graph::symbols_in(place.formula.text())) {
      const auto same = [&](const GraphSymbol& symbol) { return symbol.name == name; };
      if (std::any_of(parts_.symbols.begin(), parts_.symbols.end(), same)) continue;
      throw Error(ErrorKind::invalid_argument, place.source().str() + " has `" + std::string(name) +
                                                   "`, which is no symbol yet");
    }
  });
}

Operand GraphBuilder::add_typed(std::string name, Value::Kind kind, ValueType type) {
  ValueInfo value{std::move(name), kind, std::move(type)};
  require_declared(value);
  return Operand::of_value(parts_.add_value(std::move(value)));
}

Operand GraphBuilder::input(std::string name, ValueType type, Port port) {
  parts_.body.inputs.push_back(add_typed(std::move(name), Value::Kind::tensor, std::move(type)));
  parts_.input_ports.push_back(std::move(port));
  return parts_.body.inputs.back();
}

Operand GraphBuilder::number_input(std::string name, Formula value, Value::Kind kind) {
  parts_.body.inputs.push_back(add_typed(std::move(name), kind, {.contents = {std::move(value)}}));
  parts_.input_ports.emplace_back();
  return parts_.body.inputs.back();
}

Operand GraphBuilder::constant(std::string name, ValueType type) {
  Operand value = add_typed(std::move(name), Value::Kind::tensor, std::move(type));
  parts_.constants.push_back(value.id);
  return value;
}

Operand GraphBuilder::formula(std::string_view text) {
  return {.kind = Operand::Kind::formula, .constant = text};
}

Operand GraphBuilder::call(std::string_view target, const std::vector<Argument>& arguments,
                           const std::vector<NamedArgument>& named) {
  Node node{.target = std::string(target), .arguments = {arguments.begin(), arguments.end()}};
  for (const auto& [name, argument] : named) node.named.push_back({name, argument});
  const Operator* op = registry_->find(target);
  if (op == nullptr) return add(std::move(node));
  node.target = op->name();
  const std::vector<Parameter>& results = op->results();
  Operand result =
      add(std::move(node), results.size() == 1 ? std::nullopt : std::optional(results.size()));
  std::size_t next = 0;
  for_each_value(result,
                 [&](ValueId id) { parts_.values[id].kind = kind_of_result(results[next++]); });
  return result;
}

Operand GraphBuilder::item(const Operand& list, std::int64_t index) {
  return call("_operator.getitem", {list, index});
}

OperandList GraphBuilder::cond(const Argument& predicate, const Branch& then,
                               const Branch& otherwise) {
  Node node{.target = "higher_order.cond", .arguments = {predicate}};
  Location location = std::exchange(next_location_, {});
  for (const Branch* branch : {&then, &otherwise}) {
    node.regions.push_back(region(0, [&](const OperandList&) { return (*branch)(); }));
  }
  const std::size_t count = node.regions[0].outputs.size();
  if (node.regions[1].outputs.size() != count) {
    throw Error(ErrorKind::invalid_argument, "the branches must give equally many values");
  }
  locate(std::move(location));
  return add(std::move(node), count).items;
}

Region GraphBuilder::region(std::size_t input_count, const Body& body) {
  Region region;
  while (region.inputs.size() < input_count)
    region.inputs.push_back(new_value("", Value::Kind::none));
  struct Closing {
    std::vector<Region*>& open;
    ~Closing() { open.pop_back(); }
  };
  open_.push_back(&region);
  const Closing closing{open_};
  region.outputs = body(region.inputs);
  return region;
}

Operand GraphBuilder::add(Node node, std::optional<std::size_t> result_count) {
  if (node.location.name.empty()) node.location = std::exchange(next_location_, {});
  const std::string& name = node.location.name;
  if (!result_count) {
    node.result = new_value(name, Value::Kind::none);
  } else if (*result_count > 0) {
    node.result = {.kind = Operand::Kind::list};
    for (std::size_t i = 0; i < *result_count; ++i) {
      node.result.items.push_back(new_value(
          i == 0 || name.empty() ? name : name + "_" + std::to_string(i), Value::Kind::none));
    }
  }
  return (open_.empty() ? parts_.body : *open_.back()).nodes.emplace_back(std::move(node)).result;
}

void GraphBuilder::locate(Location location) { next_location_ = std::move(location); }

Graph GraphBuilder::finish(OperandList outputs, std::vector<Port> ports) const {
  GraphParts parts = parts_;
  parts.body.outputs = std::move(outputs);
  parts.output_ports = std::move(ports);
  Graph graph(std::move(parts), registry_);
  graph.verify();
  return graph;
}

}  // namespace symshape
