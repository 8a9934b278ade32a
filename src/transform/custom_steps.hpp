#pragma once

#include <string_view>
#include <symshape/custom_function.hpp>
#include <vector>

#include "transform/wrapper.hpp"

// Runs the members of a custom function, and checks what they return as eager does.

namespace symshape::transform {

void require_setup_context(const CustomFunction& function, std::string_view transform_name);
void run_setup_context(Context& context, const CustomFunction& function, FunctionContext& saved,
                       const Values& inputs, const Values& outputs);

/// What a call without transforms does: `forward` and `setup_context`, then the outputs' flags.
Values run_plain(Context& context, const CustomFunction& function, FunctionContext& saved,
                 const Values& inputs);

/// For each input, its gradient in its own sizes and dtype; none if it has or needs none.
Values run_backward(Context& context, const CustomFunction& function, FunctionContext saved,
                    const Values& inputs, const Values& outputs, Values output_gradients);
/// For each output, its tangent or none.
Values run_jvp(Context& context, const CustomFunction& function, FunctionContext saved,
               const Values& inputs, const Values& outputs, Values input_tangents);

bool needs_any_grad(const FunctionContext& saved);
std::vector<bool> differentiable_outputs(const FunctionContext& saved, const Values& outputs);

/// `saved` with each tensor replaced by what `change` makes of it, always in the same order.
template <class Change>
FunctionContext map_context(FunctionContext saved, Change&& change) {
  for (Tensors* tensors : {&saved.saved_for_backward, &saved.saved_for_forward, &saved.dirty,
                           &saved.non_differentiable}) {
    for (Tensor& tensor : *tensors) {
      if (tensor.defined()) tensor = change(tensor);
    }
  }
  for (NamedValue& attribute : saved.attributes) {
    attribute.value = map_tensors(attribute.value, change);
  }
  return saved;
}

}  // namespace symshape::transform
