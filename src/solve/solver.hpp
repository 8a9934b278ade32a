#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <symshape/shape_env.hpp>
#include <vector>

#include "expr/arena.hpp"
#include "solve/answers.hpp"
#include "solve/range.hpp"
#include "solve/reserve.hpp"

namespace symshape::detail {

/// What follows from bounds and facts. Any number of solvers may share an arena, and an empty one
/// is cheap. A call that throws leaves the facts as they were.
///
/// An answer about an expression holds wherever the facts hold and the expression has a value.
class Solver {
 public:
  explicit Solver(Arena& arena, const SolverOptions& options = {});
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  Arena& arena();
  SolverOptions& options();
  const TierCounts& counts() const;
  /// Each call below is a `Reserve::Question`. Whoever makes many for one purpose joins them.
  Reserve& reserve();

  /// Comes once, before any other use of `symbol`, and is never undone. Its bounds hold a value.
  /// A symbol that is not declared has no bounds and no hint.
  void declare(Expr symbol, const Declaration& declaration);
  const Declaration& declaration(Expr symbol) const;

  /// From here on `fact` has a value and is true. Returns false, and changes nothing, if ranges
  /// show a contradiction; `find` looks harder for one. An equality replaces a symbol where it can:
  /// one without a hint first, then the newest, and never one with a hint by one without.
  bool assume(Expr fact);
  /// As they were given, in order.
  std::span<const Expr> facts() const;

  /// `roll_back(mark())` undoes the facts in between, and all that was concluded from them.
  std::size_t mark() const;
  void roll_back(std::size_t mark);

  /// Rolls back when it ends.
  class Scope {
   public:
    explicit Scope(Solver& solver) : solver_(solver), mark_(solver.mark()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { solver_.roll_back(mark_); }

   private:
    Solver& solver_;
    std::size_t mark_;
  };

  /// `expr`, of any type, with replaced symbols put in and all that ranges settle folded away.
  Expr simplify(Expr expr);
  /// `integer` with nested minima and maxima joined where that is shorter; see `Clamps`.
  Expr collapse_clamps(Expr integer);
  Range range(Expr integer);
  /// Whether the simplified `integer` plainly reaches both ends of its range.
  bool has_exact_range(Expr integer) const;
  /// Its value at some point that meets the facts, if one is at hand.
  std::optional<Integer> example(Expr integer);

  /// Where the facts contradict each other, any answer is right.
  Truth decide(Expr condition, Effort effort = Effort::full);
  /// Whether `condition` is sure to be true. Cheaper than `decide` where it is not.
  bool implies(Expr condition, Effort effort = Effort::full);
  /// Small values for all symbols at which the facts and `condition` hold.
  Finding find(Expr condition, Effort effort = Effort::full);
  /// Judges `query` where `defined` holds; null stands for everywhere.
  Judgement prove(Expr query, Expr defined = nullptr, Effort effort = Effort::full);
  /// Places in `facts()` that are enough to prove `theorem`; see `Explainer`.
  std::vector<std::size_t> facts_used(Expr theorem, Effort effort = Effort::full);

  /// An SMT-LIB script that is unsatisfiable if the facts imply `theorem`.
  std::string smtlib(Expr theorem);

 private:
  class Tiers;
  std::unique_ptr<Tiers> tiers_;
};

}  // namespace symshape::detail
