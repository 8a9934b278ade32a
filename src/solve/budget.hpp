#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <symshape/error.hpp>

namespace symshape::detail {

/// The steps that a search may still take. Spending them is also where it can be cancelled.
class Budget {
 public:
  Budget(std::int64_t steps, const std::atomic<bool>* cancelled)
      : steps_(steps), cancelled_(cancelled) {}

  /// Whether there were that many left.
  bool spend(std::size_t steps) {
    if (cancelled_ && cancelled_->load(std::memory_order_relaxed)) {
      throw Error(ErrorKind::cancelled, "the call was cancelled");
    }
    steps_ -= static_cast<std::int64_t>(steps);
    return steps_ >= 0;
  }
  std::int64_t left() const { return steps_; }

 private:
  std::int64_t steps_;
  const std::atomic<bool>* cancelled_;
};

}  // namespace symshape::detail
