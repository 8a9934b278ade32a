#pragma once

#include <cstddef>
#include <cstdint>

#include "solve/answers.hpp"
#include "solve/reserve.hpp"

namespace symshape::detail {

/// The steps that one search may still take, which end early if the reserve does. Spending them is
/// also where it can be cancelled.
class Budget {
 public:
  Budget(std::int64_t steps, const SolverOptions& options, Reserve& reserve)
      : steps_(steps), options_(&options), reserve_(&reserve) {}

  /// Whether there were that many left.
  bool spend(std::size_t steps) {
    options_->throw_if_cancelled();
    reserve_->charge(steps * kTicksPerStep);
    steps_ = reserve_->is_spent() ? -1 : steps_ - static_cast<std::int64_t>(steps);
    return steps_ >= 0;
  }
  /// For work that grows with the size of a problem, and that steps do not count.
  void charge(std::size_t ticks) { reserve_->charge(ticks); }
  std::int64_t left() const { return steps_; }

 private:
  static constexpr std::size_t kTicksPerStep = 8;

  std::int64_t steps_;
  const SolverOptions* options_;
  Reserve* reserve_;
};

}  // namespace symshape::detail
