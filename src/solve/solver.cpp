#include "solve/solver.hpp"

#include <algorithm>
#include <symshape/error.hpp>

#include "solve/audit.hpp"
#include "solve/explainer.hpp"
#include "solve/tiers.hpp"
#include "solve/z3_check.hpp"

namespace symshape::detail {

Solver::Solver(Arena& arena, const SolverOptions& options)
    : tiers_(std::make_unique<Tiers>(arena, options)) {
  if (options.validate && !has_z3()) {
    throw Error(ErrorKind::unsupported, "validation needs Z3, and this build is without it");
  }
}

Solver& Solver::operator=(Solver&& other) noexcept = default;

Solver::~Solver() = default;

Arena& Solver::arena() { return tiers_->arena; }

SolverOptions& Solver::options() { return tiers_->options; }

const TierCounts& Solver::counts() const { return tiers_->counts; }

Reserve& Solver::reserve() { return tiers_->reserve; }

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

Expr Solver::simplify(Expr expr) {
  const Reserve::Question question(reserve());
  return tiers_->simplifier.simplify(expr);
}

Expr Solver::collapse_clamps(Expr integer) {
  if (!has_nested_clamp(integer)) return integer;
  if (!tiers_->clamps) tiers_->clamps = std::make_unique<Clamps>(arena(), tiers_->facts);
  return tiers_->clamps->collapse(integer);
}

Range Solver::range(Expr integer) { return tiers_->ranges.of(simplify(integer)); }

bool Solver::has_exact_range(Expr integer) const {
  const auto is_free = [&](Expr node) {
    return node->kind == Kind::symbol && tiers_->facts.mentions(node).empty();
  };
  return integer->kind == Kind::sum ? std::ranges::all_of(integer->operands(), is_free)
                                    : is_free(integer);
}

std::optional<Integer> Solver::example(Expr integer) { return tiers_->example(integer); }

Truth Solver::decide(Expr condition, Effort effort) {
  return tiers_->decide(condition, effort, false);
}

bool Solver::implies(Expr condition, Effort effort) {
  return tiers_->decide(condition, effort, true) == Truth::yes;
}

Finding Solver::find(Expr condition, Effort effort) { return tiers_->find(condition, effort); }

Judgement Solver::prove(Expr query, Expr defined, Effort effort) {
  const Reserve::Question question(reserve());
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
  Solver scratch(arena(), {.use_smt = options().use_smt, .cancellation = options().cancellation});
  for (const Expr symbol : tiers_->facts.declared()) scratch.declare(symbol, declaration(symbol));
  return Explainer(scratch, {facts().begin(), facts().end()}, effort).needed_for(theorem);
}

std::string Solver::smtlib(Expr theorem) {
  return script_of(arena(), tiers_->facts, arena().logical_not(theorem)).text() + "(check-sat)\n";
}

}  // namespace symshape::detail
