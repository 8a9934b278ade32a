// Custom functions and formulas at a level of grad or jvp.

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/custom_steps.hpp"
#include "transform/grad/formulas.hpp"
#include "transform/grad/grad_level.hpp"

namespace symshape::transform {

void GradLevel::record_custom(CustomCall call, const Values& inputs, const Values& outputs,
                              const std::vector<bool>& differentiable, const Tensors& saved) {
  visit_all(inputs, [&](const Tensor& input) {
    if (is_tracked(input)) tape_.depend_on(history_of(input));
  });
  for (const Tensor& tensor : saved) {
    if (tensor.defined() && owns(tensor)) tape_.save(counter_of(tensor));
  }
  const CustomCall& kept = tape_.finish(std::move(call), differentiable);
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (differentiable[n]) rebase(outputs[n].as_tensor(), kept.histories[n]);
  }
}

void GradLevel::push_custom(Context& context, const CustomCall& call, const Values& inputs,
                            const Values& outputs, const std::vector<bool>& differentiable) {
  Tensors duals;
  visit_all(inputs, [&](const Tensor& input) {
    if (is_tracked(input)) duals.push_back(input);
  });
  const Tensors found = tangents(context, duals);
  Values incoming;
  auto next = found.begin();
  for (const Value& input : inputs) {
    incoming.push_back(input.is_tensor() && is_tracked(input.as_tensor()) ? *next++ : Tensor());
  }
  const Values outgoing =
      run_jvp(context, *call.function, call.saved, call.inputs, call.outputs, std::move(incoming));
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (!differentiable[n] || outgoing[n].is_none()) continue;
    rebase(outputs[n].as_tensor(), kNoHistory);
    primals_.push_back(call.outputs[n].as_tensor());
    tangents_.push_back(outgoing[n].as_tensor());
  }
}

void GradLevel::use_formula(Context& context, const Operator& op, Arguments arguments,
                            const Value& result, const Tensors& outputs, const Tensors& made) {
  const Context::ModeScope modes(context, lowered(context.modes()));
  FormulaCall formula{.op = &op, .result = result};
  CustomCall call{.saved = {.materialize_grads = false}};
  const auto note_primal = [&](const Tensor& wrapper, const Tensor& inner) {
    if (owns(wrapper))
      formula.primals.push_back({inner, counter_of(wrapper), *counter_of(wrapper)});
  };
  Values inputs;
  formula.arguments = map_all(arguments, [&](const Tensor& operand) {
    // A formula tells its operands apart by identity, which two wrappers of one tensor would lose.
    Tensor inner = unwrap(operand);
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (inputs[n].as_tensor() == operand) {
        inner = call.inputs[n].as_tensor();
        break;
      }
      if (call.inputs[n].as_tensor() == inner) inner = aten::alias(context, inner);
    }
    inputs.emplace_back(operand);
    call.inputs.emplace_back(inner);
    call.saved.needs_input_grad.push_back(is_tracked(operand));
    note_primal(operand, inner);
    return inner;
  });
  std::vector<bool> differentiable;
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    differentiable.push_back(made[n].defined());
    call.outputs.emplace_back(unwrap(outputs[n]));
    note_primal(outputs[n], unwrap(outputs[n]));
  }
  call.function = formula_function(std::move(formula));
  const Values wrapped(outputs.begin(), outputs.end());
  if (mode_ == Mode::reverse) {
    record_custom(std::move(call), inputs, wrapped, differentiable, {});
  } else {
    push_custom(context, call, inputs, wrapped, differentiable);
  }
}

Values GradLevel::apply(Context& context, const SharedFunction& function, const Values& given) {
  require_setup_context(*function, kind());
  const Values inputs = admit(context, given);
  const auto to_lower = [&](const Tensor& tensor) { return unwrap(admit(context, tensor)); };
  const bool tracking = is_tracking(context);
  CustomCall call{.function = function, .inputs = map_all(inputs, to_lower)};
  for (const Value& input : inputs) {
    const bool needed = tracking && input.is_tensor() && is_tracked(input.as_tensor());
    if (needed) check_use(function->name, input.as_tensor());
    call.saved.needs_input_grad.push_back(needed);
  }
  const bool differentiated = needs_any_grad(call.saved);

  const Context::ModeScope modes(context, lowered(context.modes()));
  call.outputs = dispatch(context, function, call.inputs);
  const Tensors sources = tensors_in(inputs);
  const Values outputs = map_all(call.outputs, [&](const Tensor& output) {
    const void* memory = memory_of(output);
    for (const Tensor& source : sources) {
      if (unwrap(source) == output) return source;
    }
    for (const Tensor& source : sources) {
      if (!owns(source) || memory == nullptr || memory_of(source) != memory) continue;
      // Its derivative is the custom one, so it shares the version counter alone.
      Tensor alias = wrap_alias(output, source, false, ViewCreation::normal);
      if (differentiated) detail::impl(alias).view_creation = ViewCreation::in_custom_function;
      return alias;
    }
    return wrap(output, false);
  });

  {
    const InterpreterScope on_stack(context, borrowed(*this));
    run_setup_context(context, *function, call.saved, inputs, outputs);
  }
  for (const Tensor& tensor : call.saved.dirty) check_write(function->name, tensor, differentiated);
  for (const Tensor& tensor : call.saved.dirty) count_write(tensor);
  if (!differentiated) return outputs;

  const std::vector<bool> differentiable = differentiable_outputs(call.saved, outputs);
  const Tensors saved = call.saved.saved_for_backward;
  call.saved = map_context(call.saved, to_lower);
  if (mode_ == Mode::reverse) {
    record_custom(std::move(call), inputs, outputs, differentiable, saved);
  } else {
    push_custom(context, call, inputs, outputs, differentiable);
  }
  return outputs;
}

}  // namespace symshape::transform
