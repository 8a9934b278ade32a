#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/graph/type.hpp>
#include <vector>

// The plain data that a `Graph` is made of. docs/graph.md explains it.

namespace symshape {

/// The place of a value in `GraphParts::values`.
using ValueId = std::int32_t;

/// A constant that only its host understands. A node that takes one cannot be inferred.
class SYMSHAPE_API HostConstant {
 public:
  virtual ~HostConstant() = default;
  virtual std::string name() const = 0;
};

/// What a node takes or gives, and what a region takes or gives.
struct SYMSHAPE_API Operand {
  enum class Kind : std::uint8_t {
    value,     ///< `id`
    constant,  ///< `constant`, which is neither symbolic nor a tensor.
    host,      ///< `host`
    list,      ///< `items`
    tuple,     ///< `items`
    slice,     ///< Three `items`.
    formula,   ///< A number; `constant` is the text of an expression over the graph's symbols.
  };

  Kind kind = Kind::constant;
  ValueId id = -1;
  Value constant;
  std::shared_ptr<const HostConstant> host;
  std::vector<Operand> items;

  static Operand of_value(ValueId id) { return {Kind::value, id, {}, {}, {}}; }
  /// A list of constants alone is itself a constant.
  static Operand of_list(std::vector<Operand> items);
  /// A host's constant of which only the name is known.
  static Operand of_opaque(std::string name);
};

using OperandList = std::vector<Operand>;

struct NamedOperand {
  std::string name;
  Operand operand;
};

/// Calls `visit` on the id of each value in `operand`, in order.
template <class Visit>
void for_each_value(const Operand& operand, Visit&& visit) {
  if (operand.kind == Operand::Kind::value) visit(operand.id);
  for (const Operand& item : operand.items) for_each_value(item, visit);
}

/// Where a node comes from.
struct Location {
  /// By default, the name of the node's first result.
  std::string name;
  /// The path of the module that made it, such as `layer1.0.conv1`.
  std::string module;
  /// The lines of the user's source, outermost call first.
  std::string stack_trace;
};

struct Node;

/// Nodes to run in order. They may use the values of the regions around them.
struct Region {
  /// Each defines a value, or a list of them. A constant ignores what it is given.
  OperandList inputs;
  std::vector<Node> nodes;
  OperandList outputs;
};

/// One call.
struct Node {
  /// An operator's name, such as `aten.add.Tensor`, or one that docs/graph.md lists.
  std::string target;
  /// In a `Graph`, an operator's node has one for each parameter, with defaults filled in.
  OperandList arguments;
  /// Arguments by name. In a `Graph`, an operator's node has none left.
  std::vector<NamedOperand> named;
  /// Defines a value, or a list of them for several results. A constant ignores its result.
  Operand result;
  std::vector<Region> regions;
  /// The modes to run under, if not those around the node.
  std::optional<Modes> modes;
  Location location;
  /// The host's own function or class that the node calls. Such a node is no operator's.
  std::shared_ptr<const HostConstant> callee;

  /// Set by `Graph`; null unless `target` is an operator. Whoever sets it earlier has bound the
  /// arguments.
  const Operator* op = nullptr;
  /// Set by `Graph`. The guards and symbols that this node causes have the same id.
  NodeId id = NodeId::none;
};

struct ValueInfo {
  std::string name;
  /// None if it is not known.
  Value::Kind kind = Value::Kind::none;
  /// Inference starts from the types of inputs and constants. Any other type is only what the
  /// graph's maker claims; see `InferOptions::keep_going` and `Inference::verify`.
  std::optional<ValueType> type;
};

/// What an input or an output of a graph is for.
enum class Role : std::uint8_t {
  user,      ///< What the user passes, or gets back.
  weight,    ///< An input that the model brings: a parameter, a buffer or a constant.
  mutation,  ///< An output that is the new contents of an input.
  gradient,  ///< An output that is the gradient of an input.
  token,     ///< It only orders effects.
};

SYMSHAPE_API std::string_view name(Role role);

struct Port {
  Role role = Role::user;
  /// The weight or the input that it belongs to, as the model names it: `bn.running_mean`.
  std::string owner;
};

/// A condition that the tracer of a graph relied on.
struct TracedGuard {
  /// Over the graph's symbols. Empty if it speaks of something else.
  std::string condition;
  /// As the tracer wrote it, or where it comes from if `is_range`.
  std::string original;
  /// It is a bound on a size, and no branch of the model.
  bool is_range = false;
};

struct GraphParts {
  Region body;
  std::vector<ValueInfo> values;
  /// The values that no input or node defines. Their types are all that is known of them.
  std::vector<ValueId> constants;
  std::vector<GraphSymbol> symbols;
  /// One for each input and output of `body`. A missing one is the user's.
  std::vector<Port> input_ports;
  std::vector<Port> output_ports;
  /// Outside these the graph may run, and yet not be the program that was traced.
  std::vector<TracedGuard> traced_guards;
  /// False if the graph was traced, but its tracer did not say what it relied on.
  bool guards_recorded = true;

  ValueId add_value(ValueInfo value) {
    values.push_back(std::move(value));
    return static_cast<ValueId>(values.size() - 1);
  }
};

}  // namespace symshape
