#include "graph/builtins.hpp"

#include <symshape/graph/nodes.hpp>

namespace symshape {
namespace graph {

const Builtin* find_builtin(std::string_view target) {
  for (const auto table : {scalar_builtins(), control_flow_builtins(), wrapper_builtins(),
                           onnx_builtins(), inner_call_builtins(), subgraph_builtins(),
                           flex_attention_builtins(), predispatch_builtins()}) {
    for (const Builtin& entry : table) {
      if (entry.target == target) return &entry;
    }
  }
  return nullptr;
}

}  // namespace graph

std::string_view target_of(Arithmetic operation) {
  if (operation == Arithmetic::round_digits) operation = Arithmetic::round;
  for (const graph::Builtin& entry : graph::scalar_builtins()) {
    if (entry.arithmetic == operation) return entry.target;
  }
  throw Error(ErrorKind::internal, "no node computes " + std::string(name(operation)));
}

std::optional<Arithmetic> arithmetic_of(const Node& node) {
  const graph::Builtin* builtin =
      node.op == nullptr && !node.callee ? graph::find_builtin(node.target) : nullptr;
  if (builtin == nullptr) return std::nullopt;
  const bool has_digits =
      builtin->arithmetic == Arithmetic::round && node.arguments.size() > 1 &&
      (node.arguments[1].kind != Operand::Kind::constant || !node.arguments[1].constant.is_none());
  return has_digits ? Arithmetic::round_digits : builtin->arithmetic;
}

}  // namespace symshape
