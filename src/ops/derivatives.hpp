#pragma once

#include <cstddef>
#include <symshape/operator_parts.hpp>

// What derivative formulas share. An undefined tensor stands for zeros.

namespace symshape::ops {

/// The conjugate. It makes no call for a real tensor or a number.
Tensor conj_of(FormulaContext& c, const Tensor& tensor);
Value conj_of(FormulaContext& c, const Value& value);
/// `value` as a real tensor: a number becomes one without dimensions, of the dtype of `like`.
Tensor as_operand(FormulaContext& c, const Value& value, const Tensor& like);
/// `tensor` times a number. It makes no call for 1.
Tensor scaled(FormulaContext& c, const Tensor& tensor, const Value& factor);
Tensor plus(Context& c, const Tensor& a, const Tensor& b);
/// Zeros with the sizes, dtype and device of `like`, which is not read.
Tensor zeros_for(Context& c, const Tensor& like);
/// The called operator, with another argument at `index`.
Value call_with(FormulaContext& c, std::size_t index, Value argument);

/// `term(the tangent of operand)`, if it has one.
template <class Term>
Tensor along(JvpContext& c, const Tensor& operand, Term&& term) {
  return c.has_tangent(operand) ? Tensor(term(c.tangent(operand))) : Tensor();
}

/// The `jvp` of an operator whose derivative is zero wherever it has one, such as `floor`.
Value zero_derivative(JvpContext& c);
/// The `jvp` of an operator that is linear in each tensor parameter while the others are held.
Tensor product_rule(JvpContext& c);
/// The `transpose` of an operator that only copies, converts or broadcasts its first operand.
void pass_through(TransposeContext& c, const Tensor& self);
/// The `transpose` of a linear operator that is its own, such as `flip`.
void own_transpose(TransposeContext& c, const Tensor& self);
/// The `vjp` of one that is so in its first operand, and whose derivative by the others is zero,
/// such as `threshold_backward`.
void own_transpose_in_first(VjpContext& c, const Tensor& self);

}  // namespace symshape::ops
