#pragma once

#include "ops/rule.hpp"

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

}  // namespace symshape::ops
