// Custom functions at a level of vmap.

#include <algorithm>
#include <symshape/stack.hpp>

#include "transform/batch/batch_level.hpp"
#include "transform/calls.hpp"
#include "transform/custom_steps.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

/// What the steps of a batched function tell each other. Every batch lies in dimension 0.
struct BatchedFunction {
  SharedFunction function;
  BatchInfo info;
  BatchDims out_dims;
  /// For the tensors of the function's context, in the order of `map_context`.
  BatchDims saved_dims;
  /// Stand-ins with the sizes and dtypes of one example, to check derivatives against.
  Values inputs;
  Values outputs;
};

/// A vmap of its own for one step, since that may run long after the level that it serves.
class StepScope {
 public:
  StepScope(Context& context, const BatchInfo& info)
      : context_(context),
        scope_(context, info.batch_size, info.randomness),
        level_(static_cast<const Level&>(*peek(context))) {}

  Values wrap(Values values, const BatchDims& dims) const {
    for (std::size_t n = 0; n < values.size(); ++n) {
      if (dims[n] && values[n].is_tensor()) values[n] = scope_.wrap(values[n].as_tensor(), 0);
    }
    return values;
  }
  FunctionContext wrap(const FunctionContext& saved, const BatchDims& dims) const {
    auto dim = dims.begin();
    FunctionContext wrapped = map_context(
        saved, [&](const Tensor& tensor) { return *dim++ ? scope_.wrap(tensor, 0) : tensor; });
    wrapped.materialize_grads = false;  // The caller has done that.
    return wrapped;
  }
  /// Unwraps what is batched, and notes in `dims` whether it was.
  Value unwrap(const Value& value, BatchDims& dims) const {
    dims.emplace_back(is_batched(value) ? std::optional(0) : std::nullopt);
    return dims.back() ? Value(scope_.unwrap(value.as_tensor(), 0)) : value;
  }
  /// Makes each derivative batched just if its primal is.
  Values unwrap_like(Values derivatives, const BatchDims& dims) const {
    for (std::size_t n = 0; n < derivatives.size(); ++n) {
      if (derivatives[n].is_none() || !(dims[n] || is_batched(derivatives[n]))) continue;
      derivatives[n] = scope_.unwrap(derivatives[n].as_tensor(), 0);
      if (!dims[n]) {
        derivatives[n] = context_.call("aten.sum.dim_IntList", {derivatives[n], list({0})});
      }
    }
    return derivatives;
  }

 private:
  bool is_batched(const Value& value) const {
    return value.is_tensor() && level_.owns(value.as_tensor());
  }

  Context& context_;
  VmapScope scope_;
  const Level& level_;
};

Values stand_ins(const Values& examples) {
  return map_all(examples, [](const Tensor& example) {
    return stand_in(example, Storage(), example.layout());
  });
}

Values batched_forward(Context& context, BatchedFunction& state, FunctionContext& ignored,
                       const Values& inputs) {
  const StepScope scope(context, state.info);
  const Values examples = scope.wrap(inputs, state.info.in_dims);
  Values outputs = state.function->forward(context, ignored, examples);
  state.inputs = stand_ins(examples);
  state.outputs = stand_ins(outputs);
  state.out_dims.clear();
  for (Value& output : outputs) output = scope.unwrap(output, state.out_dims);
  return outputs;
}

void batched_setup(Context& context, BatchedFunction& state, FunctionContext& saved,
                   const Values& inputs, const Values& outputs) {
  const StepScope scope(context, state.info);
  state.function->setup_context(context, saved, scope.wrap(inputs, state.info.in_dims),
                                scope.wrap(outputs, state.out_dims));
  state.saved_dims.clear();
  saved = map_context(saved, [&](const Tensor& tensor) {
    return Tensor(scope.unwrap(tensor, state.saved_dims).as_tensor());
  });
}

/// The function on whole batches whose every step is a vmap of the step of `state->function`.
SharedFunction generate_rule(const std::shared_ptr<BatchedFunction>& state) {
  auto batched = std::make_shared<CustomFunction>();
  batched->name = state->function->name;
  batched->generate_vmap_rule = true;
  batched->forward = [state](Context& context, FunctionContext& saved, const Values& inputs) {
    return batched_forward(context, *state, saved, inputs);
  };
  batched->setup_context = [state](Context& context, FunctionContext& saved, const Values& inputs,
                                   const Values& outputs) {
    batched_setup(context, *state, saved, inputs, outputs);
  };
  if (state->function->backward) {
    batched->backward = [state](Context& context, FunctionContext& saved, const Values& incoming) {
      const StepScope scope(context, state->info);
      return scope.unwrap_like(
          run_backward(context, *state->function, scope.wrap(saved, state->saved_dims),
                       state->inputs, state->outputs, scope.wrap(incoming, state->out_dims)),
          state->info.in_dims);
    };
  }
  if (state->function->jvp) {
    batched->jvp = [state](Context& context, FunctionContext& saved, const Values& incoming) {
      const StepScope scope(context, state->info);
      return scope.unwrap_like(
          run_jvp(context, *state->function, scope.wrap(saved, state->saved_dims), state->inputs,
                  state->outputs, scope.wrap(incoming, state->info.in_dims)),
          state->out_dims);
    };
  }
  return batched;
}

}  // namespace

Values BatchLevel::wrap_outputs(Context& context, const CustomFunction& function,
                                const BatchedOutputs& batched) const {
  if (batched.out_dims.size() != batched.outputs.size()) {
    refuse("the vmap rule of {} returned {} out_dims for {} outputs",
           {function.name, batched.out_dims.size(), batched.outputs.size()});
  }
  Values outputs = batched.outputs;
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (!batched.out_dims[n] || !outputs[n].is_tensor()) continue;
    const Tensor example = wrap_input(context, outputs[n].as_tensor(), *batched.out_dims[n]);
    detail::impl(example).extras->wrapper_state = results_;
    outputs[n] = example;
  }
  return outputs;
}

Values BatchLevel::apply(Context& context, const SharedFunction& function, const Values& given) {
  require_setup_context(*function, kind());
  if (function->generate_vmap_rule == static_cast<bool>(function->vmap)) {
    refuse("{} needs either a vmap rule or generate_vmap_rule to run under vmap", {function->name});
  }
  const Values inputs = admit(context, given);
  BatchInfo info{batch_size_, randomness_, {}};
  for (const Value& input : inputs) {
    const bool batched = input.is_tensor() && owns(input.as_tensor());
    info.in_dims.emplace_back(batched ? std::optional(0) : std::nullopt);
  }
  const Values lowered =
      map_all(inputs, [&](const Tensor& input) { return lower(context, input); });

  BatchedOutputs batched;
  if (function->generate_vmap_rule) {
    const auto state = std::make_shared<BatchedFunction>(BatchedFunction{function, info});
    batched.outputs = dispatch(context, generate_rule(state), lowered);
    batched.out_dims = state->out_dims;
  } else if (std::count(info.in_dims.begin(), info.in_dims.end(), 0) > 0) {
    batched = function->vmap(context, info, lowered);
  } else {
    return dispatch(context, function, lowered);
  }

  // A dirty input comes back as itself.
  Values outputs = wrap_outputs(context, *function, batched);
  for (Value& output : outputs) {
    if (!output.is_tensor() || !owns(output.as_tensor())) continue;
    const Tensor batch = wrapper_of(output.as_tensor())->inner;
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      if (info.in_dims[n] && lowered[n].as_tensor() == batch) output = inputs[n];
    }
  }
  return outputs;
}

}  // namespace symshape::transform
