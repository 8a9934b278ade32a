#include "ops/layout_reliance.hpp"

#include <symshape/registry.hpp>
#include <utility>

#include "env/access.hpp"
#include "ops/made_up_layouts.hpp"
#include "ops/operator_impl.hpp"
#include "tensor/promises.hpp"

namespace symshape::detail {
namespace {

LayoutGuards asked_and_read(ShapeEnv& env) {
  return SymAccess::env(env).asked_layouts() | read_layout_guards();
}

void rely_on(ShapeEnv& env, LayoutGuards guards) { env.require(real_guards(guards)); }

/// For a rule whose success depends on them.
void rely_to_succeed(ShapeEnv& env, LayoutGuards guards) {
  rely_on(env, guards);
  if (holds(guards, kUnpromised)) read_layout_guards() = read_layout_guards() | kLeftOpen;
}

template <class Test>
bool any_operand(const OpContext& op, Test test) {
  bool found = false;
  for (const Value& argument : op.arguments()) {
    for_each_tensor(argument, [&](const Tensor& operand) { found = found || test(operand); });
  }
  return found;
}

/// Whether `made` lies as it does whatever the strides of the operands are.
bool has_fixed_layout(const Tensor& made) {
  const TensorImpl& self = impl(made);
  return self.layout.rank() <= 1 && self.lends_layout() && !self.base.defined();
}

void pass_on_doubts(const OpContext& op, const Value& result, LayoutGuards doubts) {
  const bool lays_out = op.called().mutates_layout() || op.called().form() == Form::out;
  for_each_tensor(result, [&](const Tensor& made) {
    if (!lays_out && any_operand(op, [&](const Tensor& t) { return t == made; })) return;
    if (holds(doubts, kLeftOpen)) impl(made).may_fail = true;
    if (holds(doubts, kUnpromised) && !has_fixed_layout(made)) withdraw_promise(made);
  });
}

}  // namespace

LayoutTracker::LayoutTracker(ShapeEnv& env)
    : watch_(env),
      read_(read_layout_guards()),
      outer_read_(std::exchange(read_, LayoutGuards::none)) {}

// The results say themselves whether their strides are promised.
LayoutTracker::~LayoutTracker() { read_ = without(read_, kUnpromised) | outer_read_; }

void LayoutTracker::finish(const OpContext& op, const Value& result, bool overridden) const {
  LayoutGuards all = watch_.asked() | read_;
  if (all == LayoutGuards::none) return;
  if (all != real_guards(all)) pass_on_doubts(op, result, all);
  all = real_guards(all);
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
void rely_on_read_layouts(ShapeEnv& env) { rely_to_succeed(env, read_layout_guards()); }
void rely_on_layouts(ShapeEnv& env) { rely_to_succeed(env, asked_and_read(env)); }

void compute_from_layouts(const OpContext& op) {
  if (has_read_unpromised()) {
    op.unsupported(
        "its result depends on strides that are not promised, as a back end chooses them; make "
        "the tensor `contiguous`, or on the CPU name the back end");
  }
  rely_on_layouts(op.env());
}

bool& MadeUpLayouts::in_force() {
  thread_local bool made_up = false;
  return made_up;
}

bool has_read_guessed_layouts(const OpContext& op) {
  return MadeUpLayouts::in_force() ||
         (op.device().type != DeviceType::cpu && has_read_unpromised());
}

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
  for (const Tensor& model : models) {
    rely_on(env, impl(model).layout_guards);
    if (!is_promised(model)) withdraw_promise(derived);
  }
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
