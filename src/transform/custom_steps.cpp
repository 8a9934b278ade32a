#include "transform/custom_steps.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

#include "transform/calls.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

bool contains(const Tensors& tensors, const Tensor& tensor) {
  return std::find(tensors.begin(), tensors.end(), tensor) != tensors.end();
}

void materialize(Context& context, const FunctionContext& saved, const Values& primals,
                 Values& derivatives) {
  if (!saved.materialize_grads) return;
  for (std::size_t n = 0; n < primals.size(); ++n) {
    if (derivatives[n].is_none() && primals[n].is_tensor()) {
      derivatives[n] = zeros_like(context, primals[n].as_tensor());
    }
  }
}

void check_dirty(const CustomFunction& function, const FunctionContext& saved, const Values& inputs,
                 const Values& outputs) {
  for (const Tensor& tensor : saved.dirty) {
    if (!contains(tensors_in(inputs), tensor) || !contains(tensors_in(outputs), tensor)) {
      refuse("{}: a dirty tensor must be both an input and an output", {function.name});
    }
  }
}

}  // namespace

bool needs_any_grad(const FunctionContext& saved) {
  const std::vector<bool>& needs = saved.needs_input_grad;
  return std::find(needs.begin(), needs.end(), true) != needs.end();
}

std::vector<bool> differentiable_outputs(const FunctionContext& saved, const Values& outputs) {
  std::vector<bool> differentiable;
  for (const Value& output : outputs) {
    differentiable.push_back(output.is_tensor() && is_inexact(output.as_tensor().dtype()) &&
                             !contains(saved.non_differentiable, output.as_tensor()));
  }
  return differentiable;
}

void require_setup_context(const CustomFunction& function, std::string_view transform_name) {
  if (!function.setup_context) {
    refuse("{} needs a setup_context to run under {}", {function.name, transform_name});
  }
}

void run_setup_context(Context& context, const CustomFunction& function, FunctionContext& saved,
                       const Values& inputs, const Values& outputs) {
  if (function.setup_context) {
    const Context::ModeScope no_grad(context, with_grad(context.modes(), false));
    function.setup_context(context, saved, inputs, outputs);
  }
  check_dirty(function, saved, inputs, outputs);
}

Values run_plain(Context& context, const CustomFunction& function, FunctionContext& saved,
                 const Values& inputs) {
  for (const Value& input : inputs) {
    saved.needs_input_grad.push_back(context.modes().grad && input.is_tensor() &&
                                     input.as_tensor().requires_grad());
  }
  const Context::ModeScope no_grad(context, with_grad(context.modes(), false));
  FunctionContext ignored = saved;
  Values outputs = function.forward(context, function.setup_context ? ignored : saved, inputs);
  run_setup_context(context, function, saved, inputs, outputs);

  const std::vector<bool> differentiable = differentiable_outputs(saved, outputs);
  const Tensors given = tensors_in(inputs);
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (!outputs[n].is_tensor()) continue;
    Tensor output = outputs[n].as_tensor();
    const bool dirty = contains(saved.dirty, output);
    if (dirty && needs_any_grad(saved) && output.requires_grad() && output.has(TensorFlag::leaf)) {
      refuse("{} has written to a leaf that requires grad", {function.name});
    }
    // An input that is handed back keeps its own derivative, so the output must be another tensor.
    if (!dirty && contains(given, output)) {
      outputs[n] = output = aten::alias(context, output);
    }
    if (!needs_any_grad(saved)) continue;
    output.set(TensorFlag::requires_grad, differentiable[n]);
    output.set(TensorFlag::leaf, !differentiable[n]);
    if (!dirty && output.base().defined()) {
      detail::impl(output).view_creation = ViewCreation::in_custom_function;
    }
  }
  return outputs;
}

Values run_backward(Context& context, const CustomFunction& function, FunctionContext saved,
                    const Values& inputs, const Values& outputs, Values output_gradients) {
  if (!function.backward) refuse("{} needs a backward to be differentiated", {function.name});
  materialize(context, saved, outputs, output_gradients);
  const std::vector<bool> needed = saved.needs_input_grad;
  Values gradients = function.backward(context, saved, output_gradients);
  while (gradients.size() > inputs.size() && gradients.back().is_none()) gradients.pop_back();
  if (gradients.size() != inputs.size()) {
    refuse("the backward of {} returned {} gradients for {} inputs",
           {function.name, gradients.size(), inputs.size()});
  }
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (gradients[n].is_none()) continue;
    Tensor fitted;
    if (inputs[n].is_tensor() && gradients[n].is_tensor()) {
      fitted = gradients[n].as_tensor();
      if (needed[n]) fitted = fit_gradient(context, fitted, inputs[n].as_tensor());
    }
    if (!fitted.defined()) {
      refuse("the backward of {} returned {} as the gradient of input {}, which is {}",
             {function.name, gradients[n], n, inputs[n]});
    }
    gradients[n] = needed[n] ? fitted : Tensor();
  }
  return gradients;
}

Values run_jvp(Context& context, const CustomFunction& function, FunctionContext saved,
               const Values& inputs, const Values& outputs, Values input_tangents) {
  if (!function.jvp) refuse("{} needs a jvp for forward-mode derivatives", {function.name});
  materialize(context, saved, inputs, input_tangents);
  Values tangents = function.jvp(context, saved, input_tangents);
  if (tangents.size() != outputs.size()) {
    refuse("the jvp of {} returned {} tangents for {} outputs",
           {function.name, tangents.size(), outputs.size()});
  }
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (tangents[n].is_none()) continue;
    if (!tangents[n].is_tensor() || !outputs[n].is_tensor() ||
        !check_sizes(context, tangents[n].as_tensor().sizes(), outputs[n].as_tensor().sizes())) {
      refuse("the jvp of {} returned {} as the tangent of output {}, which is {}",
             {function.name, tangents[n], n, outputs[n]});
    }
  }
  return tangents;
}

}  // namespace symshape::transform
