#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <symshape/graph.hpp>
#include <vector>

namespace symshape {

/// An operand as one writes it in a call: a value, a constant such as `2`, or `{x, 2}` for a list.
struct Argument : Operand {
  Argument(Operand operand) : Operand(std::move(operand)) {}
  template <std::convertible_to<Value> Constant>
  Argument(const Constant& constant) : Operand{Kind::constant, -1, Value(constant), {}, {}} {}
  Argument(std::initializer_list<Argument> items)
      : Operand(of_list(OperandList(items.begin(), items.end()))) {}
};

struct NamedArgument {
  std::string name;
  Argument argument;
};

/// Makes a `Graph` node by node:
///
///     GraphBuilder builder;
///     builder.symbol({.name = "n", .bounds = {.min = 1}});
///     const Operand x = builder.input("x", {DType::float32, {"n", 3}});
///     const Graph graph = builder.finish({builder.call("aten.relu", {x})});
class SYMSHAPE_API GraphBuilder {
 public:
  /// Gets a region's inputs, adds its nodes, and gives its outputs.
  using Body = std::function<OperandList(const OperandList& inputs)>;
  using Branch = std::function<OperandList()>;

  /// Operators come from `registry`, which must outlive the graph, or else are the built-in ones.
  explicit GraphBuilder(const Registry* registry = nullptr);

  void symbol(GraphSymbol symbol);
  /// A tensor that the caller passes.
  Operand input(std::string name, ValueType type, Port port = {});
  /// A number that the caller passes, such as the symbol `n`.
  Operand number_input(std::string name, Formula value, Value::Kind kind = Value::Kind::integer);
  Operand constant(std::string name, ValueType type);
  /// An expression over the symbols, for use as an argument.
  static Operand formula(std::string_view text);

  /// Adds a node, and gives its value. If the schema has several results they are `items` of a
  /// list. A result that is itself a list is one value, whose items `item` takes.
  Operand call(std::string_view target, const std::vector<Argument>& arguments,
               const std::vector<NamedArgument>& named = {});
  Operand item(const Operand& list, std::int64_t index);
  /// Runs `then` if `predicate`, a boolean or a tensor of one element, is true, and else
  /// `otherwise`. Gives a value for each of their outputs.
  OperandList cond(const Argument& predicate, const Branch& then, const Branch& otherwise);

  /// A region with this many inputs, for a node that `add` is to get.
  Region region(std::size_t input_count, const Body& body);
  /// Adds any node. Its `result` becomes one new value, or a list of `result_count` new ones.
  Operand add(Node node, std::optional<std::size_t> result_count = std::nullopt);
  /// The next node gets this location, and its first result that name.
  void locate(Location location);

  /// Makes and verifies the graph. The builder stays as it is.
  Graph finish(OperandList outputs, std::vector<Port> ports = {}) const;

 private:
  Operand new_value(std::string name, Value::Kind kind);
  Operand add_typed(std::string name, Value::Kind kind, ValueType type);
  void require_declared(const ValueInfo& value) const;

  const Registry* registry_;
  GraphParts parts_;
  /// The regions that are open, innermost last.
  std::vector<Region*> open_;
  Location next_location_;
};

}  // namespace symshape
