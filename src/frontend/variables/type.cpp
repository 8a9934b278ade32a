#include "frontend/variables/type.hpp"

namespace symshape::frontend {

bool TypeVariable::has_attribute(std::string_view name) {
  return state_of(trace()).exists(source().attribute(name));
}

Var TypeVariable::attribute(std::string_view name) {
  if (!has_attribute(name)) refuse("reading " + quoted(name), BreakReason::raises);
  return trace().wrap(source().attribute(name));
}

Var TypeVariable::call(const CallArguments& arguments) {
  const auto defines = [&](std::string_view name) {
    const HostValue member = trace().peek(source().attribute(name));
    return member && member->kind() == HostKind::function;
  };
  if (defines("__new__")) refuse("its own `__new__`");
  if (example()->has(HostTrait::exception)) {
    if (defines("__init__")) refuse("an exception's own `__init__`");
    return make_exception(trace(), self(), arguments);
  }
  // A class without code of its own may be a built-in one, which only the host knows how to make.
  if (!defines("__init__")) return trace().host().trace_call(trace(), self(), arguments);
  const Var instance = trace().instance(self());
  instance->call_method("__init__", arguments);
  return instance;
}

Var find_in_class(Trace& trace, Var type, std::string_view name, std::int64_t first) {
  for (std::int64_t i = first; trace.peek(type->source().ancestor(i)); ++i) {
    const Source member = type->source().ancestor(i).attribute("__dict__").item(name);
    if (state_of(trace).exists(member)) return trace.wrap(member);
  }
  return {};
}

Var bind_member(Trace& trace, Var member, Var object, Var type) {
  switch (member->kind()) {
    case HostKind::function:
    case HostKind::builtin:
      return object ? make_method(trace, member, object) : member;
    case HostKind::static_method:
      return member->attribute("__func__");
    case HostKind::class_method:
      return make_method(trace, member->attribute("__func__"), type);
    case HostKind::property:
      return object ? member->attribute("fget")->call({{object}}) : member;
    default:
      return member;
  }
}

Var build_type(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<TypeVariable>(HostKind::type, source, value);
}

}  // namespace symshape::frontend
