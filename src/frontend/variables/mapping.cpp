#include <algorithm>
#include <cmath>

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

struct Key {
  /// Equal for keys that the host takes as equal: `1`, `1.0` and `True`.
  std::string id;
  Var variable;
  HostValue value;
};

std::string id_of(const HostObject& key, const Source& source) {
  const HostKind kind = key.kind();
  if (!is_scalar(kind)) {
    if (kind == HostKind::enum_member || kind == HostKind::tensor || kind == HostKind::type ||
        kind == HostKind::module) {
      return "@" + std::to_string(reinterpret_cast<std::uintptr_t>(key.address()));
    }
    throw Break(BreakReason::unsupported_use, source, key.name() + " cannot be a key");
  }
  const Value scalar = key.scalar();
  if (kind == HostKind::boolean) return Value(scalar.as_int()).str();
  if (kind == HostKind::floating) {
    const double real = scalar.as_float().concrete().value_or(0);
    if (std::isnan(real)) throw Break(BreakReason::unsupported_use, source, "NaN cannot be a key");
    if (real == std::trunc(real) && std::abs(real) < 0x1p63)
      return Value(static_cast<std::int64_t>(real)).str();
  }
  return scalar.kind() == Value::Kind::string ? "'" + std::string(scalar.as_string())
                                              : scalar.str();
}

/// A dict: the writes of the trace, over the host's dict if there is one. Only iterating guards all
/// of its keys.
class MappingVariable final : public Variable {
 public:
  explicit MappingVariable(Trace& trace, const Source& source = {},
                           const HostValue& example = nullptr)
      : Variable(trace, HostKind::dict, source, example) {}

  bool truth() override { return length() != 0; }
  bool contains(Var key) override { return static_cast<bool>(find(key_of(key))); }
  Var attribute(std::string_view name) override { return make_deferred(trace(), self(), name); }

  std::int64_t length() override {
    if (!source() || !writes_.empty()) return static_cast<std::int64_t>(keys().size());
    trace().guard(source(), Check::length);
    return example()->length();
  }

  Vars items() override {
    Vars variables;
    for (const Key& key : keys()) variables.push_back(key.variable);
    return variables;
  }

  Var item(Var variable) override {
    const Key key = key_of(variable);
    if (const Var value = find(key)) return value;
    const Source factory = source().attribute("default_factory");
    if (!trace().peek(factory) || trace().wrap(factory)->kind() == HostKind::none) {
      refuse("the key " + show(key.value), BreakReason::raises);
    }
    const Var made = trace().wrap(factory)->call({});
    write(key, made);
    return made;
  }

  void set_item(Var key, Var value) override { write(key_of(key), value); }

  void delete_item(Var variable) override {
    const Key key = key_of(variable);
    if (!find(key)) refuse("the key " + show(key.value), BreakReason::raises);
    write(key, {});
  }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    const Vars& given = arguments.positional;
    if ((name == "keys" || name == "values" || name == "items") && takes(arguments, 0, 0)) {
      Vars view;
      for (const Key& key : keys()) {
        view.push_back(name == "keys"     ? key.variable
                       : name == "values" ? find(key)
                                          : trace().tuple({key.variable, find(key)}));
      }
      return trace().tuple(std::move(view));
    }
    if (name == "update" && takes(arguments, 1, 1) && given[0]->kind() == HostKind::dict) {
      for (const Var key : given[0]->items()) set_item(key, given[0]->item(key));
      return trace().constant(Value());
    }
    if ((name != "get" && name != "pop" && name != "setdefault") || !takes(arguments, 1, 2))
      refuse("the method " + quoted(name));
    const Key key = key_of(given[0]);
    const Var found = find(key);
    if (name == "pop" && (found || given.size() == 1)) delete_item(given[0]);
    if (found) return found;
    const Var fallback = given.size() == 2 ? given[1] : trace().constant(Value());
    if (name == "setdefault") write(key, fallback);
    return fallback;
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    Recipe recipe{.kind = Recipe::Kind::dict};
    for (const Key& key : keys()) {
      recipe.parts.push_back(recipe_of(key.variable));
      recipe.parts.push_back(recipe_of(find(key)));
    }
    return recipe;
  }

 private:
  Key key_of(Var variable) {
    if (is_scalar(variable->kind()) || !variable->example()) {
      const HostValue value = variable->constant();
      return {id_of(*value, source()), variable, value};
    }
    trace().guard(variable->source(), Check::identity);
    return {id_of(*variable->example(), source()), variable, variable->example()};
  }

  Source source_of(const HostValue& key) {
    const Value scalar = is_scalar(key->kind()) ? key->scalar() : Value();
    if (scalar.kind() == Value::Kind::string) return source().item(scalar.as_string());
    if (scalar.kind() == Value::Kind::integer)
      return source().item(scalar.as_int().concrete().value_or(0));
    return source().item(state_of(trace()).weak_source(key));
  }

  Var find(const Key& key) {
    if (const auto written = latest_.find(key.id); written != latest_.end()) return written->second;
    if (!source()) return {};
    const Source path = source_of(key.value);
    return state_of(trace()).exists(path) ? trace().wrap(path) : Var();
  }

  /// Deletes the key if there is no value.
  void write(const Key& key, Var value) {
    TraceState& state = state_of(trace());
    state.require_writable(source(), born_);
    if (source() && value)
      state.add_effect({Effect::Kind::set_item, "", {self(), key.variable, value}});
    if (source() && !value)
      state.add_effect({Effect::Kind::delete_item, "", {self(), key.variable}});
    writes_.emplace_back(key, static_cast<bool>(value));
    latest_[key.id] = value;
  }

  std::vector<Key> keys() {
    std::vector<Key> order;
    std::unordered_set<std::string> present;
    trace().guard(source(), Check::keys);
    for (const HostValue& key : source() ? example()->keys() : HostValues()) {
      const std::string id = id_of(*key, source());
      order.push_back({id,
                       is_scalar(key->kind()) ? trace().sourceless(key)
                                              : trace().wrap(state_of(trace()).weak_source(key)),
                       key});
      present.insert(id);
    }
    for (const auto& write : writes_) {
      const Key& key = write.first;
      if (write.second && present.insert(key.id).second) order.push_back(key);
      if (!write.second && present.erase(key.id) != 0)
        std::erase_if(order, [&](const Key& other) { return other.id == key.id; });
    }
    return order;
  }

  std::vector<std::pair<Key, bool>> writes_;  // False for a deletion.
  std::unordered_map<std::string, Var> latest_;
  std::size_t born_ = state_of(trace()).graph.block();
};

}  // namespace

Var Trace::dict(const std::vector<std::pair<Var, Var>>& items) {
  const Var mapping = make<MappingVariable>();
  for (const auto& [key, value] : items) mapping->set_item(key, value);
  return mapping;
}

Var build_mapping(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<MappingVariable>(source, value);
}

}  // namespace symshape::frontend
