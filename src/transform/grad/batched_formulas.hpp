#pragma once

#include "transform/grad/formulas.hpp"

namespace symshape::transform {

/// `push_forward` or `pull_back` of a `vmap_call`: the formula of its operator, under vmap.
Tensors derive_for_each_example(Context& context, const FormulaCall& call, const Tensors& incoming,
                                Mode mode);

}  // namespace symshape::transform
