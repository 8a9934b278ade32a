#pragma once

#include <functional>
#include <symshape/context.hpp>

namespace symshape::transform {

/// A linear call with only a `jvp` is transposed by way of that. One that comes back to itself
/// would be for ever.
inline constexpr int kMaxTransposedFormulas = 8;

/// Makes calls that are linear in its tensors. Undefined ones stand for zeros.
using LinearFunction = std::function<Tensors(const Tensors&)>;

/// The transpose of `function`, applied to `seeds`: one for each of its outputs. It gives a tensor
/// like each of `inputs`. The calls of `function` that depend on its inputs are not made, only
/// noted, and then transposed from the last to the first.
Tensors transposed(Context& context, const LinearFunction& function, const Tensors& inputs,
                   const Tensors& seeds, int depth = 0);

}  // namespace symshape::transform
