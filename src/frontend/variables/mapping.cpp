#include "frontend/variables/mapping.hpp"

#include <algorithm>

#include "frontend/variables/object.hpp"

namespace symshape::frontend {
namespace {

/// Adds the guards that make `key` the same key in every call.
void fix_key(Trace& trace, Var key) {
  if (key->kind() == HostKind::tuple) {
    const Descent descent(trace, key->source());
    for (const Var item : key->items()) fix_key(trace, item);
  } else if (is_literal(key->kind()) || !key->example()) {
    key->constant();
  } else {
    trace.guard(key->source(), Check::identity);
  }
}

std::string name_of_key(Trace& trace, const HostValue& key, const Source& dict) {
  const HostKind kind = key->kind();
  if ((kind == HostKind::object || kind == HostKind::module) &&
      (class_defines(trace, key->type(), "__eq__") ||
       class_defines(trace, key->type(), "__hash__"))) {
    throw Break(BreakReason::unsupported_use, dict, key->name() + " compares by its own code");
  }
  return state_of(trace).key_names.name_of(trace.host(), key, dict);
}

/// Empty unless the key is a string that is not.
std::string text_of_key(const Key& key) {
  const Value scalar = key.value->kind() == HostKind::scalar ? key.value->scalar() : Value();
  return std::string(scalar.kind() == Value::Kind::string ? scalar.as_string() : "");
}

MappingVariable& as_mapping(Var value) {
  if (auto* mapping = dynamic_cast<MappingVariable*>(&*value)) return *mapping;
  throw Break(BreakReason::unsupported_use, value->source(), "it is no dict");
}

}  // namespace

const Key& TraceState::name_key(std::string_view name) {
  if (const Key* known = name_keys.find(name)) return *known;
  const Var variable = trace.constant(name);
  const HostValue value = variable->constant();
  return name_keys.add(name, {key_names.name_of(trace.host(), value, {}), variable, value});
}

void MappingVariable::belong_to(ObjectVariable& owner) {
  owner_ = &owner;
  is_outside_ = static_cast<bool>(owner.source());
}

std::int64_t MappingVariable::length() {
  if (!source() || !latest_.empty()) return std::ssize(keys());
  trace().guard(source(), Check::length);
  return example()->length();
}

Vars MappingVariable::items() {
  Vars variables;
  for (const Key& key : keys()) variables.push_back(key.variable);
  return variables;
}

Var MappingVariable::item(Var variable) {
  const Key key = key_of(variable);
  if (const Var value = find(key)) return value;
  const Source factory = is_contents ? Source() : source().attribute("default_factory");
  if (!state_of(trace()).exists(factory) || trace().wrap(factory)->kind() == HostKind::none)
    lacks(Fault::key, "key " + show(key.value));
  const Var made = trace().wrap(factory)->call({});
  write(key, made);
  return made;
}

void MappingVariable::delete_item(Var variable) {
  const Key key = key_of(variable);
  if (!find(key)) lacks(Fault::key, "key " + show(key.value));
  write(key, {});
}

Var MappingVariable::call_method(std::string_view name, const CallArguments& arguments) {
  const Vars& given = arguments.positional;
  if ((name == "keys" || name == "values" || name == "items") && takes(arguments, 0, 0))
    return view(name);
  if (name == "update" && takes(arguments, 1, 1) && given[0]->kind() == HostKind::dict) {
    for (const Var key : given[0]->items()) set_item(key, given[0]->item(key));
    return trace().constant(Value());
  }
  if (name == "clear" && takes(arguments, 0, 0)) {
    for (const Var key : items()) delete_item(key);
    return trace().constant(Value());
  }
  if ((name != "get" && name != "pop" && name != "setdefault") || !takes(arguments, 1, 2))
    refuse("the method " + in_backticks(name));
  const Key key = key_of(given[0]);
  const Var found = find(key);
  if (name == "pop" && (found || given.size() == 1)) delete_item(given[0]);
  if (found) return found;
  const Var fallback = given.size() == 2 ? given[1] : trace().constant(Value());
  if (name == "setdefault") write(key, fallback);
  return fallback;
}

Recipe MappingVariable::recipe() {
  if (source()) return Variable::recipe();
  if (owner_ != nullptr)
    return {
        .kind = Recipe::Kind::attribute, .parts = {recipe_of(Var(owner_))}, .names = {"__dict__"}};
  Recipe recipe{.kind = Recipe::Kind::dict};
  for (const Key& key : keys()) {
    recipe.parts.push_back(recipe_of(key.variable));
    recipe.parts.push_back(recipe_of(find(key)));
  }
  return recipe;
}

Key MappingVariable::key_of(Var variable) {
  if (variable->kind() == HostKind::scalar && variable->is_constant()) {
    const Value scalar = variable->meta();
    if (scalar.kind() == Value::Kind::string) {
      Key key = state_of(trace()).name_key(scalar.as_string());
      key.variable = variable;
      return key;
    }
  }
  fix_key(trace(), variable);
  const HostValue value = variable->example() && !is_scalar(variable->kind())
                              ? variable->example()
                              : variable->constant();
  return {name_of_key(trace(), value, source()), variable, value};
}

Source MappingVariable::source_of(const Key& key) {
  const std::string name = text_of_key(key);
  if (!name.empty()) {
    if (holds_globals_) return Source::global(name);
    // A read that finds nothing must not come to a `__getattr__`.
    const bool as_attribute =
        owner_ != nullptr &&
        (!source() || (example()->lookup(*key.value) && owner_->reads_plainly(name)));
    return as_attribute ? owner_->source_of(name) : source().item(name);
  }
  if (key.value->kind() == HostKind::integer)
    return source().item(key.value->scalar().as_int().concrete().value_or(0));
  return source().item(trace().hold(key.value));
}

bool MappingVariable::may_be_globals() const {
  if (state_of(trace()).has_adopted_globals) return false;
  if (owner_ != nullptr) return owner_->kind() == HostKind::namespace_module;
  return source() && source().step() == Source::Step::attribute &&
         (source().name() == "__globals__" || source().name() == "__dict__");
}

Var MappingVariable::find(const Key& key) {
  TraceState& state = state_of(trace());
  if (const auto written = latest_.find(key.name); written != latest_.end()) {
    if (is_outside_) ++state.reads_of_writes;
    return written->second;
  }
  if (!is_outside_) return {};
  if (!state.written_globals.empty() && may_be_globals() &&
      state.written_globals.contains(text_of_key(key))) {
    refuse("reading " + in_backticks(text_of_key(key)) + " after a write to that global",
           BreakReason::side_effect);
  }
  if (const auto known = read_.find(key.name); known != read_.end()) return known->second;
  const Source path = source_of(key);
  const Var value = state.exists(path) ? trace().wrap(path) : Var();
  return read_[key.name] = value;
}

PendingEffect MappingVariable::effect_of(const Key& key, Var value) {
  const std::string name = owner_ != nullptr ? text_of_key(key) : "";
  if (!name.empty() && owner_->writes_plainly(name)) {
    if (value) return {Effect::Kind::set_attribute, name, {Var(owner_), value}};
    return {Effect::Kind::delete_attribute, name, {Var(owner_)}};
  }
  if (value) return {Effect::Kind::set_item, "", {self(), key.variable, value}};
  return {Effect::Kind::delete_item, "", {self(), key.variable}};
}

void MappingVariable::write(const Key& key, Var value) {
  TraceState& state = state_of(trace());
  state.require_writable(owner_ != nullptr ? owner_->source() : source(), born_);
  if (may_be_globals()) refuse("a write to a namespace", BreakReason::side_effect);
  if (is_outside_) state.add_effect(effect_of(key, value), true);
  unordered_.emplace_back(key, static_cast<bool>(value));
  latest_[key.name] = value;
  ++writes_;
}

Var MappingVariable::with_item(Var variable, Var value, const std::function<Var()>& body) {
  const Key key = key_of(variable);
  if (!find(key)) lacks(Fault::key, "key " + show(key.value));
  const auto written = latest_.find(key.name);
  const Var before = written != latest_.end() ? written->second : Var();
  const auto restore = [&] {
    before ? void(latest_[key.name] = before) : void(latest_.erase(key.name));
  };
  const std::size_t writes = writes_;
  latest_[key.name] = value;
  try {
    const Var result = body();
    if (writes_ != writes) refuse("a write while an item stands in", BreakReason::side_effect);
    restore();
    return result;
  } catch (const Raised&) {
    restore();
    throw;
  }
}

const std::vector<Key>& MappingVariable::keys() {
  TraceState& state = state_of(trace());
  if (may_be_globals() && !state.written_globals.empty())
    refuse("iteration after a write to a global", BreakReason::side_effect);
  if (is_outside_ && !source()) refuse("listing the attributes of an object without a `__dict__`");
  if (is_outside_ && !latest_.empty()) ++state.reads_of_writes;
  if (source() && !has_outside_keys_) {
    trace().guard(source(), Check::keys);
    std::vector<Key> outside;
    for (const HostValue& key : example()->keys()) {
      if (key->kind() == HostKind::scalar && key->scalar().kind() == Value::Kind::string) {
        outside.push_back(state.name_key(Value(key->scalar()).as_string()));
        continue;
      }
      std::string name = name_of_key(trace(), key, source());
      const bool is_value = is_literal(key->kind()) || key->kind() == HostKind::tuple;
      outside.push_back({std::move(name),
                         is_value ? trace().sourceless(key) : trace().wrap(trace().hold(key)),
                         key});
    }
    order_ = std::move(outside);
    for (const Key& key : order_) present_.insert(key.name);
    has_outside_keys_ = true;
  }
  for (const auto& [key, is_set] : std::exchange(unordered_, {})) {
    if (is_set ? !present_.insert(key.name).second : present_.erase(key.name) == 0) continue;
    ++key_changes_;
    if (is_set) order_.push_back(key);
    if (!is_set)
      std::erase_if(order_, [&name = key.name](const Key& one) { return one.name == name; });
  }
  return order_;
}

std::size_t MappingVariable::key_changes() {
  keys();
  return key_changes_;
}

Var Trace::dict(const std::vector<std::pair<Var, Var>>& items) {
  const Var mapping = make<MappingVariable>();
  for (const auto& [key, value] : items) mapping->set_item(key, value);
  return mapping;
}

Var Trace::with_item(Var dict, Var key, Var value, const std::function<Var()>& body) {
  return as_mapping(dict).with_item(key, value, body);
}

void Trace::adopt_globals(Var dict) {
  as_mapping(dict).hold_globals();
  state_->has_adopted_globals = true;
}

Var build_mapping(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<MappingVariable>(source, value);
}

}  // namespace symshape::frontend
