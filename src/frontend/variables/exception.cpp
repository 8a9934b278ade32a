#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A type and its arguments. The tracer raises and catches it.
class ExceptionVariable final : public Variable {
 public:
  ExceptionVariable(Trace& trace, Var type, Vars arguments)
      : Variable(trace, HostKind::object), type_(type), arguments_(std::move(arguments)) {}

  HostValue type() override { return type_->constant(); }
  bool truth() override { return true; }

  bool has_attribute(std::string_view name) override {
    return name == "__class__" || name == "args" || Variable::has_attribute(name);
  }

  Var attribute(std::string_view name) override {
    if (name == "__class__") return type_;
    return name == "args" ? trace().tuple(arguments_) : Variable::attribute(name);
  }

  Recipe recipe() override {
    Recipe recipe{.kind = Recipe::Kind::call, .parts = {recipe_of(type_)}};
    for (const Var argument : arguments_) recipe.parts.push_back(recipe_of(argument));
    return recipe;
  }

 private:
  Var type_;
  Vars arguments_;
};

}  // namespace

Var make_exception(Trace& trace, Var type, const CallArguments& arguments) {
  if (!arguments.named.empty())
    throw Break(BreakReason::unsupported_use, type->source(),
                "an exception takes no named arguments");
  return trace.make<ExceptionVariable>(type, arguments.positional);
}

}  // namespace symshape::frontend
