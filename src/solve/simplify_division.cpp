// The rules of `Simplifier` for `//` and `%`. Where a division has a value its divisor is not 0, so
// "not negative" means "positive" for a divisor.

#include <algorithm>
#include <numeric>
#include <vector>

#include "solve/simplifier.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxTermsTried = 16;
constexpr unsigned kMaxFactorings = 4;
constexpr std::size_t kMaxRemaindersTried = 32;

/// The first of `count` things at which `attempt` gives an expression.
template <class Attempt>
Expr first_result(std::size_t count, Attempt attempt) {
  for (std::size_t i = 0; i < count; ++i) {
    if (const Expr result = attempt(i)) return result;
  }
  return nullptr;
}

bool divides_each_term(Expr factor, Expr integer) {
  const Terms terms(integer);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    const std::span<const Expr> parts = factors(monomial);
    if (std::find(parts.begin(), parts.end(), factor) == parts.end()) return false;
  }
  return terms.constant().is_zero();
}

}  // namespace

// `d * (x // d)` is `x - r` where the remainder `r` is known.
Expr Simplifier::with_exact_divisions_undone(Expr node) {
  const Terms terms(node);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    for (const Expr division : factors(monomial)) {
      if (division->kind != Kind::floordiv) continue;
      const Expr x = division->operand(0);
      const Expr d = division->operand(1);
      Range rest;
      if (d->is_constant()) {
        if (!d->value.is_small() || ranges_.of(x).modulus < d->value.small()) continue;
        if (!(terms.coefficient(i) % d->value).is_zero()) continue;
        if (const auto known = ranges_.of(x).remainder(d->value.small()))
          rest = Range::point(*known);
      } else if (monomial->kind == Kind::product) {
        rest = ranges_.of(simplify(arena_.mod(x, d)));
      }
      if (!rest.is_point()) continue;
      const Expr whole = arena_.mul(d, division);
      const Expr times = arena_.exact_quotient(arena_.mul(monomial, terms.coefficient(i)), whole);
      if (!times) continue;
      const Expr change = arena_.sub(arena_.add(x, -to_integer(rest.min)), whole);
      return arena_.add(node, arena_.mul(times, change));
    }
  }
  return nullptr;
}

// A comparison may be multiplied through, so `a * (n // 4)` can meet `a * n` where 4 divides `n`.
Expr Simplifier::scaled_to_undo_division(Expr comparison) {
  const Expr p = comparison->operand(0);
  if (p->kind != Kind::sum || p->size < 2) return nullptr;
  Integer scale = 1;
  for (const Expr& monomial : p->operands()) {
    if (monomial->kind != Kind::product) continue;
    Integer needed = 1;
    for (const Expr factor : monomial->operands()) {
      if (!factor->is_constant_division() || !factor->operand(1)->value.is_small()) continue;
      const std::int64_t divisor = factor->operand(1)->value.small();
      if (ranges_.of(factor->operand(0)).remainder(divisor)) needed *= divisor;
    }
    if (needed != 1) scale = lcm(scale, needed);
  }
  if (scale == 1) return nullptr;
  const Expr scaled = simplify(arena_.mul(p, scale));
  return Terms(scaled).size() < p->size ? arena_.compare_to_zero(comparison->kind, scaled)
                                        : nullptr;
}

// With `n` a multiple of 4, `(n + 3) // 8` is `n // 8`.
Expr Simplifier::with_aligned_numerator(Expr division) {
  const Expr x = division->operand(0);
  const Integer& divisor = division->operand(1)->value;
  const Range& range = ranges_.of(x);
  if (range.modulus == 1 || !divisor.is_small()) return nullptr;
  const std::int64_t excess = range.residue % std::gcd(range.modulus, divisor.small());
  return excess == 0 ? nullptr : arena_.floordiv(arena_.add(x, -excess), divisor);
}

Expr Simplifier::symbolic_division(Expr node) {
  if (--costly_rules_ < 0 || reserve_.is_spent()) return nullptr;
  for (const auto rule : {&Simplifier::without_common_factors, &Simplifier::without_multiples,
                          &Simplifier::by_own_multiple, &Simplifier::through_inner_division,
                          &Simplifier::with_bounded_quotient, &Simplifier::with_smaller_divisor,
                          &Simplifier::by_stated_divisibility}) {
    const Expr result = (this->*rule)(node);
    if (result && result != node) return result;
  }
  return nullptr;
}

/// The value of `node`, given that its numerator is `times * d + rest`.
Expr Simplifier::with_multiple(Expr node, Expr times, Expr rest) {
  const Expr d = node->operand(1);
  return node->kind == Kind::mod ? arena_.mod(rest, d)
                                 : arena_.add(times, arena_.floordiv(rest, d));
}

Expr Simplifier::from_quotient(Expr node, Expr quotient) {
  if (node->kind == Kind::floordiv) return quotient;
  return arena_.sub(node->operand(0), arena_.mul(quotient, node->operand(1)));
}

