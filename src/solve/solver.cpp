#include "solve/solver.hpp"

#include <algorithm>

#include "solve/audit.hpp"
#include "solve/tiers.hpp"

namespace symshape::detail {

namespace {

struct Explanation {
  Solver& solver;
  std::span<const Expr> facts;
  Expr theorem;
  Effort effort;
};

// Finds which facts of `[begin, end)` must join those that the solver has. Each half is cut down
// while the other is assumed, as in Junker's QuickXplain.
void add_needed(const Explanation& task, std::size_t begin, std::size_t end,
                std::vector<std::size_t>& needed) {
  if (begin == end || task.solver.implies(task.theorem, task.effort)) return;
  if (end - begin == 1) return needed.push_back(begin);
  const std::size_t middle = (begin + end) / 2;
  const std::size_t known = needed.size();
  // Facts that contradict each other prove anything, and need no others.
  bool consistent = true;
  {
    const Solver::Scope scope(task.solver);
    for (std::size_t i = begin; consistent && i < middle; ++i) {
      consistent = task.solver.assume(task.facts[i]);
    }
    if (consistent) add_needed(task, middle, end, needed);
  }
  const Solver::Scope scope(task.solver);
  for (std::size_t i = known; i < needed.size(); ++i) {
    if (!task.solver.assume(task.facts[needed[i]])) return;
  }
  add_needed(task, begin, middle, needed);
}

}  // namespace

Solver::Solver(Arena& arena, const SolverOptions& options)
    : tiers_(std::make_unique<Tiers>(arena, options)) {}

Solver::~Solver() = default;

Arena& Solver::arena() { return tiers_->arena; }

SolverOptions& Solver::options() { return tiers_->options; }

const TierCounts& Solver::counts() const { return tiers_->counts; }

void Solver::declare(Expr symbol, const Declaration& declaration) {
  tiers_->facts.declare(symbol, declaration);
}

const Declaration& Solver::declaration(Expr symbol) const {
  return tiers_->facts.declaration(symbol);
}

bool Solver::assume(Expr fact) { return tiers_->assume(fact); }

std::span<const Expr> Solver::facts() const { return tiers_->facts.given(); }

std::size_t Solver::mark() const { return tiers_->facts.mark(); }

void Solver::roll_back(std::size_t mark) { tiers_->facts.roll_back(mark); }

Expr Solver::simplify(Expr expr) { return tiers_->simplifier.simplify(expr); }

Range Solver::range(Expr integer) { return tiers_->ranges.of(simplify(integer)); }

RealRange Solver::real_range(Expr real) { return tiers_->ranges.of_real(simplify(real)); }

Truth Solver::decide(Expr condition, Effort effort) {
  return tiers_->decide(condition, effort, false);
}

bool Solver::implies(Expr condition, Effort effort) {
  return tiers_->decide(condition, effort, true) == Truth::yes;
}

Finding Solver::find(Expr condition, Effort effort) { return tiers_->find(condition, effort); }

Judgement Solver::prove(Expr query, Expr defined, Effort effort) {
  if (!defined || defined->is_true()) return tiers_->prove(query, effort);
  {
    const Scope scope(*this);
    if (assume(defined)) {
      Judgement judgement = tiers_->prove(query, effort);
      if (judgement.conclusion != Conclusion::contradiction) return judgement;
    }
  }
  // The query has no value anywhere, so all that is left to ask is whether the facts can hold.
  return tiers_->prove(arena().boolean(true), effort);
}

std::vector<std::size_t> Solver::facts_used(Expr theorem, Effort effort) {
  Solver scratch(arena(), {.use_smt = options().use_smt, .cancelled = options().cancelled});
  for (const Expr symbol : tiers_->facts.declared()) scratch.declare(symbol, declaration(symbol));
  std::vector<std::size_t> needed;
  add_needed({scratch, facts(), theorem, effort}, 0, facts().size(), needed);
  std::sort(needed.begin(), needed.end());
  return needed;
}

std::string Solver::smtlib(Expr theorem) {
  return script_of(arena(), tiers_->facts, arena().logical_not(theorem)).text() + "(check-sat)\n";
}

}  // namespace symshape::detail
