#include "transform/grad/linear_program.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/level.hpp"
#include "transform/opaque.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

Tensor new_zeros_for(Context& context, const Tensor& like) {
  return aten::zeros(context, like.sizes(), like.dtype(), {}, like.device());
}

}  // namespace

Tensor LinearProgram::add_variable(const Tensor& like) {
  Tensor variable(like.layout(), like.dtype(), like.device());
  variables_.emplace(variable.identity(), Variable{variable, {}});
  return variable;
}

Value LinearProgram::add_call(const Operator& op, Arguments arguments, const Value& result) {
  Value made = map_tensors(result, [&](const Tensor& tensor) { return add_variable(tensor); });
  steps_.push_back({&op, {arguments.begin(), arguments.end()}, tensors_in({&made, 1})});
  return made;
}

Values LinearProgram::at_zero(Context& context, Arguments arguments) const {
  return map_all(arguments, [&](const Tensor& tensor) {
    return is_variable(tensor) ? new_zeros_for(context, tensor) : tensor;
  });
}

Value LinearProgram::call(Context& context, const Operator& op, Arguments arguments) {
  bool is_linear = false;
  visit_all(arguments, [&](const Tensor& tensor) { is_linear |= is_variable(tensor); });
  if (!is_linear) return context.call(op, arguments);
  if (op.mutates()) {
    raise(ErrorKind::unsupported, "a jvp that calls {} on a tangent cannot be transposed",
          {op.name()});
  }
  if (op.traits().differentiable == 0) return context.call(op, at_zero(context, arguments));
  if (!op.has(OperatorPart::transpose) && op.has(OperatorPart::decomposition)) {
    const InterpreterScope on_stack(context, borrowed(*this));
    return context.decompose(op, arguments);
  }
  const Values plain = map_all(arguments, [](const Tensor& tensor) {
    return stand_in(tensor, innermost(tensor).storage(), tensor.layout());
  });
  return add_call(op, arguments, context.call_rule(op, plain));
}

void LinearProgram::add_gradient(Context& context, const Tensor& tensor, const Tensor& gradient) {
  if (!gradient.defined() || !is_variable(tensor) || !is_inexact(tensor.dtype())) return;
  Tensor& total = variables_.at(tensor.identity()).gradient;
  total = total.defined() ? aten::add(context, total, gradient) : gradient;
}

Tensor LinearProgram::gradient_of(const Tensor& tensor) const {
  return is_variable(tensor) ? variables_.at(tensor.identity()).gradient : Tensor();
}

void LinearProgram::transpose_by_formula(Context& context, const Step& step) {
  Tensors linear = tensors_in(step.arguments);
  std::erase_if(linear, [&](const Tensor& operand) { return !is_variable(operand); });
  Tensors cotangents;
  for (const Tensor& result : step.results) {
    const Tensor gradient = gradient_of(result);
    cotangents.push_back(gradient.defined() ? gradient : new_zeros_for(context, result));
  }
  TransposeContext formula(context, *step.op, step.arguments, linear, std::move(cotangents));
  formula.run(OperatorPart::transpose);
  for (const auto& [operand, gradient] : formula.given()) {
    const Tensor fitted = sum_to(context, gradient, operand);
    if (!fitted.defined()) {
      refuse("the transpose of {} gave {} as the gradient of {}",
             {step.op->name(), gradient, operand});
    }
    add_gradient(context, operand, cast(context, fitted, operand.dtype()));
  }
}

// The gradient of a linear call is the same everywhere, so it is taken at zero.
void LinearProgram::transpose_opaquely(Context& context, const Step& step) {
  const Values arguments = at_zero(context, step.arguments);
  const Value result = context.call(*step.op, arguments);
  const Tensors computed = tensors_in({&result, 1});
  Tensors outputs;
  Tensors cotangents;
  for (std::size_t n = 0; n < computed.size(); ++n) {
    if (!gradient_of(step.results[n]).defined()) continue;
    outputs.push_back(computed[n]);
    cotangents.push_back(gradient_of(step.results[n]));
  }

  const Tensors operands = tensors_in(step.arguments);
  const Tensors zeroed = tensors_in(arguments);
  Tensors linear;
  Tensors inputs;
  for (std::size_t n = 0; n < operands.size(); ++n) {
    if (!is_variable(operands[n])) continue;
    linear.push_back(operands[n]);
    inputs.push_back(zeroed[n]);
  }
  const Tensors gradients = call_backward(context, outputs, cotangents, inputs, {});
  for (std::size_t n = 0; n < linear.size(); ++n) add_gradient(context, linear[n], gradients[n]);
}

void LinearProgram::transpose(Context& context) {
  const auto has_gradient = [&](const Tensor& result) { return gradient_of(result).defined(); };
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (std::none_of(step->results.begin(), step->results.end(), has_gradient)) continue;
    if (step->op->has(OperatorPart::transpose)) {
      transpose_by_formula(context, *step);
    } else {
      transpose_opaquely(context, *step);
    }
  }
}

}  // namespace symshape::transform