// `(a*x) // (a*d)` is `x // d`.
Expr Simplifier::without_common_factors(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  const auto cancel = [&](Expr factor) -> Expr {
    const Expr top = arena_.exact_quotient(x, factor);
    const Expr bottom = top ? arena_.exact_quotient(d, factor) : nullptr;
    if (!bottom) return nullptr;
    return node->kind == Kind::floordiv ? arena_.floordiv(top, bottom)
                                        : arena_.mul(factor, arena_.mod(top, bottom));
  };
  const Expr first = Terms(d).monomial(0);
  const std::span<const Expr> candidates = factors(first);
  const Expr result = first_result(candidates.size(), [&](std::size_t i) {
    const Expr factor = candidates[i];
    return divides_each_term(factor, x) && divides_each_term(factor, d) ? cancel(factor) : nullptr;
  });
  if (result || x->kind != Kind::sum || x->size < 2) return result;
  return cancel(arena_.exact_quotient(x, arena_.integer(gcd(Terms(x).content(), x->value))));
}

// `(k*d + r) // d` is `k + r // d`.
Expr Simplifier::without_multiples(Expr node) {
  const Terms x(node->operand(0));
  const Expr d = node->operand(1);
  const Terms divisor(d);
  if (x.size() < divisor.size() || x.size() > kMaxTermsTried) return nullptr;
  std::size_t top = 0;
  const auto degree = [&](std::size_t i) {
    return divisor.monomial(i)->kind == Kind::product ? divisor.monomial(i)->size : 1;
  };
  for (std::size_t i = 1; i < divisor.size(); ++i) {
    if (degree(i) >= degree(top)) top = i;
  }
  const Expr leading = arena_.mul(divisor.monomial(top), divisor.coefficient(top));
  std::vector<Term> multiples;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if ((leading->symbol_mask & ~x.monomial(i)->symbol_mask) != 0) continue;
    const Expr times = arena_.exact_quotient(arena_.mul(x.monomial(i), x.coefficient(i)), leading);
    if (times) multiples.push_back({1, times});
  }
  if (multiples.empty()) return nullptr;
  const Expr k = arena_.sum(multiples);
  const Expr rest = arena_.sub(node->operand(0), arena_.mul(k, d));
  return Terms(rest).size() < x.size() ? with_multiple(node, k, rest) : nullptr;
}

// `x // a // d` is `x // (a*d)` for a positive `d`, and `x % (k*d)` is `x` less a multiple of `d`.
Expr Simplifier::through_inner_division(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  if (node->kind == Kind::floordiv && x->kind == Kind::floordiv && ranges_.of(d).min >= 0) {
    return arena_.floordiv(x->operand(0), arena_.mul(x->operand(1), d));
  }
  const Terms terms(x);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    for (const Expr inner : factors(monomial)) {
      const Expr k =
          inner->kind == Kind::mod ? arena_.exact_quotient(inner->operand(1), d) : nullptr;
      const Expr others = k ? arena_.exact_quotient(monomial, inner) : nullptr;
      if (!others) continue;
      const Expr times = arena_.mul(others, terms.coefficient(i));
      const Expr whole = arena_.add(x, arena_.mul(times, arena_.sub(inner->operand(0), inner)));
      const Expr wraps = arena_.floordiv(inner->operand(0), inner->operand(1));
      return with_multiple(node, arena_.neg(arena_.mul(times, arena_.mul(k, wraps))), whole);
    }
  }
  return nullptr;
}

/// The value where each symbol is near `scale`, and they differ. The facts need not hold there.
std::optional<Integer> Simplifier::sample(Expr integer, Wide scale) {
  std::vector<Expr> symbols;
  collect_symbols(integer, symbols);
  Wide target = scale;
  for (const Expr symbol : symbols) {
    if (symbol->type != Type::integer) return std::nullopt;
    sampler_.assign(symbol, to_integer(ranges_.of(symbol).nearest(target)));
    target += scale / 3;
  }
  return sampler_.integer(integer);
}

// `x // d` is `k` where `k*d <= x < (k + 1)*d`. Two samples propose `k`, and must agree.
Expr Simplifier::with_bounded_quotient(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  if (ranges_.of(d).min < 0) return nullptr;
  const Expr quotient = node->kind == Kind::floordiv ? node : arena_.floordiv(x, d);
  if (node->kind == Kind::mod && ranges_.of(quotient).is_point()) {
    return from_quotient(node, arena_.integer(to_integer(ranges_.of(quotient).min)));
  }
  std::optional<Integer> k = sample(quotient, 1009);
  if (facts_.may_relate(node->symbol_mask)) {
    // A sample may break the facts that relate the operands, most often as an index and its bound.
    if (k != 0 && is_nonnegative(x) && is_nonnegative(arena_.add(arena_.sub(d, x), -1))) k = 0;
  } else if (const auto other = sample(quotient, 0); other && other != k) {
    return nullptr;
  }
  if (!k) return nullptr;
  const Expr rest = arena_.sub(x, arena_.mul(d, *k));
  const bool bounded = is_nonnegative(rest) && is_nonnegative(arena_.add(arena_.sub(d, rest), -1));
  return bounded ? from_quotient(node, arena_.integer(*k)) : nullptr;
}

