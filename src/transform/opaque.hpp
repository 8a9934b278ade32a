#pragma once

#include <symshape/context.hpp>

// The operators that stand for work whose formulas the library does not know.

namespace symshape::transform {

/// A derivative of `op` that is made from `read`, in the sizes and dtype of `like`.
Tensor call_missing_formula(Context& context, const Operator& op, const Tensors& read,
                            const Tensor& like);

/// `apply(str name, Any[] inputs)`, which only labels a custom function in a recording.
const Operator& apply_operator();

/// All three.
const Registry& opaque_operators();

}  // namespace symshape::transform
