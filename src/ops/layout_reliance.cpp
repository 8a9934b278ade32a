#include "ops/layout_reliance.hpp"

#include <symshape/registry.hpp>
#include <utility>

#include "env/access.hpp"
#include "ops/operator_impl.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

LayoutGuards asked_and_read(ShapeEnv& env) {
  return SymAccess::env(env).asked_layouts() | read_layout_guards();
}

void rely_on(ShapeEnv& env, LayoutGuards guards) {
  if (guards != LayoutGuards::none) env.require(guards);
}

template <class Test>
bool any_operand(const OpContext& op, Test test) {
  bool found = false;
  for (const Value& argument : op.arguments()) {
    for_each_tensor(argument, [&](const Tensor& operand) { found = found || test(operand); });
  }
  return found;
}

}  // namespace

LayoutTracker::LayoutTracker(ShapeEnv& env)
    : watch_(env),
      read_(read_layout_guards()),
      outer_read_(std::exchange(read_, LayoutGuards::none)) {}

LayoutTracker::~LayoutTracker() { read_ = read_ | outer_read_; }

void LayoutTracker::finish(const OpContext& op, const Value& result, bool overridden) const {
  const LayoutGuards all = watch_.asked() | read_;
  if (all == LayoutGuards::none) return;
  const Operator& called = op.called();
  if (overridden || OperatorImpl::of(called).registry != &Registry::aten()) {
    op.env().require(all);
    return;
  }
  const bool only_writes =
      called.mutates() && !called.mutates_layout() && called.form() != Form::out;
  for_each_tensor(result, [&](const Tensor& made) {
    if (only_writes && any_operand(op, [&](const Tensor& t) { return t == made; })) return;
    impl(made).layout_guards = impl(made).layout_guards | all;
    if (!called.returns_view() || !made.storage()) return;
    // Where a view becomes a copy, a write to it can only fare better.
    const bool is_view =
        any_operand(op, [&](const Tensor& t) { return t.storage() == made.storage(); });
    LayoutGuards& aliasing = impl(made.storage()).aliasing_guards;
    aliasing = aliasing | (is_view ? watch_.asked() : all);
  });
}

bool layouts_are_guarded(ShapeEnv& env) { return asked_and_read(env) != LayoutGuards::none; }
void rely_on_read_layouts(ShapeEnv& env) { rely_on(env, read_layout_guards()); }
void rely_on_layouts(ShapeEnv& env) { rely_on(env, asked_and_read(env)); }

void rely_on_layouts(ShapeEnv& env, Arguments arguments) {
  LayoutGuards guards = asked_and_read(env);
  for (const Value& argument : arguments) {
    for_each_tensor(argument, [&](const Tensor& operand) {
      const Tensor* inner = &operand;
      while (const Wrapper* wrapper = inner->wrapper()) inner = &wrapper->inner;
      guards = guards | impl(*inner).layout_guards;
    });
  }
  rely_on(env, guards);
}

Tensor tensor_derived_from(ShapeEnv& env, Layout layout, Operands models) {
  Tensor derived(std::move(layout), models[0].dtype(), models[0].device());
  impl(derived).loose_when_empty = true;
  for (const Tensor& model : models) rely_on(env, impl(model).layout_guards);
  return derived;
}

void rely_on_aliasing(const OpContext& op) {
  for (const Value& argument : op.arguments()) {
    for_each_tensor(argument, [&](const Tensor& operand) {
      if (operand.storage()) rely_on(op.env(), impl(operand.storage()).aliasing_guards);
    });
  }
}

}  // namespace symshape::detail
