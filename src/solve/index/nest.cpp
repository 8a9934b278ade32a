#include "solve/index/nest.hpp"

#include <algorithm>

#include "solve/index/polynomials.hpp"

namespace symshape::detail::indexing {
namespace {

// Reads `p >= 0` as a bound on the innermost variable that it names.
bool narrow_loop(Arena& arena, std::vector<LoopRange>& loops, Expr p) {
  const auto loop = std::find_if(loops.rbegin(), loops.rend(),
                                 [&](const LoopRange& each) { return contains(p, each.variable); });
  if (loop == loops.rend()) return false;
  const auto [step, rest] = divide_terms(arena, p, loop->variable);
  if (!step->is_constant() || contains(rest, loop->variable)) return false;
  const Expr room = arena.floordiv(rest, abs(step->value));
  if (step->value.sign() > 0) {
    loop->begin = loop->begin ? arena.max(loop->begin, arena.neg(room)) : arena.neg(room);
  } else {
    loop->end = loop->end ? arena.min(loop->end, arena.add(room, 1)) : arena.add(room, 1);
  }
  return true;
}

}  // namespace

void Nest::assume(Arena& arena, Expr condition) {
  if (condition->is_true()) return;
  if (condition->kind == Kind::logical_and) {
    for (const Expr part : condition->operands()) assume(arena, part);
    return;
  }
  const bool is_bound = condition->kind == Kind::ge || condition->kind == Kind::eq;
  if (!is_bound || !narrow_loop(arena, loops, condition->operand(0))) {
    conditions.push_back(condition);
  } else if (condition->kind == Kind::eq) {
    narrow_loop(arena, loops, arena.neg(condition->operand(0)));
  }
}

}  // namespace symshape::detail::indexing
