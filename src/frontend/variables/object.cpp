#include "frontend/variables/object.hpp"

#include "frontend/variables/mapping.hpp"

namespace symshape::frontend {
namespace {

ObjectVariable& as_object(Var value) {
  if (auto* object = dynamic_cast<ObjectVariable*>(&*value)) return *object;
  throw Break(BreakReason::unsupported_use, value->source(), "it has no attributes of its own");
}

}  // namespace

Access access_of(Trace& trace, Var member) {
  if (!member) return Access::missing;
  switch (member->kind()) {
    case HostKind::property:
      return Access::owner;
    case HostKind::builtin:
      return trace.member(member->type(), "__set__") ? Access::slot : Access::plain;
    case HostKind::object:
    case HostKind::module:
    case HostKind::unknown: {
      const HostValue type = member->type();
      const bool writes = trace.member(type, "__set__") || trace.member(type, "__delete__");
      return writes ? Access::owner : Access::plain;
    }
    default:
      return Access::plain;
  }
}

ObjectVariable::ObjectVariable(Trace& trace, const HostValue& value, const Source& source,
                               bool is_named)
    : Variable(trace, value->kind(), source, value),
      type_(value->type()),
      root_(kind() == HostKind::module ? source.as_module_state() : source),
      is_named_(is_named),
      born_(0) {}

ObjectVariable::ObjectVariable(Trace& trace, HostKind kind, HostValue type, Var contents)
    : Variable(trace, kind),
      type_(std::move(type)),
      contents_(contents),
      born_(state_of(trace).graph.block()) {
  attributes();
}

MappingVariable& ObjectVariable::attributes() {
  if (attributes_ != nullptr) return *attributes_;
  const Source path = source_of("__dict__");
  const HostValue dict = trace().peek(path);
  const bool has_dict = dict && dict->kind() == HostKind::dict;
  const Var variable = has_dict ? trace().wrap(path) : trace().dict({});
  attributes_ = dynamic_cast<MappingVariable*>(&*variable);
  if (attributes_ == nullptr) refuse("a `__dict__` of the host's own kind");
  if (!has_dict || attributes_->source() == path) attributes_->belong_to(*this);
  return *attributes_;
}

bool ObjectVariable::reads_plainly(std::string_view name) {
  return !member(name) && !defines("__getattribute__");
}

bool ObjectVariable::writes_plainly(std::string_view name) {
  return access_of(trace(), member(name)) <= Access::plain;
}

const Var* ObjectVariable::remembered(std::string_view name) const {
  for (const auto& [key, value] : slots_) {
    if (key == name) return &value;
  }
  return nullptr;
}

void ObjectVariable::remember(std::string_view name, Var value) {
  require_writable(born_);
  std::erase_if(slots_, [&](const auto& slot) { return slot.first == name; });
  slots_.emplace_back(name, value);
}

Var ObjectVariable::read_slot(std::string_view name) {
  const Source path = source_of(name);
  return state_of(trace()).exists(path) ? trace().wrap(path) : Var();
}

Var ObjectVariable::plain_attribute(std::string_view name) {
  if (const Var* own = remembered(name)) return *own;
  const Var found = member(name);
  const Access access = access_of(trace(), found);
  if (access == Access::owner)
    return unless_raised(Fault::attribute, [&] { return trace().bind(found, self(), type_); });
  if (access != Access::plain && name == "__class__") return trace().class_variable(type_);
  if (access != Access::plain && name == "__dict__") return Var(&attributes());
  if (access == Access::slot) return read_slot(name);
  if (const Var stored = attributes().find(state_of(trace()).name_key(name))) return stored;
  if (!found) return {};
  return unless_raised(Fault::attribute, [&] { return trace().bind(found, self(), type_); });
}

Var ObjectVariable::fall_back(std::string_view name) {
  Var hook;
  if (kind() == HostKind::namespace_module)
    hook = attributes().find(state_of(trace()).name_key("__getattr__"));
  if (const Var found = hook ? Var() : member("__getattr__"))
    hook = trace().bind(found, self(), type_);
  if (!hook) return {};
  const Var text = state_of(trace()).name_key(name).variable;
  return unless_raised(Fault::attribute, [&] { return hook->call({{text}}); });
}

Var ObjectVariable::find_attribute(std::string_view name) {
  const auto through_hook = [&] {
    return call_special("__getattribute__", {{state_of(trace()).name_key(name).variable}});
  };
  const Var value = defines("__getattribute__") ? unless_raised(Fault::attribute, through_hook)
                                                : plain_attribute(name);
  return value ? value : fall_back(name);
}

Var ObjectVariable::attribute(std::string_view name) {
  const Var value = find_attribute(name);
  if (!value) lacks(Fault::attribute, in_backticks(name));
  return value;
}

void ObjectVariable::write_through(Var owner, std::string_view name, Var value) {
  const CallArguments arguments{value ? Vars{self(), value} : Vars{self()}};
  if (owner->kind() != HostKind::property) {
    owner->call_method(value ? "__set__" : "__delete__", arguments);
    return;
  }
  const Var function = owner->attribute(value ? "fset" : "fdel");
  if (function->kind() == HostKind::none)
    lacks(Fault::attribute, "way to change " + in_backticks(name));
  function->call(arguments);
}

void ObjectVariable::set_plain_attribute(std::string_view name, Var value) {
  if (name == "__class__" || name == "__dict__")
    refuse("a write to " + in_backticks(name), BreakReason::side_effect);
  const Var found = member(name);
  const Access access = access_of(trace(), found);
  if (access == Access::owner) return write_through(found, name, value);
  if (access != Access::slot) {
    const Key& key = state_of(trace()).name_key(name);
    if (!value && !attributes().find(key)) lacks(Fault::attribute, in_backticks(name));
    return attributes().write(key, value);
  }
  if (!value && !plain_attribute(name)) lacks(Fault::attribute, in_backticks(name));
  remember(name, value);
  if (!source()) return;
  state_of(trace()).add_effect(
      {value ? Effect::Kind::set_attribute : Effect::Kind::delete_attribute, std::string(name),
       value ? Vars{self(), value} : Vars{self()}});
}

void ObjectVariable::write(std::string_view name, Var value) {
  const char* hook = value ? "__setattr__" : "__delattr__";
  if (!defines(hook)) return set_plain_attribute(name, value);
  const Var text = state_of(trace()).name_key(name).variable;
  call_special(hook, {value ? Vars{text, value} : Vars{text}});
}

void ObjectVariable::set_attribute(std::string_view name, Var value) {
  if (!value) throw Error(ErrorKind::misuse, "there is no variable");
  write(name, value);
}

void ObjectVariable::delete_attribute(std::string_view name) { write(name, {}); }

Var ObjectVariable::call_special(std::string_view name, const CallArguments& arguments) {
  const Var found = member(name);
  if (!found) refuse(in_backticks(name), BreakReason::raises);
  if (found->kind() == HostKind::function) return found->call(with_first(self(), arguments));
  const Inlining inlining(trace(), source());
  return trace().bind(found, self(), type_)->call(arguments);
}

bool ObjectVariable::truth() {
  if (member("__bool__")) {
    const Var answer = call_special("__bool__", {});
    if (answer->kind() != HostKind::boolean)
      refuse("a `__bool__` that gives no boolean", BreakReason::raises);
    return answer->truth();
  }
  return !member("__len__") || call_special("__len__", {})->truth();
}

std::int64_t ObjectVariable::length() { return to_index(trace(), call_special("__len__", {})); }
Var ObjectVariable::item(Var key) { return call_special("__getitem__", {{key}}); }
void ObjectVariable::set_item(Var key, Var value) { call_special("__setitem__", {{key, value}}); }
void ObjectVariable::delete_item(Var key) { call_special("__delitem__", {{key}}); }
bool ObjectVariable::contains(Var key) { return call_special("__contains__", {{key}})->truth(); }

Var ObjectVariable::next() {
  return unless_raised(Fault::stop, [&] { return call_special("__next__", {}); });
}

Vars ObjectVariable::items() {
  const Var iterator = trace().iterator(self());
  Vars all;
  while (const Var item = iterator->next()) {
    all.push_back(item);
    require_unrollable(std::ssize(all), source());
  }
  return all;
}

Var ObjectVariable::contents() {
  const Source path = source_of("<contents>");
  if (!contents_ && trace().peek(path)) contents_ = state_of(trace()).build_part(path);
  if (!contents_) refuse("being a container");
  if (auto* mapping = dynamic_cast<MappingVariable*>(&*contents_)) mapping->is_contents = true;
  return contents_;
}

Var ObjectVariable::call(const CallArguments& arguments) {
  if (kind() != HostKind::module || member("__call__")) return call_special("__call__", arguments);
  const Var forward = attribute("forward");
  if (!is_callable(forward->kind())) refuse("a `forward` that is no function");
  return forward->call(arguments);
}

Recipe ObjectVariable::recipe() {
  if (source() || !type_) return Variable::recipe();
  std::vector<PendingEffect> filling;
  for (const auto& [name, value] : slots_) {
    if (value) filling.push_back({Effect::Kind::set_attribute, name, {self(), value}});
  }
  for (const Key& key : attributes().keys())
    filling.push_back(attributes().effect_of(key, attributes().find(key)));
  for (const Var item : contents_ ? contents_->items() : Vars()) {
    filling.push_back(
        contents_->kind() == HostKind::dict
            ? PendingEffect{Effect::Kind::set_item, "", {self(), item, contents_->item(item)}}
            : PendingEffect{Effect::Kind::call_method, "append", {self(), item}});
  }
  std::vector<PendingEffect>& effects = state_of(trace()).rebuilding.value().effects;
  effects.insert(effects.end(), filling.begin(), filling.end());
  return {.kind = Recipe::Kind::object, .parts = {recipe_of(trace().class_variable(type_))}};
}

Var Trace::instance(Var type, Var contents) {
  if (type->kind() != HostKind::type)
    throw Break(BreakReason::raises, type->source(), "only a class has instances");
  return make<ObjectVariable>(HostKind::object, type->constant(), contents);
}

Var Trace::plain_attribute(Var object, std::string_view name) {
  return as_object(object).plain_attribute(name);
}

void Trace::set_plain_attribute(Var object, std::string_view name, Var value) {
  as_object(object).set_plain_attribute(name, value);
}

Var build_object(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<ObjectVariable>(value, source);
}

Var build_named_object(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  // Held by itself, it is guarded once however it is reached.
  const Source root = trace.hold(value);
  Var& variable = state_of(trace).by_identity[value->address()];
  if (!variable) variable = trace.make<ObjectVariable>(value, root, true);
  return variable;
}

Var build_module(Trace& trace, const HostValue& value, const Source& source) {
  TraceState& state = state_of(trace);
  trace.guard(source, Check::type);
  if (!state.options().allow_recurrent && value->has(HostTrait::recurrent)) {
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
