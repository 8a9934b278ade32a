#include "transform/grad/linear_program.hpp"

#include <algorithm>
#include <symshape/stack.hpp>
#include <unordered_map>

#include "ops/derivatives.hpp"
#include "transform/grad/formulas.hpp"
#include "transform/level.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

class LinearProgram final : public Interpreter {
 public:
  explicit LinearProgram(int depth) : depth_(depth) {}

  std::string_view kind() const override { return "linearize"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    const Tensors active = active_among(op, arguments);
    if (active.empty() || transposing_ || op.traits().differentiable == 0) {
      return context.call(op, at_zero(context, arguments));
    }
    if (op.mutates()) {
      raise(ErrorKind::unsupported, "a formula that calls {} on a derivative cannot be transposed",
            {op.name()});
    }
    const bool direct = op.has(OperatorPart::transpose) || op.has(OperatorPart::vjp);
    if (!direct && op.has(OperatorPart::decomposition)) {
      const InterpreterScope on_stack(context, borrowed(*this));
      return context.decompose(op, arguments);
    }
    const Values plain = map_all(arguments, [](const Tensor& tensor) {
      return stand_in(tensor, innermost(tensor).storage(), tensor.layout());
    });
    Value made = map_tensors(context.call_rule(op, plain), [&](const Tensor& result) {
      return add_variable(stand_in(result, result.storage(), result.layout()));
    });
    calls_.push_back({&op, {arguments.begin(), arguments.end()}, flatten(made), active, depth_});
    return made;
  }

  Tensor add_variable(Tensor variable) {
    variables_.emplace(variable.identity(), Variable{variable, {}});
    return variable;
  }

  void add_gradient(Context& context, const Tensor& tensor, const Tensor& gradient) {
    if (!is_variable(tensor) || !is_inexact(tensor.dtype())) return;
    Tensor& total = variables_.at(tensor.identity()).gradient;
    total = ops::plus(context, total, gradient);
  }

  Tensor gradient_of(const Tensor& tensor) const {
    return is_variable(tensor) ? variables_.at(tensor.identity()).gradient : Tensor();
  }

  /// Needs this on the stack. The derivative of a linear call is the same everywhere, so a formula
  /// that reads a variable gets zeros.
  void transpose(Context& context) {
    transposing_ = true;
    for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
      Tensors cotangents;
      for (const Value& result : call->results) {
        cotangents.push_back(result.is_tensor() ? gradient_of(result.as_tensor()) : Tensor());
      }
      if (std::ranges::none_of(cotangents, &Tensor::defined)) continue;
      const Tensors gradients = pull_back(context, *call, cotangents);
      for (std::size_t n = 0; n < gradients.size(); ++n) {
        add_gradient(context, call->active[n], gradients[n]);
      }
    }
  }

 private:
  struct Variable {
    Tensor tensor;
    Tensor gradient;
  };

  bool is_variable(const Tensor& tensor) const { return variables_.contains(tensor.identity()); }

  Tensors active_among(const Operator& op, Arguments arguments) const {
    Tensors active;
    for_each_read_tensor(op, arguments, [&](const Tensor& tensor) {
      if (is_variable(tensor) && std::ranges::find(active, tensor) == active.end()) {
        active.push_back(tensor);
      }
    });
    return active;
  }

  Values at_zero(Context& context, Arguments arguments) const {
    return map_all(arguments, [&](const Tensor& tensor) {
      return is_variable(tensor) ? ops::zeros_for(context, tensor) : tensor;
    });
  }

  int depth_;
  bool transposing_ = false;
  std::unordered_map<const void*, Variable> variables_;
  std::vector<FormulaCall> calls_;
};

}  // namespace

Tensors transposed(Context& context, const LinearFunction& function, const Tensors& inputs,
                   const Tensors& seeds, int depth) {
  LinearProgram program(depth + 1);
  const InterpreterScope tracing(context, borrowed(program));
  Tensors variables;
  for (const Tensor& like : inputs) {
    variables.push_back(like.defined() ? program.add_variable(Tensor(dense_layout(like.sizes()),
                                                                     like.dtype(), like.device()))
                                       : like);
  }
  const Tensors outputs = function(variables);
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    program.add_gradient(context, outputs[n], seeds[n]);
  }
  program.transpose(context);
  for (Tensor& variable : variables) variable = program.gradient_of(variable);
  return variables;
}

}  // namespace symshape::transform
