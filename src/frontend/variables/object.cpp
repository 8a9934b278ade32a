#include "frontend/variables/object.hpp"

namespace symshape::frontend {

ObjectVariable::ObjectVariable(Trace& trace, const HostValue& value, const Source& source)
    : Variable(trace, value->kind(), source, value), type_(trace.wrap(source.type())), born_(0) {}

ObjectVariable::ObjectVariable(Trace& trace, HostKind kind, Var type)
    : Variable(trace, kind), type_(type), born_(state_of(trace).graph.block()) {}

HostValue ObjectVariable::type() {
  return example() || !type_ ? Variable::type() : type_->constant();
}

std::optional<Var> ObjectVariable::written(std::string_view name) const {
  for (const auto& [key, value] : writes_) {
    if (key == name) return value;
  }
  return std::nullopt;
}

void ObjectVariable::remember(std::string_view name, Var value) {
  state_of(trace()).require_writable(source(), born_);
  for (auto& [key, old] : writes_) {
    if (key != name) continue;
    old = value;
    return;
  }
  writes_.emplace_back(name, value);
}

bool ObjectVariable::class_has(std::string_view name, HostKind member) {
  const HostValue found = type_ ? type()->follow(Source::named("type").attribute(name)) : nullptr;
  return found && found->kind() == member;
}

Var ObjectVariable::find(std::string_view name) {
  if (name == "__class__") return type_;
  if (name == "__dict__") return make_attribute_view(trace(), *this);
  const std::optional<Var> own = written(name);
  if (own && *own) return *own;
  if (own || !source() || class_has(name, HostKind::property)) {
    const Var member = type_ ? find_in_class(trace(), type_, name) : Var();
    if (member) return bind_member(trace(), member, self(), type_);
    if (class_has("__getattr__", HostKind::function))
      refuse("`__getattr__` on a new or deleted attribute");
    return {};
  }
  // Such a hook would run on the host's object, which has not seen the writes.
  if (!writes_.empty() && kind() != HostKind::module &&
      (class_has("__getattr__", HostKind::function) ||
       class_has("__getattribute__", HostKind::function))) {
    refuse("an attribute hook after a write", BreakReason::side_effect);
  }
  const Source path =
      (kind() == HostKind::module ? source().as_module_state() : source()).attribute(name);
  return state_of(trace()).exists(path) ? trace().wrap(path) : Var();
}

Var ObjectVariable::attribute(std::string_view name) {
  const Var value = find(name);
  if (!value) refuse("reading " + quoted(name), BreakReason::raises);
  return value;
}

bool ObjectVariable::has_attribute(std::string_view name) { return static_cast<bool>(find(name)); }

void ObjectVariable::write(std::string_view name, Var value) {
  const bool hooked = kind() != HostKind::module &&
                      class_has(value ? "__setattr__" : "__delattr__", HostKind::function);
  if (hooked || class_has(name, HostKind::property) || name == "__class__" || name == "__dict__") {
    refuse("a write to " + quoted(name) + " that runs code", BreakReason::side_effect);
  }
  remember(name, value);
  if (!source()) return;
  state_of(trace()).add_effect(
      {value ? Effect::Kind::set_attribute : Effect::Kind::delete_attribute, std::string(name),
       value ? Vars{self(), value} : Vars{self()}});
}

void ObjectVariable::set_attribute(std::string_view name, Var value) { write(name, value); }

void ObjectVariable::delete_attribute(std::string_view name) {
  if (!has_attribute(name)) refuse("deleting " + quoted(name), BreakReason::raises);
  write(name, {});
}

bool ObjectVariable::truth() {
  if (has_attribute("__bool__")) return call_method("__bool__", {})->truth();
  return !has_attribute("__len__") || length() != 0;
}

std::int64_t ObjectVariable::length() { return to_index(trace(), call_method("__len__", {})); }
Vars ObjectVariable::items() { return call_method("__iter__", {})->items(); }
Var ObjectVariable::item(Var key) { return call_method("__getitem__", {{key}}); }
bool ObjectVariable::contains(Var key) { return call_method("__contains__", {{key}})->truth(); }
void ObjectVariable::set_item(Var key, Var value) { call_method("__setitem__", {{key, value}}); }

Var ObjectVariable::call(const CallArguments& arguments) {
  return call_method(
      kind() == HostKind::module && !has_attribute("__call__") ? "forward" : "__call__", arguments);
}

Recipe ObjectVariable::recipe() {
  if (source() || !type_) return Variable::recipe();
  for (const auto& [name, value] : writes_) {
    if (value)
      state_of(trace()).rebuilding.value().effects.push_back(
          {Effect::Kind::set_attribute, name, {self(), value}});
  }
  return {.kind = Recipe::Kind::object, .parts = {recipe_of(type_)}};
}

Var Trace::instance(Var type) {
  if (type->kind() != HostKind::type)
    throw Break(BreakReason::raises, type->source(), "only a class has instances");
  return make<ObjectVariable>(HostKind::object, type);
}

Var build_object(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<ObjectVariable>(value, source);
}

Var build_module(Trace& trace, const HostValue& value, const Source& source) {
  TraceState& state = state_of(trace);
  trace.guard(source, Check::type);
  if (value->has(HostTrait::recurrent) && !state.options().allow_recurrent) {
    throw Break(BreakReason::unsupported_value, source,
                "recurrent modules are not traced without `allow_recurrent`");
  }
  if (value->has(HostTrait::specialised)) {
    trace.guard(source, Check::identity);
    state.specialised.insert(source);
  }
  return trace.make<ObjectVariable>(value, source);
}

Var build_optimizer(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<ObjectVariable>(value, source);
}

}  // namespace symshape::frontend
