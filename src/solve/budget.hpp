#pragma once

#include <cstddef>
#include <cstdint>

#include "solve/answers.hpp"

namespace symshape::detail {

/// The steps that a search may still take. Spending them is also where it can be cancelled.
class Budget {
 public:
  Budget(std::int64_t steps, const SolverOptions& options) : steps_(steps), options_(&options) {}

  /// Whether there were that many left.
  bool spend(std::size_t steps) {
    options_->throw_if_cancelled();
    steps_ -= static_cast<std::int64_t>(steps);
    return steps_ >= 0;
  }
  std::int64_t left() const { return steps_; }

 private:
  std::int64_t steps_;
  const SolverOptions* options_;
};

}  // namespace symshape::detail
