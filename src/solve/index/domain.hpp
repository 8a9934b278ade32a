#pragma once

#include <cstddef>
#include <symshape/shape_env.hpp>
#include <unordered_map>
#include <vector>

#include "solve/index/nest.hpp"
#include "solve/solver.hpp"

namespace symshape::detail::indexing {

/// The points that one question is about: those of the loops that its subject names, where the
/// subject has a value. While it lives, the solver assumes what that says about the sizes.
class Domain {
 public:
  Domain(Solver& solver, const Nest& nest, Expr subject);

  Solver& solver() { return solver_; }
  Arena& arena() { return solver_.arena(); }
  const LoopRange& loop(std::size_t place) const { return nest_.loops[place]; }
  /// The subject, and the ends of its loops.
  const std::vector<Expr>& roots() const { return roots_; }
  /// Conditions on the sizes without which there is no point.
  const std::vector<Expr>& premises() const { return premises_; }
  /// Whether they are known to fail.
  bool is_empty() const { return is_empty_; }

  LoopSet named(Expr expr) {
    return (expr->symbol_mask & symbol_mask_) == 0 ? 0 : named_by_walk(expr);
  }
  /// Also the loops that the ends of those name, and so on.
  LoopSet involved(Expr expr);
  /// The sum of the terms of `p` that name one of `loops`.
  Expr terms_naming(Expr p, LoopSet loops);
  /// Those terms, as sums that have none of `loops` in common.
  std::vector<Expr> independent_parts(Expr p, LoopSet loops);

  /// These two tell the solver of the loops, which is slow.
  Truth decide(Expr condition, Effort effort);
  Range range(Expr integer);

 private:
  LoopSet named_by_walk(Expr expr);
  void add_premise(Expr condition);
  void assume_size_conditions(Expr condition);
  bool assume_body();

  Solver& solver_;
  const Nest& nest_;
  Solver::Scope scope_;
  std::uint64_t symbol_mask_ = 0;
  std::unordered_map<Expr, LoopSet> named_;
  LoopSet running_ = 0;
  std::vector<Expr> roots_;
  std::vector<Expr> premises_;
  bool is_empty_ = false;
};

}  // namespace symshape::detail::indexing
