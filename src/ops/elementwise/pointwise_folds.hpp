#pragma once

#include <symshape/arithmetic.hpp>

#include "ops/folds.hpp"

// The folds of elementwise operators on integers and booleans. Floating arithmetic is not folded.

namespace symshape::ops {

/// `operation` on each pair of elements. A division that may be by 0 is unknown.
Value fold_elements(ResultContext& op, Arithmetic operation, const Value& a, const Value& b);

template <Arithmetic kOperation>
Value fold_binary(ResultContext& op, const Value& self, const Value& other) {
  return fold_elements(op, kOperation, self, other);
}

Value fold_add(ResultContext& op, const Value& self, const Value& other, Scalar alpha);
Value fold_sub(ResultContext& op, const Value& self, const Value& other, Scalar alpha);
Value fold_rsub(ResultContext& op, const Value& self, const Value& other, Scalar alpha);
Value fold_div(ResultContext& op, const Value& self, const Value& other,
               std::optional<std::string_view> mode);
Value fold_neg(ResultContext& op, const Value& self);
Value fold_abs(ResultContext& op, const Value& self);
Value fold_logical_not(ResultContext& op, const Value& self);
Value fold_clamp(ResultContext& op, const Value& self, const Value& min, const Value& max);
Value fold_where(ResultContext& op, const Value& condition, const Value& self, const Value& other);

}  // namespace symshape::ops
