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

Tensor missing_formula(OpContext& op, const Value&, const Value&, const Dims& sizes, DType dtype) {
  return op.empty(sizes, dtype);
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
    family.def("derivative(str of, Tensor[] read, SymInt[] sizes, ScalarType dtype) -> Tensor",
               missing_formula);
    missing = &registry.at("symshape.derivative");
    apply = &registry.at("symshape.apply");
  }

  Registry registry;
  const Operator* missing;
  const Operator* apply;
};

const OpaqueOperators& operators() {
  static const OpaqueOperators kOperators;
  return kOperators;
}

}  // namespace

Tensor call_missing_formula(Context& context, const Operator& op, const Tensors& read,
                            const Tensor& like) {
  const std::array<Value, 4> arguments{op.name(), read, like.sizes(), like.dtype()};
  return context.call(*operators().missing, arguments).as_tensor();
}

const Operator& apply_operator() { return *operators().apply; }

const Registry& opaque_operators() { return operators().registry; }

}  // namespace symshape::transform
