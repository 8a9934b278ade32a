#include "solve/minimise/overflow_guards.hpp"

#include <algorithm>
#include <cmath>

#include "expr/substitute.hpp"

namespace symshape::detail {
namespace {

bool is_against_overflow(const MinimalGuard& guard) {
  if (guard.condition->kind != Kind::real_lt) return false;
  const Expr bound = guard.condition->operand(1);
  return bound->is_constant() && bound->type == Type::real && std::isinf(bound->real);
}

}  // namespace

std::vector<MinimalGuard> without_idle_overflow_guards(Solver& solver,
                                                       std::vector<MinimalGuard> guards) {
  if (std::none_of(guards.begin(), guards.end(), is_against_overflow)) return guards;
  Arena& arena = solver.arena();
  const Solver::Scope scope(solver);
  std::vector<Expr> symbols;
  for (const MinimalGuard& guard : guards) {
    if (is_against_overflow(guard)) {
      collect_symbols(guard.condition, symbols);
    } else if (!solver.assume(guard.condition)) {
      return guards;
    }
  }
  const Expr limit = arena.integer(pow(Integer(2), 63));
  for (const Expr symbol : symbols) {
    if (symbol->type != Type::integer) continue;
    const Expr fits =
        arena.logical_and(arena.ge(symbol, arena.neg(limit)), arena.lt(symbol, limit));
    if (!solver.assume(fits)) return guards;
  }
  std::erase_if(guards, [&](const MinimalGuard& guard) {
    return is_against_overflow(guard) &&
           solver.implies(definedness(arena, guard.condition), Effort::ranges) &&
           solver.implies(guard.condition, Effort::ranges);
  });
  return guards;
}

}  // namespace symshape::detail
