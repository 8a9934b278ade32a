// What classes have, and how their members are bound.

#include <algorithm>

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

KnownClass& TraceState::known_class(const HostValue& type) {
  if (!type) throw Break(BreakReason::unsupported_use, {}, "the host names no type for a value");
  KnownClass& known = classes[type->address()];
  if (!known.type) {
    known.source = type->has(HostTrait::immutable) ? constant_source(type) : trace.hold(type);
    known.type = type;
  }
  return known;
}

Var Trace::class_variable(const HostValue& type) { return wrap(state_->known_class(type).source); }

Var Trace::member(const HostValue& type, std::string_view name) {
  KnownClass& known = state_->known_class(type);
  if (const Var* found = known.members.find(name)) return *found;
  const Source path = known.source.item(name);
  return known.members.add(name, state_->exists(path) ? wrap(path) : Var());
}

bool class_defines(Trace& trace, const HostValue& type, std::string_view name) {
  const Var member = type ? trace.member(type, name) : Var();
  return member && member->kind() != HostKind::builtin;
}

const HostValues& ancestors_of(Trace& trace, const HostValue& type) {
  TraceState& state = state_of(trace);
  KnownClass& known = state.known_class(type);
  if (!known.ancestors.empty()) return known.ancestors;
  HostValues ancestors{type};
  for (std::int64_t i = 1; state.exists(known.source.ancestor(i)); ++i) {
    trace.guard(known.source.ancestor(i), Check::identity);
    ancestors.push_back(state.peek(known.source.ancestor(i)));
  }
  return known.ancestors = std::move(ancestors);
}

bool Trace::is_subclass(const HostValue& type, const HostValue& ancestor) {
  const auto is_wanted = [&](const HostValue& one) {
    return one->address() == ancestor->address();
  };
  return is_wanted(type) || std::ranges::any_of(ancestors_of(*this, type), is_wanted);
}

bool Trace::is_instance(Var value, Var type) {
  if (type->kind() == HostKind::tuple) {
    const Descent descent(*this, type->source());
    return std::ranges::any_of(type->items(), [&](Var one) { return is_instance(value, one); });
  }
  const HostValue wanted = type->constant();
  const HostValue own = value->type();
  if (!own)
    throw Break(BreakReason::unsupported_use, value->source(), "the host names no type for it");
  return is_subclass(own, wanted);
}

Var Trace::bind(Var member, Var object, const HostValue& type) {
  // A getter may be an object whose `__call__` is that getter again.
  const Inlining inlining(*this, member->source());
  switch (member->kind()) {
    case HostKind::builtin:
      if (member->example()->has(HostTrait::unbound)) return member;
      [[fallthrough]];
    case HostKind::function:
      return object ? method(member, object) : member;
    case HostKind::static_method:
      return member->attribute("__func__");
    case HostKind::class_method:
      return method(member->attribute("__func__"), class_variable(type));
    case HostKind::property:
      return object ? member->attribute("fget")->call({{object}}) : member;
    case HostKind::object:
    case HostKind::module:
    case HostKind::unknown: {
      const Var getter = this->member(member->type(), "__get__");
      if (!getter) return member;
      return getter->call({{member, object ? object : constant(Value()), class_variable(type)}});
    }
    default:
      return member;
  }
}

}  // namespace symshape::frontend
