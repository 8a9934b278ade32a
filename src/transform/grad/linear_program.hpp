#pragma once

#include <symshape/context.hpp>
#include <unordered_map>
#include <vector>

namespace symshape::transform {

/// The calls that a jvp makes on tangents. They are not run, only noted, and then transposed from
/// the last to the first. A call on other tensors alone goes on to the next interpreter.
class LinearProgram final : public Interpreter {
 public:
  std::string_view kind() const override { return "linearize"; }
  Value call(Context& context, const Operator& op, Arguments arguments) override;

  /// A new tensor that stands for a tangent of `like`.
  Tensor add_variable(const Tensor& like);
  /// Notes a call, and gives variables that stand for its `result`.
  Value add_call(const Operator& op, Arguments arguments, const Value& result);

  /// Does nothing unless `tensor` is a variable and `gradient` is defined.
  void add_gradient(Context& context, const Tensor& tensor, const Tensor& gradient);
  /// Carries the gradients back through all the calls.
  void transpose(Context& context);
  /// Undefined if it has none.
  Tensor gradient_of(const Tensor& tensor) const;

 private:
  struct Step {
    const Operator* op;
    Values arguments;
    Tensors results;
  };
  struct Variable {
    Tensor tensor;
    Tensor gradient;
  };

  bool is_variable(const Tensor& tensor) const { return variables_.contains(tensor.identity()); }
  Values at_zero(Context& context, Arguments arguments) const;
  void transpose_by_formula(Context& context, const Step& step);
  void transpose_opaquely(Context& context, const Step& step);

  std::unordered_map<const void*, Variable> variables_;
  std::vector<Step> steps_;
};

}  // namespace symshape::transform
