#pragma once

#include "transform/grad/formulas.hpp"

// What a differentiated call without a formula keeps for its backward pass, by its traits.

namespace symshape::transform {

Tensors without_formula(Context& context, const FormulaCall& call, const Tensors& incoming,
                        Mode mode);

}  // namespace symshape::transform
