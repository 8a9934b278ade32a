#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "transform/grad/tape.hpp"
#include "transform/level.hpp"

namespace symshape::transform {

/// The autograd state of a wrapper.
struct Tracked : Membership {
  /// For a differentiable view. A write to either changes both, so the base has their history.
  std::shared_ptr<Tracked> base;
  /// For any alias, a detached one too: who counts the writes.
  std::shared_ptr<Tracked> counter;
  /// Writes so far; for an alias, the count when it was made.
  std::int64_t version = 0;
  History history = kNoHistory;
  /// Whether it has a tangent, in forward mode. Reverse mode uses `requires_grad`.
  bool dual = false;
  /// On a base with views: whether it is a leaf that requires grad.
  bool protected_leaf = false;
  /// On a base that is not tracked yet: itself and its views, which one write can make tracked.
  std::vector<WeakTensor> aliases;
};

/// A level of `grad` or `jvp`. It wraps each tensor that is made under it, and follows which
/// depend on the inputs.
class GradLevel final : public Level {
 public:
  enum class Mode : std::uint8_t { reverse, forward };

  GradLevel(const Context& context, Mode mode);

  std::string_view kind() const override { return mode_ == Mode::reverse ? "grad" : "jvp"; }
  std::string_view setting() const override { return grad_below_ ? "" : "no_grad"; }
  Values apply(Context& context, const SharedFunction& function, const Values& inputs) override;

  Tensor wrap(const Tensor& inner, bool tracked) const;
  Tensor wrap_dual(const Tensor& primal, const Tensor& tangent);
  const Tensor& unwrap(const Tensor& tensor) const {
    return owns(tensor) ? wrapper_of(tensor)->inner : tensor;
  }
  /// `modes` as the level below is to see them.
  Modes lowered(Modes modes) const;

  /// These run below this level, which may have ended, and give unwrapped tensors.
  Tensors gradients(Context& context, const Tensors& outputs, const Tensors& cotangents,
                    const Tensors& inputs) const;
  Tensors tangents(Context& context, const Tensors& outputs) const;

 private:
  Value process(Context& context, const Operator& op, Arguments arguments) override;
  bool can_keep_whole(const Operator& op) const override;
  std::shared_ptr<Membership> adopt(Context& context, const Tensor& wrapper) override;

  bool is_tracking(const Context& context) const {
    return mode_ == Mode::forward || context.modes().grad;
  }
  /// Whether derivatives flow through `tensor`.
  bool is_tracked(const Tensor& tensor) const;
  void mark_tracked(const Tensor& tensor) const;
  void check_use(std::string_view user, const Tensor& tensor) const;
  void check_write(std::string_view writer, const Tensor& tensor, bool differentiated) const;

  Tensor wrap_result(const Context& context, const Operator& op, Arguments arguments,
                     const Tensor& result, bool differentiable, Tensors& made) const;
  Tensor wrap_alias(const Tensor& result, const Tensor& source, bool differentiable,
                    ViewCreation creation) const;
  Value detach_in_place(Context& context, const Operator& op, const Tensor& self) const;
  void note_inputs(const Operator& op, Arguments arguments);
  /// Makes `history` that of `tensor` and of all that it is a view of or has as views.
  void rebase(const Tensor& tensor, History history) const;

  /// Differentiates a call that made new `outputs` by the formula of its operator.
  void use_formula(Context& context, const Operator& op, Arguments arguments, const Value& result,
                   const Tensors& outputs, const Tensors& made);
  void record_custom(CustomCall call, const Values& inputs, const Values& outputs,
                     const std::vector<bool>& differentiable, const Tensors& saved);
  void push_custom(Context& context, const CustomCall& call, const Values& inputs,
                   const Values& outputs, const std::vector<bool>& differentiable);

  Mode mode_;
  bool grad_below_;
  Tape tape_;
  /// In forward mode, the tensors below whose tangents are known, and those.
  Tensors primals_;
  Tensors tangents_;
};

inline Tracked& tracked(const Tensor& wrapper) {
  return static_cast<Tracked&>(*detail::impl(wrapper).extras->wrapper_state);
}
History history_of(const Tensor& wrapper);
VersionCounter counter_of(const Tensor& wrapper);
void count_write(const Tensor& wrapper);

}  // namespace symshape::transform
