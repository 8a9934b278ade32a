#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// Finds names in the ancestors of an object's type that come after one class.
class SuperVariable final : public Variable {
 public:
  SuperVariable(Trace& trace, Var after, Var object)
      : Variable(trace, HostKind::object), after_(after), object_(object) {}

  bool truth() override { return true; }

  Var attribute(std::string_view name) override {
    const bool on_class =
        object_->kind() == HostKind::type || object_->kind() == HostKind::autograd_function;
    const Var type = on_class ? object_ : class_of_object();
    const void* wanted = after_->constant()->address();
    for (std::int64_t i = 0; const HostValue ancestor = trace().peek(type->source().ancestor(i));
         ++i) {
      trace().guard(type->source().ancestor(i), Check::identity);
      if (ancestor->address() != wanted) continue;
      const Var member = find_in_class(trace(), type, name, i + 1);
      if (!member) refuse("reading " + in_backticks(name), BreakReason::raises);
      return bind_member(trace(), member, on_class ? Var() : object_, type);
    }
    throw Break(BreakReason::raises, object_->source(),
                "it is no instance of " + after_->constant()->name());
  }

  Recipe recipe() override {
    return {.kind = Recipe::Kind::super, .parts = {recipe_of(after_), recipe_of(object_)}};
  }

 private:
  Var class_of_object() {
    if (object_->source()) return trace().wrap(object_->source().type());
    const HostValue type = object_->type();
    if (!type) refuse("an object without a class");
    return trace().wrap(trace().hold(type));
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
