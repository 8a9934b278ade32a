#include "solve/enumeration.hpp"

#include <vector>

#include "expr/evaluate.hpp"

namespace symshape::detail {

Finding enumerate(const Problem& problem, Ranges& ranges, Budget& budget) {
  const Finding gave_up{Outcome::unknown, {}, Exhausted::built_in};
  std::size_t cost = 1;
  for (const Expr condition : problem.conditions) cost += condition->weight / 8;
  std::vector<Range> spans;
  Model point;
  Evaluator evaluator;
  Wide steps = cost;
  for (const Expr symbol : problem.symbols) {
    if (symbol->type != Type::integer) return gave_up;
    const Range& range = spans.emplace_back(ranges.of(symbol));
    const Wide count = (range.max - range.min) / range.modulus + 1;
    if (!range.is_bounded() || count > budget.left() || (steps *= count) > budget.left()) {
      return gave_up;
    }
    point.push_back({symbol, to_integer(range.min)});
    evaluator.assign(symbol, point.back().integer);
  }
  while (budget.spend(cost)) {
    bool accepted = true;
    for (std::size_t i = 0; accepted && i < problem.conditions.size(); ++i) {
      accepted = evaluator.truth(problem.conditions[i]) == true;
      if (!accepted && evaluator.failure() == Evaluator::Failure::too_large) return gave_up;
    }
    if (accepted) return {Outcome::found, point};
    for (std::size_t i = 0;; ++i) {
      if (i == point.size()) return {Outcome::impossible};
      const bool wraps = saturate(point[i].integer) == spans[i].max;
      point[i].integer = wraps ? to_integer(spans[i].min) : point[i].integer + spans[i].modulus;
      evaluator.assign(point[i].symbol, point[i].integer);
      if (!wraps) break;
    }
  }
  return gave_up;
}

}  // namespace symshape::detail
