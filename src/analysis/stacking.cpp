#include "analysis/stacking.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace symshape::analysis {
namespace {

constexpr std::size_t kMaxOrders = 8;
/// A further order must do as much good as to save 4% of the peak at one sample.
constexpr double kWorthAnOrder = 0.04 * 0.04;
/// For all tries together, in meetings of an interval with another.
constexpr std::size_t kStackingBudget = 60'000'000;

StackingOrder sorted_by(std::size_t count, const std::function<double(std::size_t)>& key) {
  StackingOrder order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  return order;
}

void raise_to(Sampled& height, const Sampled& other) {
  for (std::size_t s = 0; s < height.size(); ++s) height[s] = std::max(height[s], other[s]);
}

void add_to(Sampled& height, const Sampled& other) {
  for (std::size_t s = 0; s < height.size(); ++s) height[s] += other[s];
}

class Stacker {
 public:
  Stacker(std::span<const Interval> intervals, std::size_t moments)
      : intervals_(intervals), moments_(moments) {
    std::vector<Sampled> live(moments);
    for (const Interval& one : intervals) {
      for (Sampled& bytes : during(live, one)) add_to(bytes, one.bytes);
    }
    peak_.fill(1);
    for (const Sampled& bytes : live) raise_to(peak_, bytes);
  }

  bool is_spent() const { return work_ > kStackingBudget; }

  /// Puts each interval in turn into the lowest gap that holds it at one sample.
  StackingOrder first_fit(const StackingOrder& turns, std::size_t sample) {
    std::vector<double> offsets(intervals_.size());
    std::vector<std::size_t> lowest_first;
    for (const std::size_t next : turns) {
      const Interval& own = intervals_[next];
      double& offset = offsets[next];
      for (const std::size_t placed : lowest_first) {
        ++work_;
        if (offsets[placed] >= offset + own.bytes[sample]) break;
        const Interval& other = intervals_[placed];
        if (other.first <= own.last && own.first <= other.last)
          offset = std::max(offset, offsets[placed] + other.bytes[sample]);
      }
      const auto offset_of = [&](std::size_t place) { return offsets[place]; };
      lowest_first.insert(std::ranges::upper_bound(lowest_first, offset, {}, offset_of), next);
    }
    return lowest_first;
  }

  /// The height of the stack over the peak, at each sample.
  Sampled waste_of(const StackingOrder& order) {
    std::vector<Sampled> skyline(moments_);
    Sampled highest{};
    for (const std::size_t place : order) {
      const std::span<Sampled> below = during(skyline, intervals_[place]);
      Sampled top{};
      for (const Sampled& height : below) raise_to(top, height);
      add_to(top, intervals_[place].bytes);
      std::ranges::fill(below, top);
      raise_to(highest, top);
      work_ += 16 * below.size();
    }
    for (std::size_t s = 0; s < highest.size(); ++s) highest[s] /= peak_[s];
    return highest;
  }

 private:
  static std::span<Sampled> during(std::vector<Sampled>& moments, const Interval& interval) {
    return std::span(moments).subspan(interval.first, interval.last - interval.first + 1);
  }

  std::span<const Interval> intervals_;
  std::size_t moments_;
  Sampled peak_;
  std::size_t work_ = 0;
};

struct TriedOrder {
  StackingOrder order;
  Sampled waste;
};

std::vector<TriedOrder> try_orders(std::span<const Interval> intervals, std::size_t moments) {
  Stacker stacker(intervals, moments);
  std::vector<TriedOrder> tried;
  // The largest go first, then those of the largest area, then the longest lived.
  for (const int way : {0, 1, 2}) {
    for (std::size_t sample = 0; sample < std::tuple_size_v<Sampled>; ++sample) {
      // Every graph gets the small, the usual and the large sample.
      if (stacker.is_spent() && tried.size() >= 3) return tried;
      const StackingOrder turns = sorted_by(intervals.size(), [&](std::size_t place) {
        const Interval& one = intervals[place];
        const auto length = static_cast<double>(one.last - one.first + 1);
        return -(way == 2 ? 1 : one.bytes[sample]) * (way == 0 ? 1 : length);
      });
      StackingOrder order = stacker.first_fit(turns, sample);
      const Sampled waste = stacker.waste_of(order);
      tried.push_back({std::move(order), waste});
    }
  }
  return tried;
}

}  // namespace

std::vector<StackingOrder> choose_orders(std::span<const Interval> intervals, std::size_t moments) {
  const std::vector<TriedOrder> tried = try_orders(intervals, moments);
  std::vector<StackingOrder> chosen;
  Sampled least;
  least.fill(static_cast<double>(intervals.size() + 2));
  const auto harm = [](double waste) { return waste > 1 ? (waste - 1) * (waste - 1) : 0; };
  const auto saving = [&](const TriedOrder& one) {
    double saved = 0;
    for (std::size_t s = 0; s < least.size(); ++s)
      saved += std::max(harm(least[s]) - harm(one.waste[s]), 0.0);
    return saved;
  };
  while (chosen.size() < kMaxOrders) {
    const TriedOrder& best = *std::ranges::max_element(tried, {}, saving);
    if (!chosen.empty() && saving(best) < kWorthAnOrder) break;
    chosen.push_back(best.order);
    for (std::size_t s = 0; s < least.size(); ++s) least[s] = std::min(least[s], best.waste[s]);
  }
  return chosen;
}

}  // namespace symshape::analysis
