#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/samples.hpp"

// Chooses the orders in which to stack storages. In an order, each lies on top of all earlier ones
// that it meets in time. Any order is safe at every size, and the samples only say which is tight.

namespace symshape::analysis {

struct Interval {
  std::size_t first;
  std::size_t last;
  Profile bytes;
};

/// Places among the intervals, from the bottom up.
using StackingOrder = std::vector<std::size_t>;

/// One order, or a few if it takes them to be tight at each sample.
std::vector<StackingOrder> choose_orders(std::span<const Interval> intervals, std::size_t moments);

}  // namespace symshape::analysis