// `e * (x // e)` is more than half of `x` unless it is 0, so it goes into `x` once.
Expr Simplifier::by_own_multiple(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  const Expr first = Terms(d).monomial(0);
  for (const Expr factor : factors(first)) {
    if (factor->kind != Kind::floordiv || factor->operand(0) != x) continue;
    const Expr e = factor->operand(1);
    if (ranges_.of(x).min < 0 || ranges_.of(e).min < 0 || arena_.mul(e, factor) != d) continue;
    return node->kind == Kind::mod ? arena_.mod(x, e) : arena_.integer(1);
  }
  return nullptr;
}

// Where `c` divides a positive `d`, `x // d` is `(x // c) // (d // c)`, which may be simpler.
Expr Simplifier::with_smaller_divisor(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  const Range range = ranges_.of(d);
  if (node->kind != Kind::floordiv || range.min < 0) return nullptr;
  const auto through = [&](Expr part) -> Expr {
    if (part->is(1) || part == d || ranges_.of(part).min <= 0) return nullptr;
    const Expr top = simplify(arena_.floordiv(x, part));
    if (top->weight > x->weight || top == x || top->kind == Kind::floordiv) return nullptr;
    return arena_.floordiv(top, arena_.floordiv(d, part));
  };
  Integer common = std::gcd(range.modulus, range.residue);
  if (const Integer content = Terms(x).content(); content != 1) common = gcd(common, content);
  if (const Expr result = through(arena_.integer(common))) return result;
  if (d->kind != Kind::product || x->kind != Kind::sum) return nullptr;
  return first_result(d->size, [&](std::size_t i) { return through(d->operand(i)); });
}

/// `x / d`, if that is a polynomial once each `t` that is known to be `e * (t // e)` is written so.
/// It does not use the statement on `node`.
Expr Simplifier::known_quotient(Expr x, Expr node) {
  const Expr d = node->operand(1);
  std::vector<Expr> remainders;
  const Expr first = Terms(d).monomial(0);
  for (const Expr factor : factors(first)) {
    if (factor->kind == Kind::floordiv) remainders.push_back(factor);
  }
  std::vector<Expr> symbols;
  std::size_t next = 0;
  for (unsigned round = 0; round < kMaxFactorings; ++round) {
    collect_symbols(x, symbols);
    for (const Expr symbol : symbols) {
      reserve_.charge(1 + facts_.mentions(symbol).size());
      for (const Expr known : facts_.mentions(symbol)) {
        if (remainders.size() == kMaxRemaindersTried) break;
        if (known->kind == Kind::mod && known != node && !facts_.statement(known)->retired &&
            std::find(remainders.begin(), remainders.end(), known) == remainders.end()) {
          remainders.push_back(known);
        }
      }
    }
    Expr factored = nullptr;
    for (std::size_t i = next; i < remainders.size() && !factored; ++i) {
      const Expr t = remainders[i]->operand(0);
      const Expr e = remainders[i]->operand(1);
      reserve_.charge(4 + 2 * std::size_t{x->size + t->size});
      const Expr times = t->is_constant() ? nullptr : arena_.exact_quotient(x, t);
      if (!times) continue;
      const Expr rest = arena_.mod(t, e);
      consulted_ |= rest->symbol_mask;
      if (rest == node || ranges_.of(rest) != Range::point(0)) continue;
      factored = arena_.mul(times, arena_.mul(e, arena_.floordiv(t, e)));
      std::swap(remainders[i], remainders[next++]);
    }
    if (!factored) return nullptr;
    x = factored;
    if (const Expr quotient = arena_.exact_quotient(x, d)) return quotient;
  }
  return nullptr;
}

// With `a % c == 0`, `(a*b + r) // c` is `a // c * b + r // c`.
Expr Simplifier::by_stated_divisibility(Expr node) {
  const Expr x = node->operand(0);
  if (facts_.mark() == 0 || x->is_constant()) return nullptr;
  if (const Expr quotient = known_quotient(x, node)) {
    return with_multiple(node, quotient, arena_.integer(0));
  }
  if (x->kind != Kind::sum || x->size > kMaxTermsTried) return nullptr;
  return first_result(x->size, [&](std::size_t i) -> Expr {
    const Expr term = arena_.mul(x->operand(i), x->coefficient(i));
    const Expr quotient = known_quotient(term, node);
    return quotient ? with_multiple(node, quotient, arena_.sub(x, term)) : nullptr;
  });
}

}  // namespace symshape::detail
