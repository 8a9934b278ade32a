#include <algorithm>
#include <symshape/simplify.hpp>
#include <unordered_map>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "expr/substitute.hpp"
#include "solve/explainer.hpp"
#include "solve/minimise/minimise.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;
using detail::MinimalGuard;
using detail::Solver;
using detail::SymAccess;

std::vector<Expr> nodes_of(Env& env, const std::vector<SymBool>& conditions,
                           std::vector<Expr>& symbols) {
  std::vector<Expr> nodes;
  for (const SymBool condition : conditions) {
    collect_symbols(nodes.emplace_back(SymAccess::holds(env, condition)), symbols);
  }
  return nodes;
}

std::vector<GuardReason> reasons_for(Solver& solver, const std::vector<MinimalGuard>& guards,
                                     const std::vector<Expr>& conditions, Effort effort) {
  std::vector<Expr> premises;
  std::unordered_map<Expr, std::size_t> places;
  for (const MinimalGuard& guard : guards) {
    places.emplace(guard.condition, premises.size());
    premises.push_back(guard.condition);
  }
  const bool accepts_nothing = premises.size() == 1 && premises[0]->is_false();
  detail::Explainer explainer(solver, std::move(premises), effort);
  std::vector<GuardReason> reasons;
  for (const Expr condition : conditions) {
    const auto came_from_it = [&, input = reasons.size()](std::size_t place) {
      return std::binary_search(guards[place].inputs.begin(), guards[place].inputs.end(), input);
    };
    if (const auto same = places.find(condition); same != places.end()) {
      const std::size_t place = same->second;
      reasons.push_back({came_from_it(place) ? GuardFate::kept : GuardFate::implied, {place}});
      continue;
    }
    const Expr accepts =
        solver.arena().logical_and(definedness(solver.arena(), condition), condition);
    GuardReason& reason =
        reasons.emplace_back(GuardReason{GuardFate::implied, explainer.needed_for(accepts)});
    if (accepts_nothing && !solver.implies(accepts, effort)) reason.guards = {0};
    if (reason.guards.empty()) reason.fate = GuardFate::always_true;
    if (std::any_of(reason.guards.begin(), reason.guards.end(), came_from_it)) {
      reason.fate = GuardFate::rewritten;
    }
  }
  return reasons;
}

Simplification simplify(Env& env, const std::vector<SymBool>& guards,
                        const SimplifyOptions& options) {
  std::vector<Expr> symbols;
  const std::vector<Expr> conditions = nodes_of(env, guards, symbols);
  const std::vector<Expr> assumptions = nodes_of(env, options.assumptions, symbols);
  Solver solver(env.arena(), env.solver_options());
  copy_declarations(env, symbols, solver);
  for (const Expr assumption : assumptions) {
    if (solver.assume(assumption)) continue;
    throw Error(ErrorKind::contradiction, "the assumption `" + env.print(assumption) +
                                              "` contradicts the bounds or those before it");
  }

  const std::vector<MinimalGuard> minimal = minimise(solver, conditions, options.effort);
  Simplification result;
  for (const auto& [condition, inputs] : minimal) {
    // A guard may reject by dividing by zero, so its value alone does not describe it.
    const SymBool handle =
        SymAccess::make_bool(env, condition, definedness(env.arena(), condition));
    result.guards.push_back({handle, env.print(condition), inputs});
  }
  if (options.explain) result.reasons = reasons_for(solver, minimal, conditions, options.effort);
  return result;
}

}  // namespace

Simplification simplify_guards(ShapeEnv& env, const std::vector<SymBool>& guards,
                               const SimplifyOptions& options) {
  Env& inner = SymAccess::env(env);
  return inner.atomically([&] { return simplify(inner, guards, options); });
}

}  // namespace symshape
