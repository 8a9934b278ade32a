#pragma once

#include "ops/term.hpp"

namespace symshape::ops {

inline constexpr int64_t kNoReduction = 0;
inline constexpr int64_t kMean = 1;
inline constexpr int64_t kSum = 2;

/// A loss that is composed of other operators keeps its elements for an unknown `reduction`, while
/// one with a kernel of its own sums them.
inline bool reduces(int64_t reduction) { return reduction == kMean || reduction == kSum; }

inline void require_known_reduction(OpContext& op, int64_t reduction) {
  op.require(reduction == kNoReduction || reduces(reduction),
             "reduction must be 0, 1 or 2, but is {}", reduction);
}

inline Term reduced_loss(In losses, int64_t reduction) {
  if (!reduces(reduction)) return losses;
  return {reduction == kMean ? "aten.mean" : "aten.sum", {losses}};
}

/// The gradient of each of `count` losses, given that of what they were reduced to.
inline Term gradient_of_each(In gradient, int64_t reduction, SymInt count) {
  return reduction == kMean ? gradient / count : gradient;
}

inline Tensor new_loss(OpContext& op, const Dims& sizes, DType dtype, int64_t reduction) {
  return op.empty(reduction == kNoReduction ? sizes : Dims(), dtype);
}

/// These are in the late group of `register_seldom_loss_rules`.
void register_margin_losses(Registry& registry);
void register_ctc_losses(Registry& registry);

}  // namespace symshape::ops
