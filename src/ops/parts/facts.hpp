#pragma once

#include <symshape/op_context.hpp>

// Cheap questions about sizes that add no guard.

namespace symshape::detail {

/// Whether the ranges of the facts prove `condition`.
inline bool evident(const OpContext& op, SymBool condition) {
  return condition.is_concrete() ? condition.is(true)
                                 : op.env().known(condition, Effort::ranges) == Truth::yes;
}

/// `condition`, or a constant if the ranges of the facts decide it.
inline SymBool folded(const OpContext& op, SymBool condition) {
  if (condition.is_concrete()) return condition;
  const Truth truth = op.env().known(condition, Effort::ranges);
  return truth == Truth::unknown ? condition : SymBool(truth == Truth::yes);
}

/// Whether `condition` is true at the hints or, on symbols without hints, by the facts.
inline bool holds_now(const OpContext& op, SymBool condition) {
  if (condition.is_concrete()) return condition.is(true);
  const std::optional<bool> hint = op.env().hint(condition);
  return hint ? *hint : op.proves(condition);
}

inline std::optional<std::int64_t> hint_of(const OpContext& op, SymInt value) {
  return value.is_concrete() ? value.concrete() : op.env().hint(value);
}

/// Whether the two are evidently equal.
inline bool same(const OpContext& op, SymInt a, SymInt b) {
  if (a.identical(b)) return true;
  return hint_of(op, a) == hint_of(op, b) && op.proves(a == b);
}

/// Whether `size` comes from inputs without hints and may be 1, so that a result must allow for
/// both cases.
inline bool may_be_unit_input(const OpContext& op, SymInt size) {
  return !size.is_concrete() && op.env().dependence(size) == Dependence::hintless &&
         !evident(op, size != 1);
}

/// `is_empty`, without the sizes that evidently are not 0.
inline SymBool may_be_empty(const OpContext& op, const Dims& sizes) {
  SymBool any = false;
  for (const SymInt size : sizes) any = any || folded(op, size == 0);
  return any;
}

}  // namespace symshape::detail
