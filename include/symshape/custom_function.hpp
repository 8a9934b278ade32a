#pragma once

#include <functional>
#include <string>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/transforms.hpp>
#include <vector>

namespace symshape {

/// What one call of a custom function hands from its forward pass to its derivatives: PyTorch's
/// `ctx`. Each level that differentiates the call has its own.
struct FunctionContext {
  /// For each input, whether `backward` is asked for its gradient. The library sets it.
  std::vector<bool> needs_input_grad;
  /// For `backward`. Writing to one of them before then is an error.
  Tensors saved_for_backward;
  /// For `jvp`.
  Tensors saved_for_forward;
  /// The inputs that `forward` wrote to. They must be among its outputs.
  Tensors dirty;
  /// The outputs that have no gradient.
  Tensors non_differentiable;
  /// Whether a missing gradient or tangent of a tensor comes as zeros, and not as none.
  bool materialize_grads = true;
  /// Anything else that the derivatives need.
  std::vector<NamedValue> attributes;
};

/// What a custom `vmap` rule is told.
struct BatchInfo {
  SymInt batch_size;
  Randomness randomness = Randomness::error;
  /// One for each input.
  BatchDims in_dims;
};

struct BatchedOutputs {
  Values outputs;
  /// One for each output.
  BatchDims out_dims;
};

/// A function with derivatives of its own: PyTorch's `autograd.Function`. Its tensors are inputs
/// and outputs themselves, never items of lists. Only `forward` is always needed.
struct CustomFunction {
  using Step = std::function<Values(Context&, FunctionContext&, const Values&)>;

  std::string name;
  /// Runs without grad, below all transforms. It may fill the `FunctionContext` only if there is
  /// no `setup_context`.
  Step forward;
  /// Fills the `FunctionContext`. Transforms need it.
  std::function<void(Context&, FunctionContext&, const Values& inputs, const Values& outputs)>
      setup_context;
  /// From a gradient for each output to one for each input, or none. A gradient must have sizes
  /// that its input broadcasts to.
  Step backward;
  /// From a tangent for each input to one for each output.
  Step jvp;
  /// Runs the function on whole batches, one level down.
  std::function<BatchedOutputs(Context&, const BatchInfo&, const Values& inputs)> vmap;
  /// Instead of `vmap`: batch each of the other members.
  bool generate_vmap_rule = false;
};

/// Calls `function` through the stack. Every level of `grad` or `jvp` uses its derivatives. Throws
/// `invalid_argument` if a transform needs a member that it lacks, or a member returns the wrong
/// number or sizes of values, and `unsupported` under `functionalize`.
SYMSHAPE_API Values apply_function(Context& context, const CustomFunction& function,
                                   const Values& inputs);

}  // namespace symshape
