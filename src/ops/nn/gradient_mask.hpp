#pragma once

#include "ops/rule.hpp"

namespace symshape::ops {

/// The `output_mask` of a backward operator: which gradients are wanted.
class GradientMask {
 public:
  GradientMask(OpContext& op, const Value& mask, std::size_t count) {
    const auto items = mask.as_list();
    op.require(items.size() == count, "output_mask must have {} items, but is {}", count, mask);
    for (std::size_t i = 0; i < count; ++i) bits_ |= op.guard(items[i].as_bool()) ? 1U << i : 0U;
  }

  bool operator[](int index) const { return (bits_ >> index & 1U) != 0; }
  /// Bit `n` is item `n`.
  unsigned bits() const { return bits_; }

 private:
  unsigned bits_ = 0;
};

}  // namespace symshape::ops
