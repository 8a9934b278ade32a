// The normal form of `x // d`. Where it has a value `d` is not 0, nor is a factor of `d`, so for
// those "not negative" means "positive".
#include <algorithm>

#include "expr/sum_builder.hpp"
#include "solve/index/algebra.hpp"
#include "solve/index/polynomials.hpp"

namespace symshape::detail::indexing {
namespace {

constexpr std::size_t kMaxFactorsTried = 12;
/// A longer dividend stays as it is.
constexpr std::size_t kMaxDividendTerms = 128;

std::uint64_t key_of(Expr x, Expr d) { return std::uint64_t{x->id} << 32 | d->id; }

}  // namespace

Expr Algebra::quotient(Expr x, Expr d) {
  if (d->is(0) || d->is(1) || (x->is_constant() && d->is_constant())) return arena_.floordiv(x, d);
  const std::uint64_t key = key_of(x, d);
  if (const auto found = quotients_.find(key); found != quotients_.end()) return found->second;
  const Step step(*this);
  const int sign = step.is_allowed() && Terms(x).size() <= kMaxDividendTerms ? sign_of(d) : 0;
  if (sign == 0) return arena_.floordiv(x, d);
  if (sign < 0) return quotient(arena_.neg(x), arena_.neg(d));

  // `(k*d + r) // d` is `k + r // d`. Taking `i*(n + 1)` out of `i*n` would not help.
  SumBuilder multiples(arena_);
  for (const auto& [factor, value] : by_variable(x)) {
    const auto [multiple, rest] = divide_terms(arena_, factor, d);
    if (count_terms(rest) < count_terms(factor)) multiples.add(1, arena_.mul(multiple, value));
  }
  const Expr whole = multiples.finish();
  const Expr rest = arena_.sub(x, arena_.mul(whole, d));
  return quotients_[key] = rest->is(0) ? whole : arena_.add(whole, reduced_quotient(rest, d));
}

Expr Algebra::reduced_quotient(Expr x, Expr d) {
  const std::vector<Digit> digits = digits_of(x);
  if (const Expr plain = without_division(x, digits, d)) return plain;
  // `x // (f*e)` is `x // f // e`.
  for (const Expr factor : factors_to_try(digits, d)) {
    if (const Expr plain = without_division(x, digits, factor)) {
      return quotient(plain, arena_.exact_quotient(d, factor));
    }
  }
  if (const Expr fused = fused_quotient(x, d)) return fused;
  if (const Expr stepped = quotient_with_one_step(x, d)) return stepped;
  // Of `x` and `-1 - x`, whose quotients are as opposite, always the same one is kept.
  const Expr varying = domain_.terms_naming(x, kAllLoops);
  if (!d->is_constant() && !varying->is(0) && Terms(varying).coefficient(0).sign() < 0) {
    const Expr minus_one = arena_.integer(-1);
    return arena_.sub(minus_one, arena_.floordiv(arena_.sub(minus_one, x), d));
  }
  return arena_.floordiv(x, d);
}

// Each factor names no loop, and each value is a monomial whose factors all do, or else 1.
std::vector<Algebra::Digit> Algebra::by_variable(Expr x) {
  const Terms terms(x);
  std::vector<Digit> groups;
  if (!terms.constant().is_zero()) {
    groups.push_back({arena_.integer(terms.constant()), arena_.integer(1)});
  }
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    ExprList sizes;
    ExprList variables;
    for (const Expr factor : factors(monomial)) {
      (domain_.named(factor) == 0 ? sizes : variables).push_back(factor);
    }
    const Expr factor = arena_.mul(arena_.product(as_span(sizes)), terms.coefficient(i));
    const Expr value = arena_.product(as_span(variables));
    const auto same = std::ranges::find(groups, value, &Digit::value);
    if (same == groups.end()) {
      groups.push_back({factor, value});
    } else {
      same->factor = arena_.add(same->factor, factor);
    }
  }
  return groups;
}

// `5*i - 34*(i // 7)` as `5 * (i % 7)` and `i // 7`, which shows what is a multiple of 5.
std::vector<Algebra::Digit> Algebra::digits_of(Expr x) {
  std::vector<Digit> digits;
  while (const std::optional<Remainder> digit = lowest_digit(x, kAllLoops)) {
    const Expr taken = arena_.mul(digit->division.divisor, digit->quotient);
    digits.push_back({digit->factor, arena_.sub(digit->division.dividend, taken)});
    x = digit->rest;
  }
  const std::vector<Digit> others = by_variable(x);
  digits.insert(digits.end(), others.begin(), others.end());
  return digits;
}

// Positive proper factors of `d`: what it shares with one digit's factor, or with several.
std::vector<Expr> Algebra::factors_to_try(const std::vector<Digit>& digits, Expr d) {
  std::vector<Expr> found;
  const auto offer = [&](Expr factor) {
    if (factor->is(1) || factor == d || found.size() == kMaxFactorsTried ||
        std::ranges::find(found, factor) != found.end()) {
      return;
    }
    if (arena_.exact_quotient(d, factor) && is_nonnegative(factor)) found.push_back(factor);
  };
  for (const Digit& digit : digits) {
    const Terms terms(digit.factor);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      offer(common_term(arena_, arena_.mul(terms.monomial(i), terms.coefficient(i)), d));
    }
    if (!terms.constant().is_zero())
      offer(common_term(arena_, arena_.integer(terms.constant()), d));
    if (count_terms(digit.factor) < 2 || count_terms(d) < 2) continue;
    const Expr content = common_term(arena_, digit.factor, digit.factor);
    const Expr sum = arena_.exact_quotient(digit.factor, content);
    if (const Expr others = sum ? arena_.exact_quotient(d, sum) : nullptr) {
      const Expr shared = arena_.mul(sum, common_term(arena_, content, others));
      offer(sign_of(shared) < 0 ? arena_.neg(shared) : shared);
    }
  }
  for (std::size_t i = 1; i < found.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) offer(common_term(arena_, found[i], found[j]));
  }
  return found;
}

