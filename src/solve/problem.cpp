#include "solve/problem.hpp"

#include <utility>

namespace symshape::detail {

Expr membership(Arena& arena, Expr node, const Range& range) {
  const auto beyond = [&](Wide end) { return arena.add(node, -to_integer(end)); };
  if (range.is_point()) return arena.compare_to_zero(Kind::eq, beyond(range.min));
  Expr parts[3];
  std::size_t count = 0;
  if (range.has_min()) parts[count++] = arena.compare_to_zero(Kind::ge, beyond(range.min));
  if (range.has_max())
    parts[count++] = arena.compare_to_zero(Kind::ge, arena.neg(beyond(range.max)));
  if (range.modulus > 1) {
    parts[count++] = arena.eq(arena.mod(node, range.modulus), arena.integer(range.residue));
  }
  return count == 1 ? parts[0] : arena.connective(Kind::logical_and, {parts, count});
}

Expr as_condition(Arena& arena, const Statement& statement) {
  const Expr node = statement.node;
  if (node->type == Type::boolean) return node;
  if (!statement.condition) {
    statement.condition = node->type == Type::integer
                              ? membership(arena, node, statement.range)
                              : arena.logical_and(arena.le(arena.real(statement.real.min), node),
                                                  arena.le(node, arena.real(statement.real.max)));
  }
  return statement.condition;
}

bool ProblemBuilder::visit(Expr node) { return std::exchange(visits_[node], round_) != round_; }

const Problem& ProblemBuilder::around(Expr goal, std::size_t limit) {
  ++round_;
  problem_.conditions.assign(1, goal);
  problem_.symbols.clear();
  problem_.is_whole = true;
  collect_symbols(goal, problem_.symbols);
  if (facts_.mark() == 0) return problem_;
  for (const Expr symbol : problem_.symbols) visit(symbol);
  for (std::size_t next = 0; next < problem_.symbols.size(); ++next) {
    const Expr symbol = problem_.symbols[next];
    const Statement* own = facts_.statement(symbol);
    if (own && own->range.modulus > 1) {
      const Range residues = Range::congruent(own->range.residue, own->range.modulus);
      problem_.conditions.push_back(membership(arena_, symbol, residues));
    }
    for (const Expr node : facts_.mentions(symbol)) {
      const Statement& statement = *facts_.statement(node);
      if (statement.retired || !visit(node)) continue;
      if (problem_.conditions.size() > limit) {
        problem_.is_whole = false;
        return problem_;
      }
      problem_.conditions.push_back(as_condition(arena_, statement));
      for (const Expr other : statement.symbols) {
        if (visit(other)) problem_.symbols.push_back(other);
      }
    }
  }
  return problem_;
}

}  // namespace symshape::detail
