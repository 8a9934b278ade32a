#pragma once

#include <unordered_set>

#include "expr/arena.hpp"
#include "solve/facts.hpp"
#include "solve/node_table.hpp"
#include "solve/ranges.hpp"
#include "solve/reserve.hpp"

namespace symshape::detail {

/// Whether some term of `integer` has for a factor a `min` or `max` with another near its top.
bool has_nested_clamp(Expr integer);

/// Keeps slices of slices short. `s - min(s, 1)` holds `s` twice, so each such step would double an
/// expression, though the result is just `max(s - n, 0)`.
///
/// It uses the declared bounds and no fact, so a result is right in every scope.
class Clamps {
 public:
  Clamps(Arena& arena, const Facts& facts) : arena_(arena), facts_(facts) {}

  /// `integer`, or a smaller expression that has its value wherever it has one.
  Expr collapse(Expr integer);

 private:
  Expr collapse_part(Expr integer, Expr clamp, Expr cofactor);
  void declare_symbols(Expr integer);

  Arena& arena_;
  const Facts& facts_;
  Facts bounds_{arena_};
  Reserve reserve_{arena_};
  Ranges ranges_{arena_, bounds_, reserve_};
  std::unordered_set<Expr> declared_;
  NodeTable<Expr> results_;
};

}  // namespace symshape::detail
