#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/covering.hpp"
#include "analysis/samples.hpp"

namespace symshape::analysis {

/// Finds which of some amounts can be the greatest. It lives as briefly as its `Samples`.
class Greatest {
 public:
  explicit Greatest(ShapeEnv& env);

  /// The places of those that no other is proved to reach, in order. Of equals, the first stays.
  std::vector<std::size_t> contenders(std::span<const SymInt> amounts);
  std::vector<SymInt> without_dominated(std::span<const SymInt> amounts);
  /// The `max` of them all, as they are; 0 of none.
  SymInt max_of(std::span<const SymInt> amounts) const;

 private:
  bool solver_proves_at_least(detail::Expr larger, detail::Expr smaller) const;

  detail::Env& env_;
  Samples samples_;
  Covering covering_;
};

}  // namespace symshape::analysis
