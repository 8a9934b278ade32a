// The part of `Learner` that carries bounds through arithmetic on doubles.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "solve/learner.hpp"

namespace symshape::detail {
namespace {

constexpr double kNoRealBound = std::numeric_limits<double>::infinity();

/// Numbers the doubles in their order. It is its own inverse on the bits.
std::int64_t flip(std::int64_t bits) {
  return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits;
}
std::int64_t rank(double value) { return flip(std::bit_cast<std::int64_t>(value)); }
double unrank(Wide rank) { return std::bit_cast<double>(flip(static_cast<std::int64_t>(rank))); }

/// The furthest double from `start` towards `end` that `excluded` accepts. It accepts `start`.
template <class Excluded>
double last_excluded(double start, double end, Excluded excluded) {
  Wide inside = rank(start);
  Wide outside = rank(end);
  while (magnitude(outside - inside) > 1) {
    const Wide middle = (inside + outside) / 2;
    (excluded(unrank(middle)) ? inside : outside) = middle;
  }
  return unrank(inside);
}

/// The integers of `range`, without its ends where `open_below` or `open_above` say so.
Range integers_in(const RealRange& range, bool open_below, bool open_above) {
  const Range low = rounded(open_below ? Kind::floor : Kind::ceil, {range.min, kNoRealBound});
  const Range high = rounded(open_above ? Kind::ceil : Kind::floor, {-kNoRealBound, range.max});
  return meet(low + Range::point(open_below ? 1 : 0), high - Range::point(open_above ? 1 : 0));
}

/// Whether the operation is NaN whenever an operand is.
bool passes_nan_on(Kind kind) {
  return (kind >= Kind::to_real && kind <= Kind::real_div) ||
         (kind >= Kind::real_neg && kind <= Kind::real_log2) || kind == Kind::real_round;
}

}  // namespace

bool Learner::affirm_real_comparison(Expr comparison, bool value) {
  Expr low = comparison->operand(0);
  Expr high = comparison->operand(1);
  bool strict = comparison->kind == Kind::real_lt;
  if (!value) {
    const bool ordered = !ranges_.of_real(low).may_be_nan && !ranges_.of_real(high).may_be_nan;
    if (!ordered || comparison->kind == Kind::real_eq) return true;
    std::swap(low, high);
    strict = !strict;
  }
  const RealRange below = ranges_.of_real(low);
  const RealRange above = ranges_.of_real(high);
  if (comparison->kind == Kind::real_eq) {
    return narrow_real(low, {above.min, above.max, false}) &&
           narrow_real(high, {below.min, below.max, false});
  }
  const auto bound = [&](Expr node, RealRange range, bool from_below) {
    if (node->type == Type::integer) {
      return narrow(node, integers_in(range, strict && from_below, strict && !from_below));
    }
    // An integer on the other side can be finite beyond the last double, so there an infinite end
    // stays.
    double& end = from_below ? range.min : range.max;
    if (strict && ((from_below ? low : high)->type == Type::real || std::isfinite(end))) {
      end = std::nextafter(end, from_below ? kNoRealBound : -kNoRealBound);
    }
    return narrow_real(node, range);
  };
  return bound(low, {-kNoRealBound, above.max, false}, false) &&
         bound(high, {below.min, kNoRealBound, false}, true);
}

bool Learner::narrow_rounding(Expr node, const Range& range) {
  const RealRange known = ranges_.of_real(node->operand(0));
  RealRange allowed{known.min, known.max, false};
  const auto too_low = [&](double x) { return rounded(node->kind, {x, x}).max < range.min; };
  const auto too_high = [&](double x) { return rounded(node->kind, {x, x}).min > range.max; };
  if (too_low(known.min))
    allowed.min = unrank(rank(last_excluded(known.min, known.max, too_low)) + 1);
  if (too_high(known.max)) {
    allowed.max = unrank(rank(last_excluded(known.max, known.min, too_high)) - 1);
  }
  return narrow_real(node->operand(0), allowed);
}

// Where a symbol occurs both inside a rounded float and outside, no operand can be narrowed alone.
// So this cuts from each end of the symbol's range the longest piece in which `node` misses
// `range`.
bool Learner::narrow_sole_symbol(Expr node, const Range& range) {
  constexpr Wide kFarthest = Wide(1) << 63;
  const Expr symbol = node->sole_symbol;
  for (const bool from_below : {true, false}) {
    const auto oriented = [&](const Range& values) { return from_below ? values : -values; };
    const Range known = oriented(ranges_.of(symbol));
    const auto misses_up_to = [&](Wide end) {
      if (end > kFarthest || (steps_ -= 4) < 0) return false;
      const std::size_t mark = facts_.mark();
      facts_.state(symbol, oriented(meet(known, Range::at_most(end))));
      const bool misses = meet(ranges_.derived(node), range).is_empty();
      facts_.roll_back(mark);
      return misses;
    };
    Wide last = std::max(known.min, -kFarthest);
    if (last > known.max || !misses_up_to(last)) continue;
    Wide step = known.has_min() ? 1 : kFarthest / 2;
    for (; misses_up_to(last + step); step *= 2) last += step;
    for (step /= 2; step > 0; step /= 2) {
      if (misses_up_to(last + step)) last += step;
    }
    if (!narrow(symbol, oriented(Range::at_least(last + 1)))) return false;
  }
  return true;
}

bool Learner::narrow_real(Expr node, const RealRange& range) {
  if (node->type == Type::integer) {
    const Range integers = integers_in(range, false, false);
    return !integers.is_empty() && narrow(node, integers);
  }
  const RealRange before = ranges_.of_real(node);
  const RealRange after = meet(before, range);
  if (after.is_empty()) return false;
  if (after == before || node->symbol_mask == 0) return true;
  if (!narrow_real_operands(node, after)) return false;
  const RealRange now = ranges_.of_real(node);
  if (meet(now, range) != now) {
    facts_.state(node, after);
    wake(node, false);
  }
  return true;
}

// Cuts from each end of an operand's range the longest piece whose results all miss `range`.
bool Learner::narrow_real_operands(Expr node, const RealRange& range) {
  if (!passes_nan_on(node->kind) || node->depth > kMaxDepth / 8 || --steps_ < 0) return true;
  if (node->kind == Kind::to_real) {
    // Past 2**53 an integer can round across a bound.
    const auto exact = [](double end) { return std::fabs(end) < 0x1p53; };
    return narrow_real(node->operand(0), {exact(range.min) ? range.min : -kNoRealBound,
                                          exact(range.max) ? range.max : kNoRealBound, false});
  }
  for (std::size_t i = 0; i < node->size; ++i) {
    const Expr operand = node->operand(i);
    if (operand->is_constant()) continue;
    const RealRange known = ranges_.of_real(operand);
    const RealRange other = ranges_.of_real(node->operand(node->size - 1 - i));
    const auto misses = [&](double min, double max) {
      const RealRange piece{min, max, false};
      const RealRange result =
          i == 0 ? apply(node->kind, piece, other) : apply(node->kind, other, piece);
      return result.max < range.min || result.min > range.max;
    };
    const auto low = [&](double x) { return misses(known.min, x); };
    const auto high = [&](double x) { return misses(x, known.max); };
    if (misses(known.min, known.max)) return false;
    const bool cut_below = low(known.min);
    const bool cut_above = high(known.max);
    RealRange left{cut_below ? last_excluded(known.min, known.max, low) : known.min,
                   cut_above ? last_excluded(known.max, known.min, high) : known.max, false};
    if (operand->type == Type::integer) {
      const Range integers = integers_in(left, cut_below, cut_above);
      if (integers.is_empty() || !narrow(operand, integers)) return false;
      continue;
    }
    if (cut_below) left.min = unrank(rank(left.min) + 1);
    if (cut_above) left.max = unrank(rank(left.max) - 1);
    if (!narrow_real(operand, left)) return false;
  }
  return true;
}

}  // namespace symshape::detail
