#pragma once

#include <optional>
#include <symshape/op_context.hpp>
#include <utility>

// Sizes that a model computes in floating point.
//
// A symbolic element of a `float32` tensor is held as its formula, without the rounding after each
// step. The rounding is accounted for when the formula gives an integer again. Mostly it changes
// nothing while the numbers stay within 2**24, and then the result is an integer expression under
// that guard. Otherwise each rounding is spelt out in doubles.

namespace symshape::onnx {

/// `rounding` is `floor`, `ceil`, `trunc` or `round`. None if it cannot be expressed.
std::optional<SymInt> to_integer(OpContext& op, SymFloat value, DType dtype, SymKind rounding);
/// The symbolic `value` of a tensor of dtype `from`, as an element of one of dtype `to`.
std::optional<SymFloat> to_precision(OpContext& op, SymFloat value, DType from, DType to);
/// Integers that compare as `a` and `b` do.
std::optional<std::pair<SymInt, SymInt>> to_comparable(OpContext& op, SymFloat a, SymFloat b,
                                                       DType dtype);
/// `floor(size * scale)`, for a `float32` scale.
std::optional<SymInt> scaled_size(OpContext& op, SymInt size, SymFloat scale);

}  // namespace symshape::onnx
