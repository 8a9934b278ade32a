#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "transform/grad/formula_step.hpp"
#include "transform/grad/view_links.hpp"
#include "transform/level.hpp"

namespace symshape::transform {

/// A level of `grad` or `jvp`. It wraps each tensor that is made under it, and follows which
/// depend on the inputs. In forward mode it runs the derivative of each call at once. In reverse
/// mode it puts that on a tape.
class GradLevel final : public Level {
 public:
  GradLevel(const Context& context, Mode mode);

  std::string_view kind() const override { return mode_ == Mode::reverse ? "grad" : "jvp"; }
  std::string_view setting() const override { return grad_below_ ? "" : "no_grad"; }
  Values apply(Context& context, const SharedFunction& function, const Values& inputs) override;
  Values control(Context& context, const Control& given) override;

  Tensor wrap(const Tensor& inner) const;
  Tensor wrap_leaf(const Tensor& inner);
  Tensor wrap_dual(const Tensor& primal, const Tensor& tangent) const;
  const Tensor& unwrap(const Tensor& tensor) const {
    return owns(tensor) ? wrapper_of(tensor)->inner : tensor;
  }
  /// `modes` as the level below is to see them.
  Modes lowered(Modes modes) const;

  /// These run below this level, which may have ended, and give unwrapped tensors.
  Tensors gradients(Context& context, const Tensors& outputs, const Tensors& cotangents,
                    const Tensors& inputs);
  Tensors tangents(Context& context, const Tensors& outputs);

 private:
  using Derivatives = std::vector<Derivative>;
  /// A call's step, before its results are known, and the derivatives of its active operands.
  struct Begun {
    std::unique_ptr<FormulaStep> step;
    Derivatives inputs;
  };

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
  Value call_below(Context& context, const Operator& op, Arguments arguments) const;

  /// `source` is the argument that `result` is or views, if any.
  Tensor wrap_result(const Context& context, const Operator& op, const Tensor* source,
                     const Tensor& result, bool differentiable) const;
  Tensor wrap_alias(const Tensor& result, const Tensor& source, bool differentiable,
                    ViewCreation creation) const;
  const Tensor* source_of(const Tensor& result, Arguments arguments) const;

  Derivative derivative_of(Context& context, const Tensor& tensor);
  Derivatives differentiate(Context& context, std::unique_ptr<const Step> step,
                            const Derivatives& inputs, std::size_t outputs);
  /// `seen` is `arguments` as the formula is to see them.
  Begun begin_step(Context& context, const Operator& op, Arguments arguments, Values seen);
  /// `outputs` has the wrapper of each of `results` that gets a derivative.
  void end_step(Context& context, Begun begun, Values results, const Tensors& outputs);
  void take_views_of_tangent(Context& context, const Tensor& source, const Tensors& outputs);
  /// Gives a new tensor or a new view its derivative.
  void give(const Tensor& tensor, Derivative derivative) const;

  Values push_control(Context& context, Control call, const Derivatives& incoming,
                      const std::vector<bool>& active) const;

  void check_write(std::string_view writer, const Tensor& tensor, bool differentiated) const;
  /// Gives a written tensor its new derivative, and so its base and their other views.
  void overwrite(Context& context, const Tensor& tensor, Derivative derivative);
  Value mutate(Context& context, const Operator& op, Arguments arguments, bool differentiated);
  Values before_writing(Context& context, const Operator& op, Arguments arguments,
                        const Tensors& written);
  Value change_layout(Context& context, const Operator& op, Arguments arguments,
                      bool differentiated);
  void follow_resize(const Tensor& tensor) const;
  Value detach_in_place(Context& context, const Operator& op, const Tensor& self) const;

  Mode mode_;
  bool grad_below_;
  Tape tape_;
};

}  // namespace symshape::transform
