#include "solve/minimise/consequences.hpp"

#include "solve/by_proof.hpp"

namespace symshape::detail {

std::vector<Expr> plain_consequences(Solver& solver, Expr symbol, const Range& before,
                                     Effort effort) {
  Arena& arena = solver.arena();
  const Range range =
      effort == Effort::ranges ? solver.range(symbol) : proved_range(solver, symbol);
  const auto lower = range.lower();
  const auto upper = range.upper();
  std::vector<Expr> found;
  if (lower && lower == upper) {
    if (!before.is_point()) found.push_back(arena.eq(symbol, arena.integer(*lower)));
    return found;
  }
  if (lower && saturate(*lower) > before.min)
    found.push_back(arena.ge(symbol, arena.integer(*lower)));
  if (upper && saturate(*upper) < before.max)
    found.push_back(arena.le(symbol, arena.integer(*upper)));
  if (range.modulus > before.modulus) {
    found.push_back(arena.eq(arena.mod(symbol, range.modulus), arena.integer(range.residue)));
  }
  return found;
}

}  // namespace symshape::detail
