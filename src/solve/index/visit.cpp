#include "solve/index/visit.hpp"

#include <bit>
#include <optional>
#include <vector>

namespace symshape::detail::indexing {
namespace {

/// The points of a box times the weight of what is evaluated at each.
constexpr std::int64_t kMaxVisitWork = 400'000;

struct Axis {
  Expr variable;
  Integer first;
  Integer last;
  Integer now;
};

std::vector<Axis> small_box(Algebra& algebra, Expr p, LoopSet over) {
  std::vector<Expr> symbols;
  collect_symbols(p, symbols);
  std::vector<Axis> box;
  Integer work = std::int64_t{p->weight};
  for (const Expr symbol : symbols) {
    const LoopSet loop = algebra.domain().named(symbol) & over;
    if (loop == 0) return {};
    const auto [first, last] = algebra.loop_ends(static_cast<std::size_t>(std::countr_zero(loop)));
    if (!first || !last || !first->is_constant() || !last->is_constant()) return {};
    work *= last->value - first->value + 1;
    if (work.sign() <= 0 || work > kMaxVisitWork) return {};
    box.push_back({symbol, first->value, last->value, first->value});
  }
  return box;
}

bool advance(std::vector<Axis>& box, Evaluator& evaluator) {
  for (Axis& axis : box) {
    const bool wraps = axis.now == axis.last;
    axis.now = wraps ? axis.first : axis.now + 1;
    evaluator.assign(axis.variable, axis.now);
    if (!wraps) return true;
  }
  return false;
}

}  // namespace

Interval tightened_by_visit(Algebra& algebra, Evaluator& evaluator, Expr p, LoopSet over,
                            const Interval& known) {
  std::vector<Axis> box = small_box(algebra, p, over);
  if (box.empty()) return known;
  std::optional<Integer> least;
  std::optional<Integer> most;
  // Whether the search can stop: `known` is reached at both ends, or a value cannot be computed.
  bool is_too_large = false;
  const auto look = [&] {
    const std::optional<Integer> value = evaluator.integer(p);
    if (!value) return is_too_large = evaluator.failure() == Evaluator::Failure::too_large;
    if (!least || *value < *least) least = value;
    if (!most || *value > *most) most = value;
    const auto is = [](Expr end, const Integer& number) {
      return end && end->is_constant() && end->value == number;
    };
    return is(known.min, *least) && is(known.max, *most);
  };
  // Most indices are least at the first point and greatest at the last.
  for (const Axis& axis : box) evaluator.assign(axis.variable, axis.last);
  bool is_done = look();
  for (const Axis& axis : box) evaluator.assign(axis.variable, axis.first);
  while (!is_done) is_done = look() || !advance(box, evaluator);
  if (is_too_large || !least || !most) return known;
  Arena& arena = algebra.domain().arena();
  return {arena.integer(*least), arena.integer(*most)};
}

}  // namespace symshape::detail::indexing
