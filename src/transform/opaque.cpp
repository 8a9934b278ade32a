#include "transform/opaque.hpp"

#include <array>
#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

Tensors derivatives_for(OpContext& op, const Value& primals) {
  Tensors derivatives;
  derivatives.reserve(primals.as_list().size());
  for (const Value& item : primals.as_list()) {
    const Tensor& primal = item.as_tensor();
    Layout layout = dense_layout(primal.sizes());
    layout.exact = has_no_unit_size(op, primal.sizes());
    derivatives.emplace_back(std::move(layout), primal.dtype(), primal.device());
  }
  return derivatives;
}

/// Both passes take what they start from, its derivatives, and what they are to reach.
Tensors derivative_pass(OpContext& op, const Value&, const Value&, const Value& reached) {
  return derivatives_for(op, reached);
}

void recorded_only(OpContext& op) {
  op.unsupported("it cannot be called directly; evaluate the graph that holds it");
}

struct OpaqueOperators {
  OpaqueOperators() {
    Family family(registry, "symshape", {.saves = Saves::nothing});
    family.def(
        "backward(Tensor[] outputs, Tensor[] cotangents, Tensor[] inputs, Tensor[] cuts) -> "
        "Tensor[]",
        derivative_pass);
    family.def("pushforward(Tensor[] inputs, Tensor[] tangents, Tensor[] outputs) -> Tensor[]",
               derivative_pass);
    family.def("apply(str name, Any[] inputs) -> Any[]", recorded_only);
    backward = &registry.at("symshape.backward");
    pushforward = &registry.at("symshape.pushforward");
    apply = &registry.at("symshape.apply");
  }

  Registry registry;
  const Operator* backward;
  const Operator* pushforward;
  const Operator* apply;
};

const OpaqueOperators& operators() {
  static const OpaqueOperators kOperators;
  return kOperators;
}

}  // namespace

Tensors call_backward(Context& context, const Tensors& outputs, const Tensors& cotangents,
                      const Tensors& inputs, const Tensors& cuts) {
  const std::array<Value, 4> arguments{outputs, cotangents, inputs, cuts};
  return tensors_in(context.call(*operators().backward, arguments).as_list());
}

Tensors call_pushforward(Context& context, const Tensors& inputs, const Tensors& tangents,
                         const Tensors& outputs) {
  const std::array<Value, 3> arguments{inputs, tangents, outputs};
  return tensors_in(context.call(*operators().pushforward, arguments).as_list());
}

const Operator& apply_operator() { return *operators().apply; }

const Registry& opaque_operators() { return operators().registry; }

}  // namespace symshape::transform
