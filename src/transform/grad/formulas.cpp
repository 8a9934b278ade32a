#include "transform/grad/formulas.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/grad/linear_program.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

using TensorPairs = std::vector<std::pair<Tensor, Tensor>>;

/// Refuses to read a tensor that has been written since the call. So a backward pass needs just
/// what its formula reads.
class WrittenPrimals final : public Interpreter {
 public:
  explicit WrittenPrimals(const FormulaCall& call) : call_(call) {}

  std::string_view kind() const override { return "formula"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    visit_all(arguments, [&](const Tensor& tensor) {
      for (const Primal& primal : call_.primals) {
        if (primal.tensor != tensor) continue;
        require_unwritten(call_.op->name(), primal.counter, primal.version);
      }
    });
    return context.call(op, arguments);
  }

 private:
  const FormulaCall& call_;
};

/// For each tensor of the result, its tangent or an undefined one.
Tensors push_forward(Context& context, const FormulaCall& call, TensorPairs tangents) {
  const Operator& op = *call.op;
  JvpContext jvp(context, op, call.arguments, call.result, std::move(tangents));
  const auto tangent_or_constant = [&](const Tensor& operand) {
    return is_inexact(operand.dtype()) ? jvp.tangent(operand) : operand;
  };
  Value found;
  if (op.has(OperatorPart::jvp)) {
    found = jvp.run(OperatorPart::jvp);
  } else {
    Values linear = map_all(call.arguments, tangent_or_constant);
    for (std::size_t n = 0; n < linear.size(); ++n) {
      // A number that stands for an operand is a constant.
      if (op.parameters()[n].type == "Tensor" && linear[n].is_number()) linear[n] = 0;
    }
    found = context.call(op, linear);
  }

  const Values results = flatten(call.result);
  const Values pushed = flatten(found);
  if (pushed.size() != results.size()) {
    refuse("the jvp of {} returned {} as the tangents of {}", {op.name(), found, call.result});
  }
  Tensors aligned;
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (!results[n].is_tensor()) continue;
    const Tensor& result = results[n].as_tensor();
    const bool fits = pushed[n].is_tensor() &&
                      check_sizes(context, pushed[n].as_tensor().sizes(), result.sizes());
    if (!fits && !pushed[n].is_none()) {
      refuse("the jvp of {} returned {} as the tangent of {}", {op.name(), pushed[n], result});
    }
    aligned.push_back(fits ? cast(context, pushed[n].as_tensor(), result.dtype()) : Tensor());
  }
  return aligned;
}

Values formula_tangents(Context& context, const FormulaCall& call, const Values& incoming) {
  const Tensors operands = tensors_in(call.arguments);
  TensorPairs tangents;
  for (std::size_t n = 0; n < operands.size(); ++n) {
    if (incoming[n].is_tensor()) tangents.emplace_back(operands[n], incoming[n].as_tensor());
  }
  const Tensors outgoing = push_forward(context, call, std::move(tangents));
  return {outgoing.begin(), outgoing.end()};
}

/// As in JAX: the jvp is linear in the tangents, and its transpose is the gradient.
Values formula_gradients(Context& context, const FormulaCall& call, const std::vector<bool>& wanted,
                         const Values& incoming) {
  WrittenPrimals written(call);
  const InterpreterScope checking(context, borrowed(written));
  const bool is_linear = !call.op->has(OperatorPart::jvp);
  const Tensors operands = tensors_in(call.arguments);

  LinearProgram program;
  Tensors variables(operands.size());
  TensorPairs tangents;
  for (std::size_t n = 0; n < operands.size(); ++n) {
    const auto place = operands.begin() + static_cast<std::ptrdiff_t>(n);
    if (!wanted[n] || std::find(operands.begin(), place, *place) != place) continue;
    variables[n] = program.add_variable(*place);
    tangents.emplace_back(*place, variables[n]);
  }
  Tensors outputs;
  if (is_linear) {
    const Values linear = map_all(call.arguments, [&](const Tensor& operand) {
      const Tensor& variable = variables[std::ranges::find(operands, operand) - operands.begin()];
      return variable.defined() ? variable : operand;
    });
    const Value result = program.add_call(*call.op, linear, call.result);
    outputs = tensors_in({&result, 1});
  } else {
    const InterpreterScope tracing(context, borrowed(program));
    outputs = push_forward(context, call, std::move(tangents));
  }

  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (outputs[n].defined()) program.add_gradient(context, outputs[n], incoming[n].as_tensor());
  }
  program.transpose(context);
  Values gradients;
  for (const Tensor& variable : variables) gradients.emplace_back(program.gradient_of(variable));
  return gradients;
}

}  // namespace

SharedFunction formula_function(FormulaCall given) {
  const auto call = std::make_shared<const FormulaCall>(std::move(given));
  CustomFunction function{.name = call->op->name()};
  function.jvp = [call](Context& context, FunctionContext&, const Values& incoming) {
    return formula_tangents(context, *call, incoming);
  };
  function.backward = [call](Context& context, FunctionContext& saved, const Values& incoming) {
    return formula_gradients(context, *call, saved.needs_input_grad, incoming);
  };
  return std::make_shared<const CustomFunction>(std::move(function));
}

}  // namespace symshape::transform
