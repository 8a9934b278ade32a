#include "frontend/variables/type.hpp"

#include "frontend/variables/object.hpp"

namespace symshape::frontend {

bool TypeVariable::truth() {
  for (const char* hook : {"__bool__", "__len__"}) {
    if (const Var member = trace().member(type(), hook)) return member->call({{self()}})->truth();
  }
  return true;
}

Var TypeVariable::from_host(std::string_view name) {
  TraceState& state = state_of(trace());
  const Source path = state.known_class(example()).source.attribute(name);
  return state.exists(path) ? trace().wrap(path) : Var();
}

Var TypeVariable::find_attribute(std::string_view name) {
  const HostValue meta_class = type();
  if (class_defines(trace(), meta_class, "__getattribute__"))
    refuse("the `__getattribute__` of its class");
  const Var of_meta_class = trace().member(meta_class, name);
  const Access access = access_of(trace(), of_meta_class);
  if (access == Access::slot) return from_host(name);
  if (access == Access::owner) return trace().bind(of_meta_class, self(), meta_class);
  if (const Var own = trace().member(example(), name))
    return unless_raised(Fault::attribute, [&] { return trace().bind(own, {}, example()); });
  if (of_meta_class) return trace().bind(of_meta_class, self(), meta_class);
  const Var hook = trace().member(meta_class, "__getattr__");
  if (!hook) return from_host(name);
  return unless_raised(Fault::attribute, [&] {
    return hook->call({{self(), trace().constant(name)}});
  });
}

Var TypeVariable::attribute(std::string_view name) {
  const Var value = find_attribute(name);
  if (!value) lacks(Fault::attribute, in_backticks(name));
  return value;
}

Var TypeVariable::call(const CallArguments& arguments) {
  if (!class_defines(trace(), type(), "__call__")) return trace().construct(self(), arguments);
  const Inlining inlining(trace(), source());
  return trace().member(type(), "__call__")->call(with_first(self(), arguments));
}

Var Trace::construct(Var type, const CallArguments& arguments) {
  const Inlining inlining(*this, type->source());
  const HostValue example = type->constant();
  const bool has_code =
      class_defines(*this, example, "__new__") || class_defines(*this, example, "__init__");
  if (example->has(HostTrait::exception)) {
    if (!has_code) return make_exception(*this, type, arguments);
    throw Break(BreakReason::unsupported_use, type->source(),
                example->name() + " is an exception with its own constructor");
  }
  // A class without code of its own may be a built-in one, which only the host knows how to make.
  if (!has_code) return host().trace_call(*this, type, arguments);
  const Var maker = member(example, "__new__");
  const Var made =
      maker ? bind(maker, {}, example)->call(with_first(type, arguments)) : instance(type);
  if (!is_instance(made, type)) return made;
  if (const Var initialiser = member(made->type(), "__init__"))
    bind(initialiser, made, made->type())->call(arguments);
  return made;
}

Var build_type(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<TypeVariable>(HostKind::type, source, value);
}

}  // namespace symshape::frontend
