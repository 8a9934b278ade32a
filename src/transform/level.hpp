#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/custom_function.hpp>

#include "transform/wrapper.hpp"

namespace symshape::transform {

using SharedFunction = std::shared_ptr<const CustomFunction>;

struct Control;

/// An interpreter that gives custom functions and control flow a meaning of its own.
class FunctionHandler : public Interpreter {
 public:
  /// Like `call`, these run with the interpreter off the stack.
  virtual Values apply(Context& context, const SharedFunction& function, const Values& inputs) = 0;
  virtual Values control(Context& context, const Control& control) = 0;
};

/// Lets an interpreter that is handling a custom function go back on the stack for a while.
inline std::shared_ptr<Interpreter> borrowed(Interpreter& interpreter) {
  return {std::shared_ptr<void>(), &interpreter};
}

/// Passes a custom function to the top of the stack.
Values dispatch(Context& context, const SharedFunction& function, const Values& inputs);

/// A transform on the stack. It unwraps its own tensors, lowers the call, and wraps the results.
/// Tensors of lower levels pass through it as they are.
class Level : public FunctionHandler {
 public:
  /// The next level of `context`.
  Level(const Context& context, WrapperKind wrapper_kind);

  std::int64_t number() const { return number_; }
  /// See `LevelState::setting`.
  virtual std::string_view setting() const = 0;
  void end() { life_->ended = true; }
  /// Throws `misuse` unless this is on top of the stack.
  void require_on_top(const Context& context) const;

  bool owns(const Tensor& tensor) const {
    const Membership* membership = membership_of(tensor);
    return membership != nullptr && membership->level == life_;
  }
  /// Drops the wrappers of ended levels, and adopts one from outside that names this level.
  Tensor admit(Context& context, const Tensor& tensor);
  Values admit(Context& context, Arguments values);
  /// `admit`, for a tensor that a scope is to wrap. Needs this level on top of the stack.
  Tensor admit_content(Context& context, const Tensor& tensor);

  Value call(Context& context, const Operator& op, Arguments arguments) final;

 protected:
  /// Handles a call whose arguments have been admitted.
  virtual Value process(Context& context, const Operator& op, Arguments arguments) = 0;
  /// Whether `op` declares what this level needs of it. If not, its decomposition is used.
  virtual bool can_keep_whole(const Operator& op) const = 0;
  /// The state for a wrapper from outside.
  virtual std::shared_ptr<Membership> adopt(Context& context, const Tensor& wrapper) = 0;

  template <class State>
  std::shared_ptr<State> new_member() const {
    auto state = std::make_shared<State>();
    state->level = life_;
    return state;
  }
  Tensor wrap_with(std::shared_ptr<Membership> state, Tensor inner, Layout layout) const {
    return make_wrapper({wrapper_kind_, number_, std::move(inner)}, std::move(layout),
                        std::move(state));
  }

 private:
  Value handle(Context& context, const Operator& op, Arguments arguments);

  std::shared_ptr<Life> life_ = std::make_shared<Life>();
  std::int64_t number_;
  WrapperKind wrapper_kind_;
};

}  // namespace symshape::transform
