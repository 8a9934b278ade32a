#include "solve/enumeration.hpp"

#include <algorithm>
#include <vector>

namespace symshape::detail {
namespace {

/// A look near 0 seldom finds anything, so it gets only this share of the budget, and a little
/// more.
constexpr std::int64_t kShareNearZero = 64;
constexpr std::int64_t kLeastStepsNearZero = 400;

Wide count(const Range& range) { return (range.max - range.min) / range.modulus + 1; }

/// Saturates at `limit + 1`.
Wide count(const std::vector<Range>& box, Wide limit) {
  Wide points = 1;
  for (const Range& side : box)
    points = std::min(points * std::min(count(side), limit + 1), limit + 1);
  return points;
}

/// The largest box around the smallest point of `whole` with at most `limit` points.
std::vector<Range> near_zero(const std::vector<Range>& whole, Wide limit) {
  std::vector<Range> box;
  for (Wide radius = 0; radius <= limit; radius += 1 + radius / 4) {
    std::vector<Range> larger;
    for (const Range& side : whole) {
      const Wide centre = side.nearest(0);
      const Wide reach = radius * side.modulus;
      larger.push_back(meet(side, Range::between(centre - reach, centre + reach)));
    }
    if (radius > 0 && count(larger, limit) > limit) break;
    box = larger;
  }
  return box;
}

Finding search_box(const Problem& problem, const std::vector<Range>& box, std::size_t cost,
                   Evaluator& evaluator, Budget& budget) {
  Model point;
  for (std::size_t i = 0; i < box.size(); ++i) {
    if (!box[i].is_bounded()) return {};
    point.push_back({problem.symbols[i], to_integer(box[i].min)});
    evaluator.assign(point[i].symbol, point[i].integer);
  }
  while (budget.spend(cost)) {
    const std::uint64_t before = evaluator.work();
    bool accepted = true;
    for (std::size_t i = 0; accepted && i < problem.conditions.size(); ++i) {
      accepted = evaluator.truth(problem.conditions[i]) == true;
      if (!accepted && evaluator.failure() == Evaluator::Failure::too_large) return {};
    }
    budget.charge(evaluator.work() - before);
    if (accepted) return {Outcome::found, point};
    for (std::size_t i = 0;; ++i) {
      if (i == point.size()) return {Outcome::impossible};
      const bool wraps = saturate(point[i].integer) == box[i].max;
      point[i].integer = wraps ? to_integer(box[i].min) : point[i].integer + box[i].modulus;
      evaluator.assign(point[i].symbol, point[i].integer);
      if (!wraps) break;
    }
  }
  return {};
}

}  // namespace

Finding enumerate(const Problem& problem, Ranges& ranges, Evaluator& evaluator, Budget& budget) {
  const Finding gave_up{Outcome::unknown, {}, Exhausted::built_in};
  std::int64_t cost = 1;
  for (const Expr condition : problem.conditions) cost += condition->weight / 8;
  std::vector<Range> box;
  for (const Expr symbol : problem.symbols) {
    if (symbol->type != Type::integer) return gave_up;
    box.push_back(ranges.of(symbol));
  }
  const std::int64_t points = budget.left() / cost;
  const bool whole = count(box, points) <= points;
  if (!whole) box = near_zero(box, points / kShareNearZero + kLeastStepsNearZero / cost);
  const Finding finding = search_box(problem, box, cost, evaluator, budget);
  return finding.outcome == Outcome::found || (whole && finding.outcome == Outcome::impossible)
             ? finding
             : gave_up;
}

}  // namespace symshape::detail
