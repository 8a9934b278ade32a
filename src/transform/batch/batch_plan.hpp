#pragma once

#include <cstdint>
#include <symshape/operator.hpp>

namespace symshape::transform {

/// Which rule turns calls of one operator into plain calls on whole batches.
struct BatchPlan {
  enum class Rule : std::uint8_t {
    general,
    pointwise,
    shift_dims,  ///< Each of `dims` moves up by one.
    all_dims,    ///< A reduction that takes no dimensions, or none, to mean all.
    leading,
    reshape,
    expand,
    transpose_matrix,
  };

  Rule rule = Rule::general;
  /// The parameters that name dimensions.
  Ints dims;
};

BatchPlan plan_batching(const Operator& op);

}  // namespace symshape::transform
