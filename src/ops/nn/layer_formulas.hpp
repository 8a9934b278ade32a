#pragma once

#include <symshape/operator_parts.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/rule.hpp"
#include "ops/view/formula_calls.hpp"

// Small steps in the formulas of layers. Each leaves an undefined tensor undefined, and makes no
// call that would change nothing.

namespace symshape::ops {

Tensor tangent_if_any(JvpContext& c, const Tensor& operand);
/// Gives each operand the gradient in its place.
void give_each(VjpContext& c, Operands operands, const Tensors& gradients);

/// Half precision becomes float32.
Tensor widened(FormulaContext& c, const Tensor& tensor);
Tensor in_sizes(FormulaContext& c, const Tensor& tensor, const Dims& sizes);
Tensor broadcast_to(FormulaContext& c, const Tensor& tensor, const Dims& sizes);
/// A `factor` that is undefined counts as 1.
Tensor times(FormulaContext& c, const Tensor& tensor, const Tensor& factor);
/// The dimensions from `first` up to `end`.
Ints dims_between(int64_t first, int64_t end);

/// Writes each result to the `out` in its place, as a kernel that resizes them contiguously does.
Tensors written_to(FormulaContext& c, const Tensors& results, Operands outs);

}  // namespace symshape::ops
