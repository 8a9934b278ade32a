#pragma once

#include <initializer_list>

#include "ops/argument_checks.hpp"
#include "ops/derivatives.hpp"
#include "ops/term.hpp"

// What the elementwise families share. A `Scalar` parameter that a rule takes as a `Tensor` is a
// wrapped number, so one rule serves both overloads.

namespace symshape::ops {

/// How the dtype of an elementwise result follows from the operands' common one.
enum class Yields : std::uint8_t {
  common,
  inexact,  ///< Integers and booleans are computed in the default floating type.
  boolean,
};

/// The result of a kernel that converts its operands to a common dtype, which must lie in `domain`.
Tensor promoting_kernel(OpContext& op, Operands operands, Domain domain = Domain::any,
                        Yields yields = Yields::common);

template <Domain kDomain, Yields kYields = Yields::common>
Tensor unary(OpContext& op, const Tensor& self) {
  return promoting_kernel(op, {self}, kDomain, kYields);
}

template <Domain kDomain, Yields kYields = Yields::common>
Tensor binary(OpContext& op, const Tensor& self, const Tensor& other) {
  return promoting_kernel(op, {self, other}, kDomain, kYields);
}

/// The result of `empty_like(self, dtype=dtype)`, into which some kernels write.
Tensor allocated_like(OpContext& op, const Tensor& self, DType dtype);

/// For a kernel that does not resize its `out` to `sizes` as others do.
void require_sized_out(OpContext& op, const Dims& sizes);

/// The batch rule of an elementwise operator whose operands do not promote one another.
Value batch_aligned(BatchContext& batch);

/// Overloads that do the same.
using Names = std::initializer_list<const char*>;
using UnaryVjp = void (*)(VjpContext& c, In x);
using BinaryVjp = void (*)(VjpContext& c, In a, In b);

/// `operand` as a tensor of the result's dtype, even if it is a number or holds integers.
inline Term promoted(const VjpContext& c, In operand) {
  return fn::cast(operand, c.result().dtype());
}

void register_unary_rules(Registry& registry);
void register_activation_rules(Registry& registry);
void register_arithmetic_rules(Registry& registry);
void register_binary_function_rules(Registry& registry);
void register_logic_rules(Registry& registry);
void register_selection_rules(Registry& registry);

}  // namespace symshape::ops
