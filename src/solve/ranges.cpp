#include "solve/ranges.hpp"

#include <algorithm>
#include <limits>

#include "solve/shifted_polynomial.hpp"

namespace symshape::detail {
namespace {

constexpr Range kFalse{0, 0};
constexpr Range kTrue{1, 1};
constexpr Range kOpen{0, 1};
constexpr unsigned kMaxNestedRemainders = 8;
constexpr unsigned kMaxNestedExtrema = 3;

Range verdict(bool surely, bool never) { return surely ? kTrue : (never ? kFalse : kOpen); }

/// Only a node that never has a value, or contradictory facts, can make two sound ranges disjoint.
Range refined(const Range& range, const Range& by) {
  const Range both = meet(range, by);
  return both.is_empty() ? range : both;
}

Range scaled(const Range& range, const Integer& factor) {
  if (factor == 1) return range;
  return factor == -1 ? -range : range * Range::of(factor);
}

/// Counts a level of nesting, also through an error.
class Nested {
 public:
  explicit Nested(unsigned& depth) : depth_(++depth) {}
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { --depth_; }

 private:
  unsigned& depth_;
};

/// The least `2**k - 1` that is at least `value`.
Wide all_ones(Wide value) {
  Wide ones = 0;
  while (ones < value && ones < kInfinity) ones = 2 * ones + 1;
  return ones;
}

}  // namespace

ScaledSum scaled_core(Arena& arena, Expr sum) {
  Integer scale = Terms(sum).content();
  if (sum->coefficient(0).sign() < 0) scale = -scale;
  if (scale == 1) return {1, sum->value.is_zero() ? sum : arena.add(sum, -sum->value)};
  std::vector<Term> terms;
  terms.reserve(sum->size);
  for (std::size_t i = 0; i < sum->size; ++i) {
    terms.push_back({floordiv(sum->coefficient(i), scale), sum->operand(i)});
  }
  return {scale, arena.sum(terms)};
}

void Ranges::refresh(Expr node, Memo& memo) {
  const Statement* statement = facts_.statement(node);
  if (!statement) {
    memo.range = derived(node);
  } else if (node->type == Type::boolean) {
    memo.range = statement->node == node ? kTrue : kFalse;
  } else {
    memo.range = refined(statement->range, derived(node));
  }
}

Range Ranges::derived(Expr node) {
  reserve_.charge(4 + 4 * std::size_t{node->size});
  switch (node->kind) {
    case Kind::constant:
      return Range::of(node->value);
    case Kind::symbol: {
      const Declaration& declared = facts_.declaration(node);
      return Range::between(declared.min ? saturate(*declared.min) : -kInfinity,
                            declared.max ? saturate(*declared.max) : kInfinity);
    }
    case Kind::select: {
      const Truth taken = truth(node->operand(0));
      if (taken != Truth::unknown) return of(node->operand(taken == Truth::yes ? 1 : 2));
      return join(of(node->operand(1)), of(node->operand(2)));
    }
    case Kind::sum:
      return of_sum(node);
    case Kind::product:
      return of_product(node);
    case Kind::floordiv:
      return quotient(of(node->operand(0)), of(node->operand(1)));
    case Kind::mod:
      return remainder(of(node->operand(0)), of(node->operand(1)));
    case Kind::min:
    case Kind::max: {
      Range result = of(node->operand(0));
      for (const Expr operand : node->operands().subspan(1)) {
        result = (node->kind == Kind::min ? minimum : maximum)(result, of(operand));
      }
      const bool is_abs = node->kind == Kind::max && node->size == 2 && result.min < 0 &&
                          node->operand(0)->symbol_mask == node->operand(1)->symbol_mask &&
                          arena_.add(node->operand(0), node->operand(1))->is(0);
      return is_abs ? refined(result, Range::at_least(0)) : result;
    }
    case Kind::pow:
      return power(of(node->operand(0)), of(node->operand(1)));
    case Kind::shift_right:
      return quotient(of(node->operand(0)), power(Range::point(2), of(node->operand(1))));
    case Kind::bit_and:
    case Kind::bit_or:
    case Kind::bit_xor:
      return of_bitwise(node);
    case Kind::floor:
    case Kind::ceil:
    case Kind::trunc:
    case Kind::round:
      return rounded(node->kind, of_real(node->operand(0)));
    case Kind::ge:
    case Kind::eq:
    case Kind::ne:
      return of_comparison(node);
    case Kind::real_lt:
    case Kind::real_le:
    case Kind::real_eq:
      return of_real_comparison(node);
    case Kind::logical_not:
      return kTrue - of(node->operand(0));
    case Kind::logical_and:
    case Kind::logical_or:
      return of_connective(node);
    default:
      return {};
  }
}

Range Ranges::of_sum(Expr sum) {
  Range result = Range::of(sum->value);
  std::uint64_t seen = 0;
  bool entangled = false;
  bool has_product = false;
  for (std::size_t i = 0; i < sum->size; ++i) {
    const Expr monomial = sum->operand(i);
    result = result + scaled(of(monomial), sum->coefficient(i));
    entangled |= (seen & monomial->symbol_mask) != 0;
    seen |= monomial->symbol_mask;
    has_product |= monomial->kind == Kind::product;
  }
  if (entangled) {
    result = refined(result, through_remainder(sum));
    if (sum->has_real) result = refined(result, through_extremum(sum));
    if (has_product) result = refined(result, shifted_range(sum, *this));
  }
  if (sum->size > 1 && facts_.may_relate(sum->symbol_mask)) {
    const ScaledSum parts = scaled_core(arena_, sum);
    const Statement* statement = parts.core == sum ? nullptr : facts_.statement(parts.core);
    if (statement) {
      result = refined(result, scaled(statement->range, parts.scale) + Range::of(sum->value));
    }
  }
  return result;
}

// `x % c` is held as `x - c*(x // c)`, whose terms are far looser apart than together.
Range Ranges::through_remainder(Expr sum) {
  if (remainders_ >= kMaxNestedRemainders) return {};
  for (std::size_t i = sum->size; i-- > 0;) {
    const Expr division = sum->operand(i);
    if (!division->is_constant_division()) continue;
    const Integer& divisor = division->operand(1)->value;
    if (!(sum->coefficient(i) % divisor).is_zero()) continue;
    const Expr numerator = division->operand(0);
    if (Terms(sum).coefficient_of(Terms(numerator).monomial(0)).is_zero()) continue;
    const Integer times = floordiv(sum->coefficient(i), divisor);
    const Term terms[] = {{1, sum}, {-sum->coefficient(i), division}, {times, numerator}};
    const Expr rest = arena_.sum(terms);
    const Range left = scaled(remainder(of(numerator), Range::of(divisor)), times);
    const Nested nested(remainders_);
    return of(rest) - left;
  }
  return {};
}

// Padding makes `n + max(0, m - n)`, which is `max(n, m)`. Where `m` is a rounded float, nothing
// but ranges relates it to `n`.
Range Ranges::through_extremum(Expr sum) {
  if (remainders_ >= kMaxNestedExtrema) return {};
  for (std::size_t i = sum->size; i-- > 0;) {
    const Expr extremum = sum->operand(i);
    if ((extremum->kind != Kind::min && extremum->kind != Kind::max) || extremum->size != 2)
      continue;
    const Integer& times = sum->coefficient(i);
    const auto taking = [&](Expr operand) {
      const Term terms[] = {{1, sum}, {-times, extremum}, {times, operand}};
      return of(arena_.sum(terms));
    };
    const Nested nested(remainders_);
    const Range first = taking(extremum->operand(0));
    const Range second = taking(extremum->operand(1));
    const bool takes_larger = (extremum->kind == Kind::max) == (times.sign() > 0);
    return takes_larger ? maximum(first, second) : minimum(first, second);
  }
  return {};
}

Range Ranges::of_product(Expr product) {
  Range result = kTrue;
  for (std::size_t i = 0; i < product->size;) {
    const Expr factor = product->operand(i);
    unsigned degree = 0;
    for (; i < product->size && product->operand(i) == factor; ++i) ++degree;
    const Range part = power(of(factor), degree);
    result = i == degree ? part : result * part;
  }
  return result;
}

Range Ranges::of_bitwise(Expr node) {
  const Range a = of(node->operand(0));
  const Range b = of(node->operand(1));
  if (node->kind == Kind::bit_and && (a.min >= 0 || b.min >= 0)) {
    return {0, std::min(a.min >= 0 ? a.max : kInfinity, b.min >= 0 ? b.max : kInfinity)};
  }
  const Wide ones = all_ones(std::max({a.max, b.max, -a.min, -b.min}));
  if (a.min < 0 || b.min < 0) return Range::between(-ones - 1, ones);
  return Range::between(node->kind == Kind::bit_or ? std::max(a.min, b.min) : 0, ones);
}

Range Ranges::of_comparison(Expr node) {
  const Expr p = node->operand(0);
  Range range = of(p);
  if (!p->value.is_small() && p->kind == Kind::sum && p->size == 1 &&
      p->operand(0)->kind == Kind::symbol) {
    // A declared bound can be too large for a range, and is then compared exactly.
    const Declaration& declared = facts_.declaration(p->operand(0));
    const bool rising = p->coefficient(0).sign() > 0;
    const auto at = [&](const Integer& end) {
      return saturate(end * p->coefficient(0) + p->value);
    };
    const std::optional<Integer>& low = rising ? declared.min : declared.max;
    const std::optional<Integer>& high = rising ? declared.max : declared.min;
    range =
        refined(range, Range::between(low ? at(*low) : -kInfinity, high ? at(*high) : kInfinity));
  }
  if (node->kind == Kind::ge) return verdict(range.min >= 0, range.max < 0);
  const bool zero = range.min == 0 && range.max == 0;
  const bool nonzero = !range.contains(Wide(0));
  return node->kind == Kind::eq ? verdict(zero, nonzero) : verdict(nonzero, zero);
}

Range Ranges::of_real_comparison(Expr node) {
  const RealRange a = of_real(node->operand(0));
  const RealRange b = of_real(node->operand(1));
  const bool numbers = !a.may_be_nan && !b.may_be_nan;
  const bool same = node->operand(0) == node->operand(1);
  if (node->kind == Kind::real_lt) return verdict(numbers && a.max < b.min, same || a.min >= b.max);
  const bool at_most = numbers && (same || a.max <= b.min);
  if (node->kind == Kind::real_le) return verdict(at_most, a.min > b.max);
  return verdict(at_most && (same || b.max <= a.min), a.min > b.max || b.min > a.max);
}

Range Ranges::of_connective(Expr node) {
  const Truth decisive = node->kind == Kind::logical_or ? Truth::yes : Truth::no;
  bool open = false;
  for (const Expr operand : node->operands()) {
    const Truth value = truth(operand);
    if (value == decisive) return of(operand);
    open |= value == Truth::unknown;
  }
  return open ? kOpen : of(node->operand(0));
}

RealRange Ranges::of_real(Expr node) {
  if (node->type == Type::integer) return RealRange::around(of(node));
  RealMemo& memo = real_memos_[node];
  if (!facts_.unchanged_since(memo.time, node->symbol_mask)) {
    memo.range = derived_real(node);
    if (const Statement* statement = facts_.statement(node)) {
      const RealRange both = meet(memo.range, statement->real);
      if (both.min <= both.max) memo.range = both;
    }
  }
  memo.time = facts_.now();
  return memo.range;
}

RealRange Ranges::derived_real(Expr node) {
  switch (node->kind) {
    case Kind::constant:
      return RealRange::of(node->real);
    case Kind::symbol: {
      const Declaration& declared = facts_.declaration(node);
      const RealRange any;
      return {declared.real_min.value_or(any.min), declared.real_max.value_or(any.max),
              !declared.real_min && !declared.real_max};
    }
    case Kind::select:
      return join(of_real(node->operand(1)), of_real(node->operand(2)));
    case Kind::to_real: {
      // Python refuses an integer that has no finite double.
      constexpr double kLargest = std::numeric_limits<double>::max();
      return meet(of_real(node->operand(0)), {-kLargest, kLargest, false});
    }
    case Kind::real_mul:
      if (node->operand(0) == node->operand(1)) {
        const RealRange size = apply(Kind::real_abs, of_real(node->operand(0)), {});
        return apply(Kind::real_mul, size, size);
      }
      [[fallthrough]];
    default:
      return apply(node->kind, of_real(node->operand(0)), of_real(node->operand(node->size - 1)));
  }
}

}  // namespace symshape::detail
