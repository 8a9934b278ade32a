#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

// Chooses the orders in which to stack storages. In an order, each lies on top of all earlier ones
// that it meets in time. Any order is safe at every size, and the samples only say which is tight.

namespace symshape::analysis {

/// An amount at each of some accepted inputs.
using Sampled = std::array<double, 64>;

struct Interval {
  std::size_t first;
  std::size_t last;
  Sampled bytes;
};

/// Places among the intervals, from the bottom up.
using StackingOrder = std::vector<std::size_t>;

/// One order, or a few if it takes them to be tight at each sample.
std::vector<StackingOrder> choose_orders(std::span<const Interval> intervals, std::size_t moments);

}  // namespace symshape::analysis
