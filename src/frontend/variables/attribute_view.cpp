#include "frontend/variables/object.hpp"

namespace symshape::frontend {
namespace {

class AttributeView final : public Variable {
 public:
  AttributeView(Trace& trace, ObjectVariable& object)
      : Variable(trace, HostKind::dict), object_(object) {}

  bool contains(Var key) override { return static_cast<bool>(find(key)); }

  Var item(Var key) override {
    const Var value = find(key);
    if (!value) refuse("the key " + key->meta().str(), BreakReason::raises);
    return value;
  }

  Recipe recipe() override {
    return {.kind = Recipe::Kind::attribute,
            .parts = {recipe_of(Var(&object_))},
            .names = {"__dict__"}};
  }

 private:
  Var find(Var key) {
    const Value name = key->meta();
    if (name.kind() != Value::Kind::string) refuse("a key that is no name");
    if (const std::optional<Var> own = object_.written(name.as_string())) return *own;
    const Source path = object_.source().attribute("__dict__").item(name.as_string());
    return state_of(trace()).exists(path) ? trace().wrap(path) : Var();
  }

  ObjectVariable& object_;
};

}  // namespace

Var make_attribute_view(Trace& trace, ObjectVariable& object) {
  return trace.make<AttributeView>(object);
}

}  // namespace symshape::frontend
