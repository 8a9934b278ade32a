#pragma once

#include <cstdint>
#include <string_view>
#include <symshape/context.hpp>

// The calls that transforms make themselves. They go through the stack like any other.

namespace symshape::transform {

inline Tensor call_for_tensor(Context& context, std::string_view name, const Values& positional,
                              const std::vector<NamedValue>& named = {}) {
  return context.call(name, positional, named).as_tensor();
}

/// These give `tensor` itself where they would change nothing.
Tensor move_dim(Context& context, const Tensor& tensor, std::int64_t from, std::int64_t to);
Tensor cast(Context& context, const Tensor& tensor, DType dtype);

Tensor contiguous_copy(Context& context, const Tensor& tensor);
Tensor zeros_like(Context& context, const Tensor& tensor);

/// Whether the sizes are equal, which becomes a guard or an assertion if the facts leave it open.
bool check_sizes(Context& context, const Dims& a, const Dims& b);

inline Modes with_grad(Modes modes, bool grad) {
  modes.grad = grad;
  return modes;
}

}  // namespace symshape::transform
