#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/operator.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/value.hpp>
#include <vector>

// An exported program after decoding: names are resolved to slots, and targets to operators.

namespace symshape::graph {

/// The number of a value. Values are numbered as they are defined, through all subgraphs.
using Slot = std::uint32_t;

/// A symbolic number as the file writes it. Each text is kept once.
struct Expression {
  std::string text;  ///< SymPy's `srepr`.
  Value hint;        ///< None if it depends on data.
};

/// An integer of stored metadata.
struct StoredInt {
  std::int64_t value = 0;  ///< The number itself, or an index of `Program::expressions`.
  bool symbolic = false;
};

/// What the file says of a value.
struct Stored {
  /// Of a tensor, its sizes, then its strides, then its offset. Of a scalar, its expression.
  std::vector<StoredInt> numbers;
  Value constant;  ///< Of a scalar without an expression.
  DType dtype = DType::float32;
  Device device;
  TensorKind kind = TensorKind::strided;
  bool requires_grad = false;

  std::size_t rank() const { return numbers.size() / 2; }
  /// The source of `numbers[index]`, for a tensor whose source is `tensor`.
  Source source(const Source& tensor, std::size_t index) const;
};

struct SlotInfo {
  std::string name;
  Value::Kind kind = Value::Kind::none;
  std::optional<Stored> stored;
};

struct Argument {
  enum class Kind : std::uint8_t { constant, slot, list };

  Kind kind = Kind::constant;
  Slot slot = 0;
  Value constant;
  std::vector<Argument> items;  ///< A list of constants alone is itself a constant.
};

/// Calls `visit` on each slot in `argument`, in order.
template <class Visit>
void for_each_slot(const Argument& argument, Visit&& visit) {
  if (argument.kind == Argument::Kind::slot) visit(argument.slot);
  for (const Argument& item : argument.items) for_each_slot(item, visit);
}

struct Node;
class Runner;

struct Body {
  std::vector<Argument> inputs;
  std::vector<Node> nodes;
  std::vector<Argument> outputs;
};

/// What a target that is no operator of the dispatcher does.
struct Builtin {
  std::string_view target;
  std::size_t arity;  ///< The least number of arguments, subgraphs not counted.
  std::size_t bodies;
  Value (*run)(Runner& runner, const Node& node, Arguments arguments);
};

struct Node {
  /// The origin of what the node records: `node view_1`.
  std::string origin;
  std::string_view target;
  const Operator* op = nullptr;
  const Builtin* builtin = nullptr;
  /// For an operator, one for each parameter.
  std::vector<Argument> arguments;
  std::vector<Argument> outputs;
  std::vector<Body> bodies;
  /// Whether binding changes an argument that is not constant, and so must be done at each run.
  bool binds_late = false;
  /// Why the node cannot run; null if it can.
  std::unique_ptr<Error> problem;
  std::string module;
  std::string stack_trace;
};

inline constexpr std::string_view kNodePrefix = "node ";

inline std::string_view name_of(const Node& node) {
  return std::string_view(node.origin).substr(kNodePrefix.size());
}

struct InputSymbol {
  std::string name;
  bool is_float = false;
  Bounds bounds;
  Value hint;
  Source source;
};

struct UserInput {
  std::size_t position = 0;  ///< In `Body::inputs`.
  /// The parameter of `forward` and the keys under it, joined by `_`. Empty if it is not known.
  std::string path;
};

struct NamedRange {
  std::string expression;
  Bounds bounds;
};

struct Program {
  Body body;
  std::vector<SlotInfo> slots;
  std::vector<Expression> expressions;
  std::vector<InputSymbol> symbols;
  std::vector<UserInput> user_inputs;
  std::vector<NamedRange> ranges;
  std::vector<std::string> guards_code;
  std::vector<std::unique_ptr<std::string>> targets;  ///< What `Node::target` views.
  std::vector<std::string> missing_operators;
  std::size_t node_count = 0;
};

}  // namespace symshape::graph
