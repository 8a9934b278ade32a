#include <algorithm>
#include <symshape/graph/conventions.hpp>
#include <symshape/onnx.hpp>

#include "graph/onnx/stated.hpp"

namespace symshape {

// No operator takes both ONNX's tensors and others, so the first input speaks for all.
bool is_onnx(const Graph& graph) {
  for (const Operand& input : graph.body().inputs) {
    if (input.kind != Operand::Kind::value) continue;
    const ValueInfo& value = graph.value(input.id);
    if (value.type && value.kind == Value::Kind::tensor)
      return graph::is_onnx_kind(value.type->kind);
  }
  return std::ranges::any_of(graph.nodes(), [](const Node* node) {
    return node->op != nullptr && node->op->traits().sizes_only;
  });
}

Conventions conventions(const Graph& graph) {
  if (!is_onnx(graph)) return {};
  return {.naming = Naming::by_name, .has_strides = false, .may_be_traced = false};
}

}  // namespace symshape
