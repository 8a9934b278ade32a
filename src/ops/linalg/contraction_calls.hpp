#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/linalg/einsum_equation.hpp"

namespace symshape::ops {

/// The sum of products that `equation` describes, made of matrix products from left to right. A
/// label that only one operand has is summed in `dtype`, or else as `sum` would.
Tensor contract_by_calls(FormulaContext& c, const Equation& equation, const Tensors& operands,
                         std::optional<DType> dtype = std::nullopt);

}  // namespace symshape::ops
