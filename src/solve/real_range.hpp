#pragma once

#include <limits>

#include "expr/node.hpp"
#include "solve/range.hpp"

namespace symshape::detail {

/// The doubles of `[min, max]`, infinities included, and perhaps NaN.
struct RealRange {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  bool may_be_nan = true;

  static RealRange of(double value);
  /// Holds the exact value of each member of `integers`, and so also its nearest double.
  static RealRange around(const Range& integers);

  bool is_empty() const { return min > max && !may_be_nan; }
  bool contains(double value) const;
  bool operator==(const RealRange&) const = default;
};

RealRange join(const RealRange& a, const RealRange& b);
RealRange meet(const RealRange& a, const RealRange& b);
/// The operation `kind`, from `truediv` to `real_log2`. One of a single operand ignores `b`.
RealRange apply(Kind kind, const RealRange& a, const RealRange& b);
/// `kind` is `floor`, `ceil`, `trunc` or `round`.
Range rounded(Kind kind, const RealRange& a);

}  // namespace symshape::detail
