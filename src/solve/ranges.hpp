#pragma once

#include <cstdint>
#include <symshape/shape_env.hpp>

#include "expr/arena.hpp"
#include "solve/facts.hpp"
#include "solve/node_table.hpp"
#include "solve/reserve.hpp"

namespace symshape::detail {

/// A sum of two or more terms as `scale * core + constant`, where `core` can carry a statement.
struct ScaledSum {
  Integer scale;
  Expr core;
};
ScaledSum scaled_core(Arena& arena, Expr sum);

/// The interval and congruence of each node, from those of its operands and from the statements.
///
/// No range is empty. A node that lacks a value at some point may be given any value of its range
/// there, and the ranges above it stay right: so a search can take each range for a fact.
class Ranges {
 public:
  Ranges(Arena& arena, const Facts& facts, Reserve& reserve)
      : arena_(arena), facts_(facts), reserve_(reserve) {}

  /// Every tier works through the ranges, and draws on this.
  Reserve& reserve() { return reserve_; }

  /// A boolean counts as 0 or 1.
  const Range& of(Expr node) {
    Memo& memo = memos_[node];
    if (!facts_.unchanged_since(memo.time, node->symbol_mask)) refresh(node, memo);
    memo.time = facts_.now();
    return memo.range;
  }
  Truth truth(Expr condition) {
    const Range& range = of(condition);
    return range.is_point() ? (range.min == 0 ? Truth::no : Truth::yes) : Truth::unknown;
  }
  /// Of a real, or of an integer that is compared with one.
  RealRange of_real(Expr node);
  /// What the operands alone say, without the node's own statement.
  Range derived(Expr node);

 private:
  struct Memo {
    Range range;
    std::uint64_t time = 0;
  };
  struct RealMemo {
    RealRange range;
    std::uint64_t time = 0;
  };

  void refresh(Expr node, Memo& memo);
  Range of_sum(Expr sum);
  Range through_remainder(Expr sum);
  Range through_extremum(Expr sum);
  Range of_product(Expr product);
  Range of_bitwise(Expr node);
  Range of_comparison(Expr node);
  Range of_real_comparison(Expr node);
  Range of_connective(Expr node);
  RealRange derived_real(Expr node);

  Arena& arena_;
  const Facts& facts_;
  Reserve& reserve_;
  NodeTable<Memo> memos_;
  NodeTable<RealMemo> real_memos_;
  unsigned remainders_ = 0;  // How deep the two `through_` functions are nested.
};

}  // namespace symshape::detail
