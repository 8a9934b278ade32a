#pragma once

#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

/// Rough bounds on the absolute value of a number, where its integer symbols fit 64 bits.
struct Scale {
  /// Infinite if the number may be that, or NaN.
  double most = -1;
  /// Of the values other than 0.
  double least = 0;

  /// Whether it is far from overflowing. The margin covers the rounding of the bounds themselves.
  bool is_moderate() const { return most < 0x1p1000; }
};

/// The scales of the nodes of one arena. They rest on no facts, so they never change.
class Scales {
 public:
  Scale of(Expr number);

 private:
  double most_of_integer(Expr integer);
  Scale of_real(Expr real);

  std::vector<Scale> known_;  // By node id.
};

}  // namespace symshape::detail
