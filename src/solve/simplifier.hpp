#pragma once

#include <cstdint>
#include <span>

#include "expr/arena.hpp"
#include "expr/evaluate.hpp"
#include "solve/facts.hpp"
#include "solve/node_table.hpp"
#include "solve/ranges.hpp"
#include "solve/shortcuts.hpp"

namespace symshape::detail {

/// Rewrites expressions under the facts. A result has the value of the original wherever the facts
/// hold and the original has one. It never has the original for a part, which each later round
/// would rewrite again.
class Simplifier {
 public:
  Simplifier(Arena& arena, const Facts& facts, Ranges& ranges)
      : arena_(arena), facts_(facts), ranges_(ranges) {}

  Expr simplify(Expr node) {
    if (node->is_constant()) return node;
    Memo& memo = memos_[node];
    if (facts_.unchanged_since(memo.time, memo.consulted)) {
      memo.time = facts_.now();
    } else {
      refresh(node, memo);
    }
    consulted_ |= memo.consulted;
    return memo.result;
  }
  /// One round, which does not use the node's own statement. It is how a statement is kept simple
  /// without proving itself.
  Expr rewrite(Expr node);

 private:
  struct Memo {
    Expr result = nullptr;
    std::uint64_t time = 0;
    std::uint64_t consulted = 0;  // The mask of the symbols whose facts the result rests on.
  };

  // simplifier.cpp. Each rule gives an expression of equal value, or null if it does not apply.
  void renew_budgets();
  void refresh(Expr node, Memo& memo);
  Expr replaced(Expr symbol);
  Expr with_simple_operands(Expr node);
  Expr apply_rules(Expr node);
  Expr folded(Expr node);
  Expr without_dominated(Expr extremum);
  Expr without_common_factor(Expr comparison);
  bool is_nonnegative(Expr integer);
  bool follows_from_one_statement(Expr p);

  // simplify_division.cpp
  Expr with_exact_divisions_undone(Expr node);
  Expr scaled_to_undo_division(Expr comparison);
  Expr with_aligned_numerator(Expr division);
  Expr symbolic_division(Expr node);
  Expr without_multiples(Expr node);
  Expr with_bounded_quotient(Expr node);
  Expr by_own_multiple(Expr node);
  Expr without_common_factors(Expr node);
  Expr with_smaller_divisor(Expr node);
  Expr through_inner_division(Expr node);
  Expr by_stated_divisibility(Expr node);
  Expr known_quotient(Expr x, Expr node);
  Expr with_multiple(Expr node, Expr times, Expr rest);
  Expr from_quotient(Expr node, Expr quotient);
  std::optional<Integer> sample(Expr integer, Wide scale);

  Arena& arena_;
  const Facts& facts_;
  Ranges& ranges_;
  Reserve& reserve_ = ranges_.reserve();
  Shortcuts shortcuts_{arena_, facts_};
  NodeTable<Memo> memos_;
  Evaluator sampler_;
  std::uint64_t consulted_ = 0;
  unsigned nesting_ = 0;
  int costly_rules_ = 0;         // How many more may be tried for the outermost node.
  std::uint64_t last_work_ = 0;  // The arena's work at which the outermost node is left as it is.
};

}  // namespace symshape::detail
