#include "graph/own_operators.hpp"

#include <symshape/rule_parts.hpp>

namespace symshape::graph {
namespace {

/// Both passes take what they start from, its derivatives, and what they are to reach.
Tensors whole_pass(OpContext& op, const Value&, const Value&, const Tensors& reached) {
  Tensors derivatives;
  for (const Tensor& primal : reached) {
    Layout layout = dense_layout(primal.sizes());
    layout.exact = has_no_unit_size(op, primal.sizes());
    derivatives.emplace_back(std::move(layout), primal.dtype(), primal.device());
  }
  return derivatives;
}

void recorded_only(OpContext& op) {
  op.unsupported("it cannot be called directly; evaluate the graph that holds it");
}

struct OwnOperators {
  OwnOperators() {
    Family family(registry, "symshape");
    family.def("apply(str name, Any[] inputs) -> Any[]", recorded_only);
    family.def(
        "backward(Tensor[] outputs, Tensor[] cotangents, Tensor[] inputs, Tensor[] cuts) -> "
        "Tensor[]",
        whole_pass);
    family.def("pushforward(Tensor[] inputs, Tensor[] tangents, Tensor[] outputs) -> Tensor[]",
               whole_pass);
  }

  Registry registry;
};

}  // namespace

const Registry& own_operators() {
  static const OwnOperators kOperators;
  return kOperators.registry;
}

}  // namespace symshape::graph
