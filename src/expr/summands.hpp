#pragma once

#include <vector>

#include "expr/arena.hpp"

// A polynomial as few terms: canonical form multiplies out, and holds `x % c` as `x - c*(x // c)`.

namespace symshape::detail {

struct Summand {
  Integer coefficient;
  /// Atoms, remainders and sums.
  std::vector<Expr> factors;
  /// If the last factor is a remainder by a constant: its operands.
  Expr dividend = nullptr;
  Integer modulus;

  /// Two long sums keep a product from being multiplied out, if they meet first.
  void put_long_sums_first();
  /// Of the factors alone.
  Expr product(Arena& arena) const;
};

struct Summands {
  std::vector<Summand> terms;
  Integer constant;
};

/// With remainders restored. No term cancels a part of another, so each is smaller than the whole.
Summands summands_of(Arena& arena, Expr polynomial);
/// Joins terms that share a factor: `a*n + b*n` becomes `n * (a + b)`.
void factor_summands(Arena& arena, std::vector<Summand>& terms);

}  // namespace symshape::detail
