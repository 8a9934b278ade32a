#include "frontend/variables/type.hpp"

namespace symshape::frontend {

bool TypeVariable::has_attribute(std::string_view name) {
  return state_of(trace()).exists(source().attribute(name));
}

Var TypeVariable::attribute(std::string_view name) {
  if (!has_attribute(name)) refuse("reading " + in_backticks(name), BreakReason::raises);
  return trace().wrap(source().attribute(name));
}

Var TypeVariable::call(const CallArguments& arguments) {
  const auto defines = [&](std::string_view name) {
    return class_defines(trace(), example(), name);
  };
  const Inlining inlining(trace(), source());
  if (class_defines(trace(), example()->type(), "__call__")) {
    return trace().wrap(source().type())->call_method("__call__", with_first(self(), arguments));
  }
  if (example()->has(HostTrait::exception)) {
    if (defines("__new__") || defines("__init__")) refuse("an exception's own constructor");
    return make_exception(trace(), self(), arguments);
  }
  // A class without code of its own may be a built-in one, which only the host knows how to make.
  if (!defines("__new__") && !defines("__init__")) {
    return trace().host().trace_call(trace(), self(), arguments);
  }
  const Var made = defines("__new__") ? call_method("__new__", with_first(self(), arguments))
                                      : trace().instance(self());
  if (trace().is_instance(made, self()) && class_defines(trace(), made->type(), "__init__"))
    made->call_method("__init__", arguments);
  return made;
}

HostValue class_member(Trace& trace, const HostValue& type, std::string_view name) {
  if (!type) return nullptr;
  // Held by itself, a class is guarded once for all its instances.
  TraceState& state = state_of(trace);
  const Source path = trace.hold(type).attribute(name);
  if (!state.exists(path)) return nullptr;
  trace.guard(path, Check::type);
  return trace.peek(path);
}

bool class_defines(Trace& trace, const HostValue& type, std::string_view name) {
  const HostValue member = class_member(trace, type, name);
  return member && member->kind() == HostKind::function;
}

Var find_in_class(Trace& trace, Var type, std::string_view name, std::int64_t first) {
  TraceState& state = state_of(trace);
  for (std::int64_t i = first;; ++i) {
    const Source ancestor = type->source().ancestor(i);
    if (!state.exists(ancestor)) return {};
    const Source member = ancestor.attribute("__dict__").item(name);
    if (state.exists(member)) return trace.wrap(member);
  }
}

Var bind_member(Trace& trace, Var member, Var object, Var type) {
  // A getter may be an object whose `__call__` is that getter again.
  const Inlining inlining(trace, member->source());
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
    case HostKind::object:
      if (!class_defines(trace, member->type(), "__get__")) return member;
      return member->call_method("__get__", {{object ? object : trace.constant(Value()), type}});
    default:
      return member;
  }
}

Var build_type(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<TypeVariable>(HostKind::type, source, value);
}

}  // namespace symshape::frontend
