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

  void set_item(Var key, Var value) override { object_.store(name_of(key), value); }
  void delete_item(Var key) override { object_.store(name_of(key), {}); }

  Recipe recipe() override {
    return {.kind = Recipe::Kind::attribute,
            .parts = {recipe_of(Var(&object_))},
            .names = {"__dict__"}};
  }

 private:
  std::string name_of(Var key) {
    const Value name = key->meta();
    if (name.kind() != Value::Kind::string) refuse("a key that is no name");
    return std::string(name.as_string());
  }

  Var find(Var key) { return object_.stored(name_of(key)); }

  ObjectVariable& object_;
};

}  // namespace

Var make_attribute_view(Trace& trace, ObjectVariable& object) {
  return trace.make<AttributeView>(object);
}

}  // namespace symshape::frontend
