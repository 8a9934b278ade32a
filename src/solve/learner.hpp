#pragma once

#include <utility>
#include <vector>

#include "expr/arena.hpp"
#include "solve/facts.hpp"
#include "solve/ranges.hpp"
#include "solve/simplifier.hpp"

namespace symshape::detail {

/// Turns a fact into replacements and statements, as near to the symbols as it can: `(h + 1) // 2
/// != 1` becomes a bound on `h`. It then revisits the statements that the news may simplify.
class Learner {
 public:
  Learner(Arena& arena, Facts& facts, Ranges& ranges, Simplifier& simplifier)
      : arena_(arena), facts_(facts), ranges_(ranges), simplifier_(simplifier) {}

  /// `fact` has a value and is true. False means a contradiction, and the caller rolls back.
  bool learn(Expr fact);

 private:
  // Each of these returns false on a contradiction. Its node has a value wherever the facts hold.
  bool affirm(Expr condition);
  bool affirm_literal(Expr condition);
  bool exclude_zero(Expr p);
  bool narrow(Expr node, const Range& range);
  bool narrow_operands(Expr node, const Range& range);
  bool narrow_terms(Expr core, const Range& range);
  bool narrow_factors(Expr product, const Range& range);
  bool narrow_quotient(Expr division, const Range& range);
  bool narrow_extremum(Expr extremum, const Range& range);
  bool replace(Expr symbol, Expr core, const Integer& value);
  bool revisit(Expr node);
  Expr replaceable(Expr core) const;
  void record(Expr node, const Range& range);
  void wake(Expr changed, bool urgent);

  // learn_reals.cpp
  bool affirm_real_comparison(Expr comparison, bool value);
  bool narrow_rounding(Expr node, const Range& range);
  bool narrow_sole_symbol(Expr node, const Range& range);
  bool narrow_real(Expr node, const RealRange& range);
  bool narrow_real_operands(Expr node, const RealRange& range);

  Arena& arena_;
  Facts& facts_;
  Ranges& ranges_;
  Simplifier& simplifier_;
  Reserve& reserve_ = ranges_.reserve();
  std::vector<Expr> urgent_;  // Statements about a symbol that is gone.
  /// A statement, and over how many others the news came to it.
  std::vector<std::pair<Expr, unsigned>> waiting_;
  unsigned hops_ = 0;
  unsigned nesting_ = 0;
  /// How many more nodes may pass a range on to their operands. The others get a statement.
  int steps_ = 0;
};

}  // namespace symshape::detail
