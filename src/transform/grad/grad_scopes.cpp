#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/grad/grad_level.hpp"
#include "transform/refuse.hpp"

namespace symshape {
namespace {

using transform::GradLevel;

Tensors admitted(Context& context, GradLevel& level, const Tensors& tensors) {
  Tensors live;
  live.reserve(tensors.size());
  for (const Tensor& tensor : tensors) live.push_back(level.admit(context, tensor));
  return live;
}

/// `tensor` as the content of a new wrapper of `level`.
Tensor content(Context& context, GradLevel& level, const Tensor& tensor, bool differentiated) {
  if (differentiated && !is_inexact(tensor.dtype())) {
    transform::refuse("{} needs floating or complex inputs, not {}", {level.kind(), tensor});
  }
  return level.admit_content(context, tensor);
}

}  // namespace

GradScope::GradScope(Context& context)
    : context_(context),
      level_(std::make_shared<GradLevel>(context, transform::Mode::reverse)),
      scope_(context, level_),
      modes_(context, transform::with_grad(context.modes(), true)) {}

GradScope::~GradScope() { level_->end(); }

Tensor GradScope::wrap(const Tensor& tensor, bool requires_grad) const {
  const Tensor inner = content(context_, *level_, tensor, requires_grad);
  return requires_grad ? level_->wrap_leaf(inner) : level_->wrap(inner);
}

Tensor GradScope::unwrap(const Tensor& tensor) const {
  level_->require_on_top(context_);
  return level_->unwrap(level_->admit(context_, tensor));
}

Tensors GradScope::gradients(const Tensors& outputs, const Tensors& cotangents,
                             const Tensors& inputs) const {
  level_->require_on_top(context_);
  const LowerScope lower(context_);
  const Context::ModeScope modes(context_, level_->lowered(context_.modes()));
  Tensors seeds = cotangents;
  for (Tensor& seed : seeds) {
    if (seed.defined()) seed = Tensor(level_->unwrap(level_->admit(context_, seed)));
  }
  return level_->gradients(context_, admitted(context_, *level_, outputs), seeds,
                           admitted(context_, *level_, inputs));
}

JvpScope::JvpScope(Context& context)
    : context_(context),
      level_(std::make_shared<GradLevel>(context, transform::Mode::forward)),
      scope_(context, level_) {}

JvpScope::~JvpScope() { level_->end(); }

Tensor JvpScope::wrap(const Tensor& primal, const Tensor& tangent) const {
  const Tensor inner = content(context_, *level_, primal, tangent.defined());
  if (!tangent.defined()) return level_->wrap_dual(inner, tangent);
  if (!transform::check_sizes(context_, primal.sizes(), tangent.sizes())) {
    transform::refuse("jvp: the tangent of {} cannot be {}", {primal, tangent});
  }
  const Tensor given = content(context_, *level_, tangent, true);
  const LowerScope lower(context_);
  return level_->wrap_dual(inner, transform::cast(context_, given, primal.dtype()));
}

Tensor JvpScope::unwrap(const Tensor& tensor) const {
  level_->require_on_top(context_);
  return level_->unwrap(level_->admit(context_, tensor));
}

Tensors JvpScope::tangents(const Tensors& outputs) const {
  level_->require_on_top(context_);
  const LowerScope lower(context_);
  return level_->tangents(context_, admitted(context_, *level_, outputs));
}

}  // namespace symshape
