// Custom functions at a level of grad or jvp.

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/custom_steps.hpp"
#include "transform/grad/grad_level.hpp"

namespace symshape::transform {
namespace {

Tensors as_tensors(const Values& derivatives) {
  Tensors tensors;
  for (const Value& derivative : derivatives) tensors.push_back(derivative.as_tensor());
  return tensors;
}

/// One use of a custom function. It has an input and an output for each of the function's.
struct CustomStep final : Step {
  Tensors push(Context& context, const Tensors& tangents) const override {
    Values incoming(tangents.begin(), tangents.end());
    // The function may write to the tangent of a dirty input, which other tensors may share.
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (tangents[n].defined() && std::ranges::count(kept.dirty, inputs[n].as_tensor()) > 0) {
        incoming[n] = aten::clone(context, tangents[n]);
      }
    }
    return as_tensors(run_jvp(context, *function, kept, inputs, outputs, std::move(incoming)));
  }

  Tensors pull(Context& context, const Tensors& cotangents) const override {
    for (const Saved& tensor : saved) tensor.require_unwritten(function->name);
    return as_tensors(run_backward(context, *function, kept, inputs, outputs,
                                   {cotangents.begin(), cotangents.end()}));
  }

  SharedFunction function;
  FunctionContext kept;
  Values inputs;
  Values outputs;
  std::vector<Saved> saved;
};

}  // namespace

Values GradLevel::apply(Context& context, const SharedFunction& function, const Values& given) {
  require_setup_context(*function, kind());
  const Values inputs = admit(context, given);
  const auto to_lower = [&](const Tensor& tensor) { return unwrap(admit(context, tensor)); };
  const bool tracking = is_tracking(context);
  const Context::ModeScope modes(context, lowered(context.modes()));
  auto step = std::make_unique<CustomStep>();
  step->function = function;
  step->inputs = map_all(inputs, to_lower);
  FunctionContext& kept = step->kept;
  Derivatives incoming;
  for (const Value& input : inputs) {
    const bool needed = tracking && input.is_tensor() && is_tracked(input.as_tensor());
    if (needed) check_use(function->name, input.as_tensor());
    kept.needs_input_grad.push_back(needed);
    incoming.push_back(needed ? derivative_of(context, input.as_tensor()) : Derivative());
  }
  const bool differentiated = needs_any_grad(kept);

  step->outputs = dispatch(context, function, step->inputs);
  const Tensors sources = tensors_in(inputs);
  const Values outputs = map_all(step->outputs, [&](const Tensor& output) {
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
    return wrap(output);
  });

  {
    const InterpreterScope on_stack(context, borrowed(*this));
    run_setup_context(context, *function, kept, inputs, outputs);
  }
  for (const Tensor& tensor : kept.dirty) check_write(function->name, tensor, differentiated);
  for (const Tensor& tensor : kept.dirty) ++tracked(tensor).writes();
  if (!differentiated) return outputs;

  const std::vector<bool> differentiable = differentiable_outputs(kept, outputs);
  for (const Tensor& tensor : kept.saved_for_backward) {
    if (tensor.defined() && owns(tensor)) step->saved.emplace_back(tensor, unwrap(tensor));
  }
  kept = map_context(kept, to_lower);
  Derivatives found = differentiate(context, std::move(step), incoming, outputs.size());
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (differentiable[n]) overwrite(context, outputs[n].as_tensor(), std::move(found[n]));
  }
  return outputs;
}

}  // namespace symshape::transform
