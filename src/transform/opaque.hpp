#pragma once

#include <symshape/context.hpp>

// The operators that stand for work whose formulas the library does not know.

namespace symshape::transform {

/// The gradients of `inputs`, given `cotangents` of `outputs`. None flows on through `cuts`.
Tensors call_backward(Context& context, const Tensors& outputs, const Tensors& cotangents,
                      const Tensors& inputs, const Tensors& cuts);

/// The tangents of `outputs`, given `tangents` of `inputs`. None flows into an input.
Tensors call_pushforward(Context& context, const Tensors& inputs, const Tensors& tangents,
                         const Tensors& outputs);

/// `apply(str name, Any[] inputs)`, which only labels a custom function in a recording.
const Operator& apply_operator();

/// All three.
const Registry& opaque_operators();

}  // namespace symshape::transform
