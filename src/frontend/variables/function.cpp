#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A function from outside. Its code is guarded, and its cells and defaults if they are read.
class FunctionVariable final : public Variable {
 public:
  using Variable::Variable;

  bool truth() override { return true; }
  bool has_attribute(std::string_view name) override {
    return state_of(trace()).exists(source().attribute(name));
  }

  Var attribute(std::string_view name) override {
    if (!has_attribute(name)) refuse("reading " + in_backticks(name), BreakReason::raises);
    return trace().wrap(source().attribute(name));
  }

  Var call(const CallArguments& arguments) override {
    if (example()->has(HostTrait::skipped)) refuse("being inlined", BreakReason::skipped_function);
    const Inlining inlining(trace(), source());
    return trace().host().trace_call(trace(), self(), arguments);
  }
};

/// A function that the trace makes.
class ClosureVariable final : public Variable {
 public:
  ClosureVariable(Trace& trace, HostValue code, Vars cells)
      : Variable(trace, HostKind::function), code_(std::move(code)), cells_(std::move(cells)) {}

  bool truth() override { return true; }
  Var call(const CallArguments& arguments) override {
    const Inlining inlining(trace());
    return trace().host().trace_call(trace(), self(), arguments);
  }

  Var attribute(std::string_view name) override {
    if (name == "__code__") return trace().sourceless(code_);
    return name == "__closure__" ? trace().tuple(cells_) : Variable::attribute(name);
  }

  Recipe recipe() override {
    Recipe recipe{.kind = Recipe::Kind::closure, .host = code_};
    for (const Var cell : cells_) recipe.parts.push_back(recipe_of(cell));
    return recipe;
  }

 private:
  HostValue code_;
  Vars cells_;
};

/// A function with its first argument.
class MethodVariable final : public Variable {
 public:
  MethodVariable(Trace& trace, Var function, Var object, const Source& source = {},
                 const HostValue& example = nullptr)
      : Variable(trace, HostKind::method, source, example), function_(function), object_(object) {}

  bool truth() override { return true; }

  Var attribute(std::string_view name) override {
    if (name == "__func__") return function_;
    const Descent descent(trace(), source());
    return name == "__self__" ? object_ : function_->attribute(name);
  }

  Var call(const CallArguments& arguments) override {
    if (function_->kind() == HostKind::function)
      return function_->call(with_first(object_, arguments));
    const Inlining inlining(trace(), source());
    return function_->call(with_first(object_, arguments));
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    return {.kind = Recipe::Kind::method, .parts = {recipe_of(function_), recipe_of(object_)}};
  }

 private:
  Var function_;
  Var object_;
};

}  // namespace

Var Trace::closure(HostValue code, Vars cells) {
  return make<ClosureVariable>(std::move(code), std::move(cells));
}

Var make_method(Trace& trace, Var function, Var object) {
  return trace.make<MethodVariable>(function, object);
}

Var build_function(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  const Source code = source.attribute("__code__");
  trace.guard(trace.peek(code) ? code : source, Check::identity);
  return trace.make<FunctionVariable>(HostKind::function, source, value);
}

Var build_method(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<MethodVariable>(trace.wrap(source.attribute("__func__")),
                                    trace.wrap(source.attribute("__self__")), source, value);
}

}  // namespace symshape::frontend
