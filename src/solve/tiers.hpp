#pragma once

#include <cstdint>
#include <memory>

#include "solve/clamps.hpp"
#include "solve/facts.hpp"
#include "solve/learner.hpp"
#include "solve/node_table.hpp"
#include "solve/prober.hpp"
#include "solve/problem.hpp"
#include "solve/ranges.hpp"
#include "solve/search.hpp"
#include "solve/simplifier.hpp"
#include "solve/solver.hpp"

namespace symshape::detail {

/// Takes a question through the tiers, cheapest first.
class Solver::Tiers {
 public:
  Tiers(Arena& nodes, const SolverOptions& settings) : arena(nodes), options(settings) {}

  bool assume(Expr fact);
  /// With `only_yes`, `no` is not told from `unknown`.
  Truth decide(Expr condition, Effort effort, bool only_yes);
  Finding find(Expr condition, Effort effort);
  Judgement prove(Expr query, Effort effort);
  std::optional<Integer> example(Expr integer);

  Arena& arena;
  SolverOptions options;
  TierCounts counts;
  Reserve reserve{arena};
  Facts facts{arena};
  Ranges ranges{arena, facts, reserve};
  Simplifier simplifier{arena, facts, ranges};
  std::unique_ptr<Clamps> clamps;

 private:
  using Counter = std::uint64_t TierCounts::*;
  /// How far a search goes: not at all, to the nearest facts, to all connected ones, or on to Z3.
  enum class Reach : std::uint8_t { none, near, whole, smt };
  /// An answer lasts until a fact of its time is undone, and `unknown` until a connected one comes.
  struct Answer {
    std::uint64_t time = 0;
    std::uint64_t connected = 0;
    std::uint32_t mark = 0;
    Truth truth = Truth::unknown;
    Effort effort = Effort::ranges;
    /// Whether only a proof that it holds was looked for.
    bool only_yes = false;
  };

  bool learn_domain(Expr fact);
  Truth decide_afresh(Expr condition, Effort effort, bool only_yes);
  Truth decide_simple(Expr simple, Effort effort, bool only_yes);
  Truth by_descent(Expr condition);
  Reach reach_of(Effort effort) const;
  bool settle(Reach reach);
  Expr goal_of(Expr simple, bool value);
  Expr within_domain(Expr original, Expr goal);
  Finding pursue(Expr goal, Reach reach, bool settled);
  bool is_refuted_for_each_sign(Expr goal, Reach reach);
  bool is_refuted_by_monotony(Expr goal, Reach reach, bool settled);
  Finding search(const Problem& problem, Budget& budget);
  Finding solve(Expr goal, Reach reach, bool settled);
  Finding solve_with_z3(const Problem& problem);
  Finding witness(Expr original, Reach reach);
  std::optional<Model> read_model(Expr condition);
  void validate(Expr condition, Truth truth);

  Learner learner_{arena, facts, ranges, simplifier};
  Prober prober_{facts, ranges};
  ProblemBuilder problems_{arena, facts};
  std::unique_ptr<Search> search_;
  Evaluator enumerated_;
  NodeTable<Answer> answers_;
  /// The costliest tier that the present question has needed.
  Counter tier_ = &TierCounts::canonical;
  /// How the last try to settle the point failed.
  std::uint64_t unsettled_at_ = 0;
  Reach unsettled_reach_ = Reach::none;
  bool contradictory_ = false;
};

}  // namespace symshape::detail