// `x // d` if `x` is a multiple of `d` and a rest whose quotient is settled; else null.
Expr Algebra::without_division(Expr x, const std::vector<Digit>& digits, Expr d) {
  ExprList tried;
  const auto with_multiple = [&](Expr multiple) -> Expr {
    if (std::ranges::find(tried, multiple) != tried.end()) return nullptr;
    tried.push_back(multiple);
    const Expr more = settled_quotient(arena_.sub(x, arena_.mul(multiple, d)), d);
    return more ? arena_.add(multiple, more) : nullptr;
  };
  if (const Expr result = with_multiple(divide_terms(arena_, x, d).multiple)) return result;
  // Canonical form may have taken multiples of `d` out of `x` already, or mirrored it.
  for (const Inexact inexact :
       {Inexact::stays, Inexact::rounds_down, Inexact::rounds_up, Inexact::rounds_to_nearest}) {
    SumBuilder multiple(arena_);
    for (const auto& [factor, value] : digits) {
      multiple.add(1, arena_.mul(divide_terms(arena_, factor, d, inexact).multiple, value));
    }
    if (const Expr result = with_multiple(multiple.finish())) return result;
  }
  return nullptr;
}

// `x // d` if that is one polynomial in the sizes throughout the loops; else null.
Expr Algebra::settled_quotient(Expr x, Expr d) {
  if (x->is(0)) return x;
  Expr low = x;
  Expr high = x;
  // A divisor that varies must be compared with `x` at each point.
  if (domain_.named(d) == 0) {
    low = lowest(x, kAllLoops);
    high = low ? highest(x, kAllLoops) : nullptr;
    if (!high) return nullptr;
  }
  const Expr room = arena_.add(d, -1);
  if (low != high && !is_nonnegative(arena_.sub(room, arena_.sub(high, low)))) return nullptr;
  const Expr guess = divide_terms(arena_, low, d, Inexact::rounds_down).multiple;
  for (const Expr candidate : {guess, arena_.add(guess, -1)}) {
    const Expr start = arena_.mul(candidate, d);
    if (!is_nonnegative(arena_.sub(low, start))) continue;
    return is_nonnegative(arena_.sub(room, arena_.sub(high, start))) ? candidate : nullptr;
  }
  return nullptr;
}

// `(y // a + z) // d` is `(y + a*z) // (a*d)`, and `-(y // a)` is `(a - 1 - y) // a`.
Expr Algebra::fused_quotient(Expr x, Expr d) {
  const Terms terms(x);
  Expr inner = nullptr;
  Integer sign;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr atom = terms.monomial(i);
    const LoopSet loops = domain_.named(atom);
    if (atom->kind != Kind::floordiv || loops == 0) continue;
    Integer unit = terms.coefficient(i);
    // Multiples of `d` in the coefficient can go outside, unless they belong to a remainder.
    if (abs(unit) != 1 && d->is_constant() && Terms(domain_.terms_naming(x, loops)).size() == 1) {
      unit = unit % d->value == 1 ? Integer(1) : unit % d->value - d->value;
    }
    if (abs(unit) != 1) continue;
    if (inner) return nullptr;
    inner = atom;
    sign = unit;
  }
  if (!inner) return nullptr;
  const auto [y, a, is_positive] = division_of(inner);
  if (!is_positive) return nullptr;
  const Expr term = arena_.mul(inner, terms.coefficient_of(inner));
  const Expr outside = arena_.floordiv(arena_.sub(term, arena_.mul(inner, sign)), d);
  const Expr top = sign == 1 ? y : arena_.sub(arena_.add(a, -1), y);
  const Expr z = arena_.sub(x, term);
  return arena_.add(outside, quotient(arena_.add(top, arena_.mul(a, z)), arena_.mul(a, d)));
}

// For `i < 6`, `(i + 3) // 6` rises once, at 3, and so is `i // 3`. That helps only if it needs no
// division, or one that the index has anyway.
Expr Algebra::quotient_with_one_step(Expr x, Expr d) {
  const Expr low = d->is_constant() ? lowest(x, kAllLoops) : nullptr;
  const Expr high = low && low->is_constant() ? highest(x, kAllLoops) : nullptr;
  if (!high || !high->is_constant()) return nullptr;
  const Integer run = d->value - low->value % d->value;
  if (run == d->value || high->value - low->value >= 2 * run) return nullptr;
  const Expr from_zero = arena_.sub(x, low);
  if (run != 1 && !quotients_.contains(key_of(from_zero, arena_.integer(run)))) return nullptr;
  return arena_.add(quotient(from_zero, arena_.integer(run)), floordiv(low->value, d->value));
}

}  // namespace symshape::detail::indexing
