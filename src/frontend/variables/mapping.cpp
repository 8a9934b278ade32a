#include "frontend/variables/mapping.hpp"

#include <algorithm>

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

}  // namespace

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
  const Source factory = source().attribute("default_factory");
  if (!state_of(trace()).exists(factory) || trace().wrap(factory)->kind() == HostKind::none)
    refuse("the key " + show(key.value), BreakReason::raises);
  const Var made = trace().wrap(factory)->call({});
  write(key, made);
  return made;
}

void MappingVariable::delete_item(Var variable) {
  const Key key = key_of(variable);
  if (!find(key)) refuse("the key " + show(key.value), BreakReason::raises);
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
  Recipe recipe{.kind = Recipe::Kind::dict};
  for (const Key& key : keys()) {
    recipe.parts.push_back(recipe_of(key.variable));
    recipe.parts.push_back(recipe_of(find(key)));
  }
  return recipe;
}

MappingVariable::Key MappingVariable::key_of(Var variable) {
  fix_key(trace(), variable);
  const HostValue value = variable->example() && !is_scalar(variable->kind())
                              ? variable->example()
                              : variable->constant();
  return {state_of(trace()).key_names.name_of(trace().host(), value, source()), variable, value};
}

Source MappingVariable::source_of(const HostValue& key) {
  const Value scalar = is_scalar(key->kind()) ? key->scalar() : Value();
  if (scalar.kind() == Value::Kind::string) return source().item(scalar.as_string());
  if (scalar.kind() == Value::Kind::integer)
    return source().item(scalar.as_int().concrete().value_or(0));
  return source().item(trace().hold(key));
}

bool MappingVariable::may_be_globals() const {
  return source() && source().step() == Source::Step::attribute &&
         (source().name() == "__globals__" || source().name() == "__dict__");
}

Var MappingVariable::find(const Key& key) {
  if (const auto written = latest_.find(key.name); written != latest_.end()) return written->second;
  if (!source()) return {};
  TraceState& state = state_of(trace());
  const Source path = source_of(key.value);
  if (may_be_globals() && state.written_globals.contains(std::string(path.name())))
    refuse("reading " + in_backticks(path.name()) + " after a write to that global",
           BreakReason::side_effect);
  return state.exists(path) ? trace().wrap(path) : Var();
}

void MappingVariable::write(const Key& key, Var value) {
  TraceState& state = state_of(trace());
  state.require_writable(source(), born_);
  if (may_be_globals()) refuse("a write to a namespace", BreakReason::side_effect);
  if (source() && value)
    state.add_effect({Effect::Kind::set_item, "", {self(), key.variable, value}});
  if (source() && !value) state.add_effect({Effect::Kind::delete_item, "", {self(), key.variable}});
  unordered_.emplace_back(key, static_cast<bool>(value));
  latest_[key.name] = value;
}

const std::vector<MappingVariable::Key>& MappingVariable::keys() {
  TraceState& state = state_of(trace());
  if (may_be_globals() && !state.written_globals.empty())
    refuse("iteration after a write to a global", BreakReason::side_effect);
  if (source() && !has_outside_keys_) {
    trace().guard(source(), Check::keys);
    std::vector<Key> outside;
    for (const HostValue& key : example()->keys()) {
      std::string name = state.key_names.name_of(trace().host(), key, source());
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

Var build_mapping(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  state_of(trace).dicts.push_back(source);
  return trace.make<MappingVariable>(source, value);
}

}  // namespace symshape::frontend
