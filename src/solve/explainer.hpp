#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "solve/neighbours.hpp"
#include "solve/solver.hpp"

namespace symshape::detail {

/// Finds which of some premises a solver needs, beside its own facts, to prove a theorem.
class Explainer {
 public:
  Explainer(Solver& solver, std::vector<Expr> premises, Effort effort);

  /// Ascending places of premises that imply `theorem`, given that all of them together do. None
  /// can be spared, unless so many are needed that the search ends early.
  std::vector<std::size_t> needed_for(Expr theorem);
  /// All that could matter to `theorem`.
  std::vector<std::size_t> connected_to(Expr theorem) { return neighbours_.around(theorem).places; }

 private:
  using Places = std::span<const std::size_t>;

  bool assume(Places places);
  bool is_proved_with(Places places);
  void add_needed(Places candidates);

  Solver& solver_;
  std::vector<Expr> premises_;
  Effort effort_;
  Neighbours neighbours_;

  // Of one theorem.
  Expr theorem_ = nullptr;
  std::vector<std::size_t> needed_;
  int proofs_left_ = 0;
};

}  // namespace symshape::detail
