#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// An array library's function, which a table maps to an operator.
class ArrayFunction final : public Variable {
 public:
  using Variable::Variable;

  bool is_constant() override { return true; }

  Var call(const CallArguments& arguments) override {
    if (example()->has(HostTrait::random))
      refuse("drawing from another stream than its own", BreakReason::unsupported_op);
    for (const auto& [name, op] : state_of(trace()).options().array_functions) {
      if (name == example()->name()) return as_array(call_operator(op, checked(arguments)));
    }
    refuse("being mapped to an operator", BreakReason::unsupported_op);
  }

 private:
  /// The library may well take what the operator refuses, such as an argument named `axis`.
  Var call_operator(const std::string& op, const CallArguments& arguments) {
    try {
      return trace().call(op, arguments);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_argument) throw;
      throw Break(BreakReason::unsupported_op, source(), error.what());
    }
  }

  /// The two libraries promote alike only within one floating dtype.
  const CallArguments& checked(const CallArguments& arguments) {
    std::optional<DType> common;
    for (const Var argument : arguments.positional) {
      for_each_tensor(argument->meta(), [&](const Tensor& tensor) {
        if (!is_floating(tensor.dtype()) || common.value_or(tensor.dtype()) != tensor.dtype()) {
          refuse("arrays that are not of one floating dtype", BreakReason::unsupported_op);
        }
        common = tensor.dtype();
      });
    }
    if (!common) refuse("a call without an array", BreakReason::unsupported_op);
    return arguments;
  }

  Var as_array(Var result) {
    if (result->kind() == HostKind::tensor)
      return make_tensor(trace(), result->meta().as_tensor(), result->operand().id,
                         HostKind::array);
    if (result->kind() != HostKind::tuple) return result;
    Vars items = result->items();
    for (Var& item : items) item = as_array(item);
    return trace().tuple(std::move(items));
  }
};

}  // namespace

Var build_array_function(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<ArrayFunction>(HostKind::array_function, source, value);
}

}  // namespace symshape::frontend
