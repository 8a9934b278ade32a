#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

HostKind kind_of(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::none:
      return HostKind::none;
    case Value::Kind::boolean:
      return HostKind::boolean;
    case Value::Kind::integer:
      return HostKind::integer;
    case Value::Kind::floating:
      return HostKind::floating;
    default:
      return HostKind::scalar;
  }
}

/// A constant that is known by its value. Its methods run now.
class LiteralVariable final : public Variable {
 public:
  LiteralVariable(Trace& trace, const Value& scalar)
      : Variable(trace, kind_of(scalar)), scalar_(scalar) {}
  LiteralVariable(Trace& trace, const HostValue& value, const Source& source)
      : Variable(trace, value->kind(), source, value),
        scalar_(is_scalar(kind()) ? value->scalar() : Value()) {}

  HostValue type() override { return constant()->type(); }
  bool is_constant() override { return true; }
  HostValue constant() override { return example() ? example() : trace().host().make(scalar_); }
  Value meta() override { return is_scalar(kind()) ? scalar_ : Variable::meta(); }

  bool truth() override {
    if (kind() == HostKind::none) return false;
    if (scalar_.kind() == Value::Kind::complex)
      return scalar_.as_complex().real != 0 || scalar_.as_complex().imag != 0;
    if (scalar_.is_number()) return symshape::truth(scalar_).is(true);
    if (scalar_.kind() == Value::Kind::string) return !scalar_.as_string().empty();
    if (member("__bool__")) return call_method("__bool__", {})->truth();
    return !member("__len__") || length() != 0;
  }

  bool has_attribute(std::string_view name) override { return member(name) != nullptr; }

  Var attribute(std::string_view name) override {
    const HostValue value = member(name);
    if (!value) refuse("reading " + in_backticks(name), BreakReason::raises);
    if (is_callable(value->kind())) return make_deferred(trace(), self(), name);
    if (value->kind() == HostKind::dict)
      return trace().wrap(state_of(trace()).constant_source(value));
    const Var result = trace().sourceless(value);
    if (!result->is_constant())
      refuse("reading " + in_backticks(name), BreakReason::unsupported_result);
    return result;
  }

  std::int64_t length() override { return to_index(trace(), call_method("__len__", {})); }
  Vars items() override {
    return state_of(trace())
        .fold(trace().host().type_of(HostKind::tuple), source(), {{self()}})
        ->items();
  }
  Var item(Var key) override { return call_method("__getitem__", {{key}}); }
  bool contains(Var key) override { return call_method("__contains__", {{key}})->truth(); }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    if (name == "format" && scalar_.kind() == Value::Kind::string && !all_constant(arguments)) {
      return make_format(trace(), self(), arguments);
    }
    return state_of(trace()).fold(member(name), source(), arguments);
  }

  Operand operand() override {
    return is_scalar(kind()) ? constant_operand(scalar_) : Variable::operand();
  }

  Recipe recipe() override {
    if (example()) return {.kind = Recipe::Kind::host, .host = example()};
    return {.constant = scalar_};
  }

 private:
  HostValue member(std::string_view name) {
    return constant()->follow(Source::named("constant").attribute(name));
  }

  Value scalar_;
};

}  // namespace

Var build_literal(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::equals);
  return trace.make<LiteralVariable>(value, source);
}

Var Trace::constant(const Value& value) {
  if (value.is_list()) {
    const Descent descent(*this);
    Vars items;
    for (const Value& item : value.as_list()) items.push_back(constant(item));
    return tuple(std::move(items));
  }
  if (value.is_tensor() || is_symbolic(value)) {
    throw Error(ErrorKind::invalid_argument, value.str() + " is no constant");
  }
  return make<LiteralVariable>(value);
}

}  // namespace symshape::frontend
