// The rules of `Simplifier` for `//` and `%`. Where a division has a value its divisor is not 0, so
// "not negative" means "positive" for a divisor.

#include <algorithm>
#include <numeric>
#include <vector>

#include "solve/simplifier.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxTermsTried = 16;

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
        if (const auto known = ranges_.of(x).remainder(d->value.small())) rest = Range::point(*known);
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
  return Terms(scaled).size() < p->size ? arena_.compare_to_zero(comparison->kind, scaled) : nullptr;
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
  if (node->operand(1)->is_constant()) return nullptr;
  for (const auto rule : {&Simplifier::without_common_factors, &Simplifier::without_multiples,
                          &Simplifier::through_inner_division, &Simplifier::with_bounded_quotient,
                          &Simplifier::with_smaller_divisor, &Simplifier::by_stated_divisibility}) {
    const Expr result = (this->*rule)(node);
    if (result && result != node) return result;
  }
  return nullptr;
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
  if (Terms(rest).size() >= x.size()) return nullptr;
  return node->kind == Kind::mod ? arena_.mod(rest, d) : arena_.add(k, arena_.floordiv(rest, d));
}

// `x // a // d` is `x // (a*d)` for a positive `d`, and `x % (k*d) % d` is `x % d`.
Expr Simplifier::through_inner_division(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  if (node->kind == Kind::floordiv) {
    if (x->kind != Kind::floordiv || ranges_.of(d).min < 0) return nullptr;
    return arena_.floordiv(x->operand(0), arena_.mul(x->operand(1), d));
  }
  const Terms terms(x);
  return first_result(terms.size(), [&](std::size_t i) -> Expr {
    const Expr inner = terms.monomial(i);
    if (inner->kind != Kind::mod || !arena_.exact_quotient(inner->operand(1), d)) return nullptr;
    const Expr change = arena_.mul(arena_.sub(inner->operand(0), inner), terms.coefficient(i));
    return arena_.mod(arena_.add(x, change), d);
  });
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

// Where 4 divides a positive `d`, `x // d` is `(x // 4) // (d // 4)`.
Expr Simplifier::with_smaller_divisor(Expr node) {
  const Expr x = node->operand(0);
  const Expr d = node->operand(1);
  const Range range = ranges_.of(d);
  const Integer content = Terms(x).content();
  Integer common = std::gcd(range.modulus, range.residue);
  if (node->kind != Kind::floordiv || range.min < 0 || common == 1) return nullptr;
  if (content != 1) common = gcd(common, content);
  const Expr top = simplify(arena_.floordiv(x, common));
  return top->weight <= x->weight && top != x ? arena_.floordiv(top, arena_.floordiv(d, common))
                                              : nullptr;
}

// `d` divides `x` if a fact says that `e` divides a factor of `x`, and `d` divides `e`.
Expr Simplifier::by_stated_divisibility(Expr mod) {
  if (mod->kind != Kind::mod) return nullptr;
  const Expr x = mod->operand(0);
  std::vector<Expr> symbols;
  collect_symbols(x, symbols);
  for (const Expr symbol : symbols) {
    for (const Expr known : facts_.mentions(symbol)) {
      const Statement& statement = *facts_.statement(known);
      if (known->kind != Kind::mod || known == mod || statement.retired) continue;
      const Expr times = arena_.exact_quotient(x, known->operand(0));
      if (!times || ranges_.of(known) != Range::point(0)) continue;
      consulted_ |= known->symbol_mask;
      const Expr part = arena_.mul(times, known->operand(1));
      if (simplify(arena_.mod(part, mod->operand(1)))->is(0)) return arena_.integer(0);
    }
  }
  return nullptr;
}

}  // namespace symshape::detail
