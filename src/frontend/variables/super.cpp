#include <algorithm>

#include "frontend/variables/object.hpp"

namespace symshape::frontend {
namespace {

/// Finds names in the ancestors of an object's type that come after one class.
class SuperVariable final : public Variable {
 public:
  SuperVariable(Trace& trace, Var after, Var object)
      : Variable(trace, HostKind::object), after_(after), object_(object) {}

  bool truth() override { return true; }
  bool has_attribute(std::string_view name) override { return bool(find_attribute(name)); }

  Var find_attribute(std::string_view name) override {
    const HostValue after = after_->constant();
    const bool on_class =
        is_class(object_->kind()) && trace().is_subclass(object_->constant(), after);
    const HostValue type = on_class ? object_->constant() : object_->type();
    if (!type) refuse("an object without a class");
    const HostValues& ancestors = ancestors_of(trace(), type);
    auto ancestor = std::ranges::find(ancestors, after->address(), &HostObject::address);
    if (ancestor == ancestors.end())
      throw Break(BreakReason::raises, object_->source(), "it is no instance of " + after->name());
    while (++ancestor != ancestors.end()) {
      const Var member = own_member(*ancestor, name);
      if (!member) continue;
      if (!on_class && access_of(trace(), member) == Access::slot) refuse("reading a slot");
      return trace().bind(member, on_class ? Var() : object_, type);
    }
    return {};
  }

  Var attribute(std::string_view name) override {
    const Var value = find_attribute(name);
    if (!value) lacks(Fault::attribute, in_backticks(name));
    return value;
  }

  Recipe recipe() override {
    return {.kind = Recipe::Kind::super, .parts = {recipe_of(after_), recipe_of(object_)}};
  }

 private:
  Var own_member(const HostValue& type, std::string_view name) {
    TraceState& state = state_of(trace());
    KnownClass& known = state.known_class(type);
    if (const Var* found = known.own_members.find(name)) return *found;
    const Source path = known.source.attribute("__dict__").item(name);
    return known.own_members.add(name, state.exists(path) ? trace().wrap(path) : Var());
  }

  Var after_;
  Var object_;
};

}  // namespace

Var Trace::super(Var type, Var object) {
  if (!type || !object)
    throw Break(BreakReason::unsupported_use, {}, "`super` needs a class and an object");
  return make<SuperVariable>(type, object);
}

}  // namespace symshape::frontend
