#pragma once

#include <cstdint>
#include <symshape/context.hpp>

// The calls that transforms make themselves. They go through the stack like any other.

namespace symshape::transform {

/// Gives `tensor` itself where it would change nothing.
Tensor cast(Context& context, const Tensor& tensor, DType dtype);

Tensor contiguous_copy(Context& context, const Tensor& tensor);
Tensor zeros_like(Context& context, const Tensor& tensor);

/// `gradient` as that of `input`: summed over the dimensions along which `input` broadcasts to it,
/// and in its dtype. Undefined if `input` does not broadcast to it.
Tensor fit_gradient(Context& context, Tensor gradient, const Tensor& input);
/// `tangent` as that of `result`, in its sizes and dtype. Undefined if it does not broadcast to
/// them.
Tensor fit_tangent(Context& context, const Tensor& tangent, const Tensor& result);

/// Whether the sizes are equal, which becomes a guard or an assertion if the facts leave it open.
bool check_sizes(Context& context, const Dims& a, const Dims& b);

/// The rule of `op` on new contiguous tensors like its arguments. It finds the errors of a call
/// and the sizes of its results, and no interpreter sees it. `given` gets those tensors.
Value rehearse(Context& context, const Operator& op, Arguments arguments, Values* given = nullptr);

/// Throws if the rule refuses the call, and else gives its rehearsed results. There are none if
/// their sizes depend on data, and nothing is checked if the rule reads the storage.
Values checked_results(Context& context, const Operator& op, Arguments arguments,
                       Values* given = nullptr);

/// The decomposition of a call that the operator's own rule, if it has one, accepts.
Value decompose_checked(Context& context, const Operator& op, Arguments arguments);

/// Does what `op` does by calling its functional twin, and copying the results into place.
Value write_by_twin(Context& context, const Operator& op, Arguments arguments);

inline Modes with_grad(Modes modes, bool grad) {
  modes.grad = grad;
  return modes;
}

inline Modes without_autocast(Modes modes) {
  modes.autocast.reset();
  return modes;
}

}  // namespace symshape::transform
