#include "transform/level.hpp"

#include <algorithm>
#include <symshape/stack.hpp>

#include "ops/autocast.hpp"
#include "transform/calls.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

/// Each level adds a few frames to every call and a wrapper to every tensor.
constexpr std::int64_t kMaxLevels = 64;

}  // namespace

Level::Level(const Context& context, WrapperKind wrapper_kind)
    : number_(current_level(context) + 1), wrapper_kind_(wrapper_kind) {
  if (number_ > kMaxLevels) {
    raise(ErrorKind::limit, "transforms nest at most {} deep", {kMaxLevels});
  }
}

void Level::require_on_top(const Context& context) const {
  if (peek(context) != this) {
    raise(ErrorKind::misuse, "the {} of level {} is not on top of the stack", {kind(), number_});
  }
}

Tensor Level::admit(Context& context, const Tensor& tensor) {
  Tensor live = without_ended_levels(tensor, number_);
  const Wrapper* wrapper = wrapper_of(live);
  if (wrapper == nullptr || wrapper->level != number_ || membership_of(live) != nullptr) {
    return live;
  }
  if (wrapper->kind != wrapper_kind_) return without_ended_levels(live, number_ - 1);
  std::shared_ptr<Membership> membership = adopt(context, live);
  membership->adopted = true;
  detail::impl(live).extras->wrapper_state = std::move(membership);
  return live;
}

Values Level::admit(Context& context, Arguments values) {
  return map_all(values, [&](const Tensor& tensor) { return admit(context, tensor); });
}

Tensor Level::admit_content(Context& context, const Tensor& tensor) {
  require_on_top(context);
  Tensor live = admit(context, tensor);
  if (owns(live)) raise(ErrorKind::misuse, "{} is already wrapped at level {}", {live, number_});
  return live;
}

Value Level::call(Context& context, const Operator& op, Arguments arguments) {
  bool settled = true;
  visit_all(arguments, [&](const Tensor& tensor) {
    if (wrapper_of(tensor) == nullptr) return;
    const Membership* membership = membership_of(tensor);
    settled = settled && membership != nullptr && !membership->level->ended;
  });
  return settled ? handle(context, op, arguments) : handle(context, op, admit(context, arguments));
}

Value Level::handle(Context& context, const Operator& op, Arguments arguments) {
  if (op.traits().sizes_only) {
    raise(ErrorKind::unsupported, "{} has no rule for {}", {kind(), op.name()});
  }
  if (context.modes().autocast) {
    // The casts are part of the function that is transformed.
    const InterpreterScope on_stack(context, borrowed(*this));
    if (const std::optional<Values> cast = detail::autocast_by_calls(context, op, arguments)) {
      const Context::ModeScope modes(context, without_autocast(context.modes()));
      return context.call(op, *cast);
    }
  }
  if (op.has(OperatorPart::decomposition) && !can_keep_whole(op)) {
    const Tensors operands = tensors_in(arguments);
    if (std::any_of(operands.begin(), operands.end(), [&](const Tensor& t) { return owns(t); })) {
      const InterpreterScope on_stack(context, borrowed(*this));
      return decompose_checked(context, op, arguments);
    }
  }
  return process(context, op, arguments);
}

}  // namespace symshape::transform
