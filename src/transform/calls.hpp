#pragma once

#include <cstdint>
#include <symshape/context.hpp>

// The calls that transforms make themselves. They go through the stack like any other.

namespace symshape::transform {

/// These give `tensor` itself where they would change nothing.
Tensor move_dim(Context& context, const Tensor& tensor, std::int64_t from, std::int64_t to);
Tensor cast(Context& context, const Tensor& tensor, DType dtype);

Tensor contiguous_copy(Context& context, const Tensor& tensor);
Tensor zeros_like(Context& context, const Tensor& tensor);

/// `gradient` summed over the dimensions along which `input` broadcasts to it, or undefined if it
/// does not.
Tensor sum_to(Context& context, Tensor gradient, const Tensor& input);

/// Whether the sizes are equal, which becomes a guard or an assertion if the facts leave it open.
bool check_sizes(Context& context, const Dims& a, const Dims& b);

inline Modes with_grad(Modes modes, bool grad) {
  modes.grad = grad;
  return modes;
}

}  // namespace symshape::transform
