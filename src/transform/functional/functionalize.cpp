#include <symshape/stack.hpp>

#include "transform/functional/functional_level.hpp"
#include "transform/transform_state.hpp"

namespace symshape {

using transform::FunctionalLevel;

std::string_view name(Removal removal) {
  return removal == Removal::mutations ? "mutations" : "mutations_and_views";
}

std::optional<Removal> parse_removal(std::string_view text) {
  for (const Removal known : {Removal::mutations, Removal::mutations_and_views}) {
    if (name(known) == text) return known;
  }
  return std::nullopt;
}

FunctionalizeScope::FunctionalizeScope(Context& context, Removal removal)
    : context_(context),
      level_(std::make_shared<FunctionalLevel>(context, removal)),
      scope_(context, level_) {}

FunctionalizeScope::~FunctionalizeScope() { level_->end(); }

Tensor FunctionalizeScope::wrap(const Tensor& input) const {
  return level_->wrap_input(level_->admit_content(context_, input));
}

Tensor FunctionalizeScope::unwrap(const Tensor& tensor) const {
  level_->require_on_top(context_);
  const LowerScope lower(context_);
  return level_->contents(context_, level_->admit(context_, tensor));
}

std::vector<InputChange> FunctionalizeScope::changes() const { return level_->changes(); }

FunctionalResult call_functional(Context& context, const Function& function, const Values& inputs,
                                 Removal removal) {
  const FunctionalizeScope scope(context, removal);
  const Values outputs = function(
      context, transform::map_all(inputs, [&](const Tensor& input) { return scope.wrap(input); }));
  return {transform::map_all(outputs, [&](const Tensor& output) { return scope.unwrap(output); }),
          scope.changes()};
}

Function functionalize(Function function, Removal removal) {
  return [function = std::move(function), removal](Context& context, const Values& inputs) {
    FunctionalResult result = call_functional(context, function, inputs, removal);
    for (const InputChange& change : result.changes) {
      if (change.contents.defined()) {
        context.call("aten.copy_.default", {change.input, change.contents});
      }
      if (const std::optional<Layout>& layout = change.layout) {
        context.call("aten.as_strided_.default",
                     {change.input, layout->sizes, layout->strides, layout->offset});
      }
    }
    return std::move(result.outputs);
  };
}

std::optional<Removal> functionalization(const Context& context) {
  std::optional<Removal> topmost;
  for (const auto& interpreter : context.stack()) {
    const auto* level = dynamic_cast<const FunctionalLevel*>(interpreter.get());
    if (level != nullptr && !level->suspended) topmost = level->removal();
  }
  return topmost;
}

SuspendFunctionalization::SuspendFunctionalization(Context& context) {
  for (const auto& interpreter : context.stack()) {
    auto level = std::dynamic_pointer_cast<FunctionalLevel>(interpreter);
    if (level && !level->suspended) suspended_.push_back(std::move(level));
  }
  for (const auto& level : suspended_) level->suspended = true;
}

SuspendFunctionalization::~SuspendFunctionalization() {
  for (const auto& level : suspended_) level->suspended = false;
}

CheckFunctionalization::CheckFunctionalization(Context& context) : context_(context) {
  ++detail::TransformState::of(context).functional_checks;
}

CheckFunctionalization::~CheckFunctionalization() {
  --detail::TransformState::of(context_).functional_checks;
}

}  // namespace symshape
