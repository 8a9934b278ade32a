#include <map>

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
    if (!has_attribute(name)) lacks(Fault::attribute, in_backticks(name));
    return trace().wrap(
        (name == "__globals__" ? source().as_module_state() : source()).attribute(name));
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

  bool has_attribute(std::string_view name) override { return bool(find_attribute(name)); }

  Var find_attribute(std::string_view name) override {
    if (name == "__code__") return trace().sourceless(code_);
    if (name == "__closure__") return trace().tuple(cells_);
    const auto found = attributes_.find(name);
    return found == attributes_.end() ? Var() : found->second;
  }

  Var attribute(std::string_view name) override {
    const Var value = find_attribute(name);
    return value ? value : Variable::attribute(name);
  }

  void set_attribute(std::string_view name, Var value) override {
    if (name == "__code__" || name == "__closure__") return Variable::set_attribute(name, value);
    require_writable(born_);
    attributes_[std::string(name)] = value;
  }

  Recipe recipe() override {
    Recipe recipe{.kind = Recipe::Kind::closure, .host = code_};
    for (const Var cell : cells_) recipe.parts.push_back(recipe_of(cell));
    for (const auto& [name, value] : attributes_) {
      if (name == "__globals__") {
        recipe.parts.push_back(recipe_of(value));
        recipe.names = {name};
      } else {
        state_of(trace()).rebuilding.value().effects.push_back(
            {Effect::Kind::set_attribute, name, {self(), value}});
      }
    }
    return recipe;
  }

 private:
  HostValue code_;
  Vars cells_;
  std::map<std::string, Var, std::less<>> attributes_;
  std::size_t born_ = region();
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

Var Trace::method(Var function, Var object) { return make<MethodVariable>(function, object); }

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
