#include "solve/minimise/consequences.hpp"

namespace symshape::detail {
namespace {

// Where the search for a missing bound starts. A guard is rarely a bound beyond it.
constexpr std::int64_t kFar = std::int64_t{1} << 40;

// The greatest `k` found for which the facts prove `value >= k`, given that they prove `known`.
std::optional<Integer> lower_bound_of(Solver& solver, Expr value, std::optional<Integer> known) {
  Arena& arena = solver.arena();
  const auto reaches = [&](const Integer& k) {
    return solver.implies(arena.ge(value, arena.integer(k)), Effort::built_in);
  };
  if (!known) {
    if (!reaches(-kFar)) return std::nullopt;
    known = -kFar;
  }
  Integer step = 1;
  // Facts that contradict each other prove every bound, so the doubling needs an end.
  for (; step <= 2 * kFar && reaches(*known + step); step *= 2) *known += step;
  for (step = floordiv(step, 2); !step.is_zero(); step = floordiv(step, 2)) {
    if (reaches(*known + step)) *known += step;
  }
  return known;
}

std::optional<Integer> negated(const std::optional<Integer>& value) {
  return value ? std::optional(-*value) : std::nullopt;
}

}  // namespace

std::vector<Expr> plain_consequences(Solver& solver, Expr symbol, const Range& before,
                                     Effort effort) {
  Arena& arena = solver.arena();
  const Range range = solver.range(symbol);
  const bool is_final = range.is_point() || effort == Effort::ranges;
  const auto lower = is_final ? range.lower() : lower_bound_of(solver, symbol, range.lower());
  const auto upper =
      is_final ? range.upper()
               : negated(lower_bound_of(solver, arena.neg(symbol), negated(range.upper())));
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
