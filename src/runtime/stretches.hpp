#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace symshape::runtime {

/// Cuts the 64-bit numbers into stretches, and finds the one that holds a number. A table by the
/// number's leading bits leaves a single stretch where the cuts are spread evenly, and a short
/// binary search elsewhere.
class Stretches {
 public:
  Stretches() = default;

  /// `starts` ascend from the least 64-bit number, and there are at least two.
  explicit Stretches(std::vector<std::int64_t> starts)
      : starts_(std::move(starts)), low_(starts_[1] - 1), high_(starts_.back()) {
    const std::uint64_t span = above_low(high_);
    shift_ = std::bit_width(span / (kBucketsPerStretch * starts_.size()));
    std::uint32_t stretch = 0;
    for (std::uint64_t bucket = 0; bucket <= span >> shift_; ++bucket) {
      const auto advance_to = [&](std::uint64_t offset) {
        while (stretch + 1 < starts_.size() && above_low(starts_[stretch + 1]) <= offset) ++stretch;
        return stretch;
      };
      const std::uint32_t first = advance_to(bucket << shift_);
      const std::uint32_t last = advance_to(((bucket + 1) << shift_) - 1);
      buckets_.push_back({first, last - first + 1});
    }
  }

  std::size_t size() const { return starts_.size(); }

  std::size_t find(std::int64_t value) const {
    auto [first, count] = buckets_[above_low(std::clamp(value, low_, high_)) >> shift_];
    while (count > 1) {
      const std::uint32_t half = count / 2;
      first += starts_[first + half] <= value ? half : 0;
      count -= half;
    }
    return first;
  }

 private:
  static constexpr std::size_t kBucketsPerStretch = 2;

  struct Bucket {
    std::uint32_t first;
    std::uint32_t count;
  };

  std::uint64_t above_low(std::int64_t value) const {
    return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low_);
  }

  std::vector<std::int64_t> starts_;
  /// The last number of the first stretch, and the first of the last.
  std::int64_t low_ = 0;
  std::int64_t high_ = 0;
  unsigned shift_ = 0;
  std::vector<Bucket> buckets_;
};

}  // namespace symshape::runtime
