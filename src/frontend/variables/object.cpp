#include "frontend/variables/object.hpp"

namespace symshape::frontend {

ObjectVariable::ObjectVariable(Trace& trace, const HostValue& value, const Source& source)
    : Variable(trace, value->kind(), source, value), type_(trace.wrap(source.type())), born_(0) {
  state_of(trace).attribute_holders.push_back(source);
}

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

ObjectVariable::Member ObjectVariable::member(std::string_view name) {
  const HostValue found = class_member(trace(), type(), name);
  if (!found) return Member::missing;
  if (found->kind() == HostKind::property) return Member::owner;
  if (found->kind() != HostKind::object)
    return found->follow(Source::named("member").attribute("__set__")) ? Member::slot
                                                                       : Member::plain;
  const HostValue its_type = found->type();
  if (class_defines(trace(), its_type, "__set__") || class_defines(trace(), its_type, "__delete__"))
    return Member::owner;
  return class_defines(trace(), its_type, "__get__") ? Member::getter : Member::plain;
}

bool ObjectVariable::defines(std::string_view name) { return class_defines(trace(), type(), name); }

Var ObjectVariable::from_class(std::string_view name) {
  const Var found = type_ ? find_in_class(trace(), type_, name) : Var();
  return found ? bind_member(trace(), found, self(), type_) : Var();
}

Var ObjectVariable::from_host(std::string_view name) {
  const Source path = (is_outside_module() ? source().as_module_state() : source()).attribute(name);
  if (!state_of(trace()).exists(path)) return {};
  if (is_outside_module() && trace().peek(path)->kind() == HostKind::dict) {
    if (!writes_.empty())
      refuse("reading a dict that a write may have changed", BreakReason::side_effect);
    dict_was_read_ = true;
  }
  return trace().wrap(path);
}

Var ObjectVariable::stored(std::string_view name) {
  if (is_outside_module() && !writes_.empty())
    refuse("reading `__dict__` after a write", BreakReason::side_effect);
  if (const std::optional<Var> own = written(name)) return *own;
  dict_was_read_ = true;
  const Source path = source().attribute("__dict__").item(name);
  return state_of(trace()).exists(path) ? trace().wrap(path) : Var();
}

Var ObjectVariable::find(std::string_view name) {
  if (name == "__class__") return type_;
  if (name == "__dict__") return make_attribute_view(trace(), *this);
  if (defines("__getattribute__")) {
    if (source() && state_of(trace()).is_pristine()) return from_host(name);
    refuse("`__getattribute__` after a write", BreakReason::side_effect);
  }
  const Member found = member(name);
  if (found == Member::owner) return from_class(name);
  const std::optional<Var> own = written(name);
  if (own && *own) return *own;
  if (source() && !own) {
    const bool runs_code =
        found == Member::getter ||
        (found == Member::missing && !is_outside_module() && defines("__getattr__"));
    if (!runs_code) return from_host(name);
    if (const Var value = stored(name)) return value;
  }
  if (found == Member::slot) refuse("reading the empty slot " + in_backticks(name));
  return found == Member::missing ? Var() : from_class(name);
}

Var ObjectVariable::attribute(std::string_view name) {
  if (const Var value = find(name)) return value;
  if (is_outside_module() || !defines("__getattr__"))
    refuse("reading " + in_backticks(name), BreakReason::raises);
  return call_special("__getattr__", {{trace().constant(name)}});
}

bool ObjectVariable::has_attribute(std::string_view name) {
  if (find(name)) return true;
  if (is_outside_module() || !defines("__getattr__")) return false;
  // The hook says no by raising, which only the host can catch.
  if (!source() || !state_of(trace()).is_pristine())
    refuse("asking `__getattr__` after a write", BreakReason::side_effect);
  return state_of(trace()).exists(source().attribute(name));
}

void ObjectVariable::replay(std::string_view name, Var value) {
  remember(name, value);
  if (!source()) return;
  state_of(trace()).add_effect(
      {value ? Effect::Kind::set_attribute : Effect::Kind::delete_attribute, std::string(name),
       value ? Vars{self(), value} : Vars{self()}});
}

void ObjectVariable::store(std::string_view name, Var value) {
  const Member found = member(name);
  if (is_outside_module() || found == Member::owner || found == Member::slot)
    refuse("a write to " + in_backticks(name) + " in its `__dict__`", BreakReason::side_effect);
  if (!value && !stored(name)) refuse("deleting " + in_backticks(name), BreakReason::raises);
  replay(name, value);
}

void ObjectVariable::write_through(std::string_view name, Var value) {
  const Var owner = find_in_class(trace(), type_, name);
  if (!owner) refuse("a write to " + in_backticks(name), BreakReason::side_effect);
  const CallArguments arguments{value ? Vars{self(), value} : Vars{self()}};
  if (owner->kind() != HostKind::property) {
    owner->call_method(value ? "__set__" : "__delete__", arguments);
    return;
  }
  const Var function = owner->attribute(value ? "fset" : "fdel");
  if (function->kind() == HostKind::none)
    refuse("a write to " + in_backticks(name), BreakReason::raises);
  function->call(arguments);
}

void ObjectVariable::require_plain_module_write(std::string_view hook) {
  int hooks = 0;
  for (std::int64_t i = 0; trace().peek(type_->source().ancestor(i)); ++i) {
    const Source path = type_->source().ancestor(i).attribute("__dict__").item(hook);
    if (state_of(trace()).exists(path) && trace().peek(path)->kind() == HostKind::function) ++hooks;
  }
  if (hooks > 1) refuse("a write through its own " + in_backticks(hook), BreakReason::side_effect);
  if (dict_was_read_)
    refuse("a write that may change a dict that was read", BreakReason::side_effect);
}

void ObjectVariable::write(std::string_view name, Var value) {
  const char* hook = value ? "__setattr__" : "__delattr__";
  if (is_outside_module()) {
    require_plain_module_write(hook);
  } else if (defines(hook)) {
    const Var text = trace().constant(name);
    call_special(hook, {value ? Vars{text, value} : Vars{text}});
    return;
  }
  if (name == "__class__" || name == "__dict__")
    refuse("a write to " + in_backticks(name), BreakReason::side_effect);
  const Member found = member(name);
  if (found == Member::owner) return write_through(name, value);
  const bool is_in_class = found == Member::plain || found == Member::getter;
  if (!value && !(is_in_class ? stored(name) : find(name)))
    refuse("deleting " + in_backticks(name), BreakReason::raises);
  replay(name, value);
}

void ObjectVariable::set_attribute(std::string_view name, Var value) {
  if (!value) throw Error(ErrorKind::misuse, "there is no variable");
  write(name, value);
}

void ObjectVariable::delete_attribute(std::string_view name) { write(name, {}); }

Var ObjectVariable::call_special(std::string_view name, const CallArguments& arguments) {
  const Var method = from_class(name);
  if (!method) refuse(in_backticks(name), BreakReason::raises);
  if (is_callable(method->kind())) return method->call(arguments);
  const Inlining inlining(trace(), source());
  return method->call(arguments);
}

bool ObjectVariable::truth() {
  if (from_class("__bool__")) {
    const Var answer = call_special("__bool__", {});
    if (answer->kind() != HostKind::boolean)
      refuse("a `__bool__` that gives no boolean", BreakReason::raises);
    return answer->truth();
  }
  return !from_class("__len__") || length() != 0;
}

std::int64_t ObjectVariable::length() { return to_index(trace(), call_special("__len__", {})); }
Vars ObjectVariable::items() { return trace().iterator(self())->items(); }
Var ObjectVariable::item(Var key) { return call_special("__getitem__", {{key}}); }
void ObjectVariable::set_item(Var key, Var value) { call_special("__setitem__", {{key, value}}); }
void ObjectVariable::delete_item(Var key) { call_special("__delitem__", {{key}}); }
bool ObjectVariable::contains(Var key) { return call_special("__contains__", {{key}})->truth(); }

Var ObjectVariable::call(const CallArguments& arguments) {
  if (kind() != HostKind::module || from_class("__call__"))
    return call_special("__call__", arguments);
  const Var forward = attribute("forward");
  if (!is_callable(forward->kind())) refuse("a `forward` that is no function");
  return forward->call(arguments);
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
