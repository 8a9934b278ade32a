#include <algorithm>
#include <symshape/simplify.hpp>
#include <unordered_map>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "expr/substitute.hpp"
#include "solve/explainer.hpp"
#include "solve/minimise/given.hpp"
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
    // A guard rejects where it has no value, so it need not say that again.
    const Expr value = SymAccess::node(env, condition);
    const Expr defined = SymAccess::defined(condition);
    const bool says_all = defined && detail::is_repetitive(defined) &&
                          !detail::has_partial_power(value) &&
                          defined == definedness(env.arena(), value);
    collect_symbols(nodes.emplace_back(says_all ? value : SymAccess::holds(env, condition)),
                    symbols);
  }
  return nodes;
}

/// That `condition` has a value and is true, or null if that is too long to be worth a proof.
Expr acceptance(detail::Arena& arena, Expr condition) {
  constexpr std::ptrdiff_t kMaxPartialParts = 16;
  const auto is_partial = [](Expr part) { return part->partial; };
  if (std::ranges::count_if(detail::conjuncts(condition), is_partial) > kMaxPartialParts)
    return nullptr;
  const Expr defined = definedness(arena, condition);
  if (std::ranges::count_if(detail::conjuncts(defined), is_partial) > kMaxPartialParts)
    return nullptr;
  return arena.logical_and(defined, condition);
}

/// `a // b == 2` for `b != 0 and a // b == 2`, which rejects the same points.
Expr without_own_domain(detail::Arena& arena, Expr condition) {
  if (!condition->partial || condition->kind != detail::Kind::logical_and) return condition;
  const Expr value = condition->operands().back();
  const Expr defined = definedness(arena, value);
  return std::ranges::equal(detail::conjuncts(defined),
                            condition->operands().first(condition->size - 1))
             ? value
             : condition;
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
    if (const auto same = places.find(without_own_domain(solver.arena(), condition));
        same != places.end()) {
      const std::size_t place = same->second;
      reasons.push_back({came_from_it(place) ? GuardFate::kept : GuardFate::implied, {place}});
      continue;
    }
    const detail::Reserve::Question question(solver.reserve());
    const Expr accepts = acceptance(solver.arena(), condition);
    GuardReason& reason = reasons.emplace_back(
        GuardReason{GuardFate::implied,
                    accepts ? explainer.needed_for(accepts) : explainer.connected_to(condition)});
    if (accepts_nothing && !(accepts && solver.implies(accepts, effort))) reason.guards = {0};
    if (reason.guards.empty()) reason.fate = GuardFate::always_true;
    if (std::any_of(reason.guards.begin(), reason.guards.end(), came_from_it)) {
      reason.fate = GuardFate::rewritten;
    }
  }
  return reasons;
}

void take_for_granted(Env& env, Solver& solver, const std::vector<Expr>& assumptions) {
  const detail::Reserve::Call call(solver.reserve());
  for (const Expr assumption : assumptions) {
    if (solver.assume(assumption)) continue;
    throw Error(ErrorKind::contradiction, "the assumption `" + env.print(assumption) +
                                              "` contradicts the bounds or those before it");
  }
}

Simplification simplify(Env& env, const std::vector<SymBool>& guards,
                        const SimplifyOptions& options) {
  std::vector<Expr> symbols;
  const std::vector<Expr> conditions = nodes_of(env, guards, symbols);
  const std::vector<Expr> assumptions = nodes_of(env, options.assumptions, symbols);
  Solver solver(env.arena(), env.solver_options());
  copy_declarations(env, symbols, solver);
  take_for_granted(env, solver, assumptions);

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
