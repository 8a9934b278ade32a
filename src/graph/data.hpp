#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <symshape/graph.hpp>
#include <vector>

#include "graph/builtins.hpp"

namespace symshape::graph {

/// What is worked out once about a node, so that running it looks nothing up.
struct Step {
  const Node* parent = nullptr;
  const Builtin* builtin = nullptr;
  /// Names the node in messages and origins: `node view_1`.
  std::string origin;
  /// Whether binding changes an argument that is not constant, and so must be done at each run.
  bool binds_late = false;
  /// Why the node cannot run; null if it can.
  std::unique_ptr<Error> problem;
  /// The operator that an argument names; see `Builtin::names_operator`.
  const Operator* named_operator = nullptr;
};

struct Data {
  GraphParts parts;
  /// Tells this graph's node ids from those of others.
  std::uint32_t serial = 0;
  std::vector<const Node*> nodes;
  /// One for each of `nodes`.
  std::vector<Step> steps;
  /// By `ValueId`.
  std::vector<const Node*> definitions;
  /// One for each of the constants; undefined if each run makes its own.
  Tensors shared_constants;
  std::vector<std::string> missing_operators;
  bool has_formulas = false;

  /// Few callers want the uses, so they are found on demand.
  mutable std::once_flag uses_found;
  mutable std::vector<std::vector<Use>> uses;

  static NodeId id_of(std::uint32_t serial, std::size_t index) {
    return static_cast<NodeId>(std::uint64_t{serial} << 32 | index);
  }
  static std::size_t index_of(NodeId id) { return static_cast<std::uint32_t>(id); }
  const Step& step(const Node& node) const { return steps[index_of(node.id)]; }

  static const Data& of(const Graph& graph) { return *graph.data_; }
  /// Like `Graph`'s constructor, but trusts that each node with an `op` is bound.
  static Graph of_bound(GraphParts parts, const Registry& registry);
};

/// Calls `visit` on each argument of `node`, the named ones too.
template <class Visit>
void for_each_argument(const Node& node, Visit&& visit) {
  for (const Operand& argument : node.arguments) visit(argument);
  for (const NamedOperand& argument : node.named) visit(argument.operand);
}

}  // namespace symshape::graph
