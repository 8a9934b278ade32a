#include <algorithm>
#include <symshape/simplify.hpp>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "expr/substitute.hpp"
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

GuardReason reason_for(Solver& solver, const std::vector<MinimalGuard>& guards, Expr condition,
                       std::size_t input, Effort effort) {
  const auto came_from_it = [&](const MinimalGuard& guard) {
    return std::binary_search(guard.inputs.begin(), guard.inputs.end(), input);
  };
  for (std::size_t place = 0; place < guards.size(); ++place) {
    if (guards[place].condition != condition) continue;
    return {came_from_it(guards[place]) ? GuardFate::kept : GuardFate::implied, {place}};
  }
  GuardReason reason{GuardFate::implied, guards_implying(solver, guards, condition, effort)};
  if (reason.guards.empty()) reason.fate = GuardFate::always_true;
  for (const std::size_t place : reason.guards) {
    if (came_from_it(guards[place])) reason.fate = GuardFate::rewritten;
  }
  return reason;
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
  for (std::size_t input = 0; options.explain && input < conditions.size(); ++input) {
    result.reasons.push_back(reason_for(solver, minimal, conditions[input], input, options.effort));
  }
  return result;
}

}  // namespace

Simplification simplify_guards(ShapeEnv& env, const std::vector<SymBool>& guards,
                               const SimplifyOptions& options) {
  Env& inner = SymAccess::env(env);
  return inner.atomically([&] { return simplify(inner, guards, options); });
}

}  // namespace symshape
