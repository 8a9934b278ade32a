#include "solve/lemmas.hpp"

#include <algorithm>

#include "expr/substitute.hpp"
#include "solve/rounding_lemmas.hpp"

namespace symshape::detail {
namespace {

/// A bound past this makes coefficients that linear reasoning cannot carry far.
constexpr Wide kMaxUsefulBound = Wide(1) << 20;
constexpr std::size_t kMaxFullySplitDegree = 3;
constexpr std::int64_t kMaxResidues = 8;

Expr nonnegative(Arena& arena, Expr p) { return arena.compare_to_zero(Kind::ge, p); }

Expr all_of(Arena& arena, std::initializer_list<Expr> parts) {
  return arena.connective(Kind::logical_and, {parts.begin(), parts.size()});
}

/// `node - min` and `max - node`, for the bounds that it has.
std::vector<Expr> margins(LemmaContext& context, Expr node) {
  const Range range = context.ranges.of(node);
  std::vector<Expr> result;
  if (magnitude(range.min) < kMaxUsefulBound) {
    result.push_back(context.arena.add(node, -to_integer(range.min)));
  }
  if (magnitude(range.max) < kMaxUsefulBound) {
    result.push_back(context.arena.add(context.arena.neg(node), to_integer(range.max)));
  }
  return result;
}

Expr without(Arena& arena, Expr product, Expr factor) {
  std::vector<Expr> rest(product->operands().begin(), product->operands().end());
  rest.erase(std::find(rest.begin(), rest.end(), factor));
  return arena.product(rest);
}

// The margins of two factors from their bounds have a product that is not negative.
void monotone_product(LemmaContext& context, Expr product) {
  Arena& arena = context.arena;
  bool any = false;
  for (std::size_t i = product->size; i-- > (product->size == 2 ? 1 : 0);) {
    const Expr factor = product->operand(i);
    const Expr rest = without(arena, product, factor);
    const bool last_chance = i == 0 && !any;
    if (product->size > kMaxFullySplitDegree && !context.has(rest) && !last_chance) continue;
    any = true;
    for (const Expr mine : margins(context, factor)) {
      for (const Expr theirs : margins(context, rest)) {
        context.stated.push_back({nonnegative(arena, arena.mul(mine, theirs))});
      }
    }
  }
}

// A product is 0 only if a factor is, and otherwise has the sign that they give it.
void product_sign(LemmaContext& context, Expr product) {
  Arena& arena = context.arena;
  for (const Expr factor : product->operands()) {
    if (!context.ranges.of(factor).contains(Wide(0))) continue;
    const Expr rest = without(arena, product, factor);
    const Expr zero = arena.integer(0);
    const auto away = [&](Expr x, Expr y) {
      // With `x, y >= 1`, `(x - 1) * (y - 1) >= 0`.
      return all_of(arena, {arena.gt(x, zero), arena.gt(y, zero),
                            nonnegative(arena, arena.mul(arena.add(x, -1), arena.add(y, -1)))});
    };
    const Expr vanishes = arena.eq(product, zero);
    context.stated.push_back({arena.logical_and(arena.eq(factor, zero), vanishes),
                              arena.logical_and(arena.eq(rest, zero), vanishes), away(factor, rest),
                              away(arena.neg(factor), rest), away(factor, arena.neg(rest)),
                              away(arena.neg(factor), arena.neg(rest))});
    return;
  }
}

// `x == d*q + r`, with `r` between 0 and `d`.
void division_identity(LemmaContext& context, Expr division) {
  Arena& arena = context.arena;
  const Expr x = division->operand(0);
  const Expr d = division->operand(1);
  if (d->is_constant()) return;
  const Expr r = arena.mod(x, d);
  const Expr zero = arena.integer(0);
  Expr q = arena.floordiv(x, d);
  // Simplifying is only sure to keep a value where there is one.
  if (q != division && context.simplifier.simplify(definedness(arena, q))->is_true()) {
    q = context.simplifier.simplify(q);
  }
  const Expr identity = arena.eq(x, arena.add(arena.mul(d, q), r));
  const Range divisor = context.ranges.of(d);
  Cases cases;
  if (divisor.max > 0) {
    cases.push_back(
        all_of(arena, {arena.gt(d, zero), identity, arena.ge(r, zero), arena.lt(r, d)}));
  }
  if (divisor.min < 0) {
    cases.push_back(
        all_of(arena, {arena.lt(d, zero), identity, arena.le(r, zero), arena.gt(r, d)}));
  }
  if (divisor.contains(Wide(0))) cases.push_back(arena.eq(d, zero));
  context.stated.push_back(cases);
}

// A divisor that is a sum is multiplied out, which hides that the quotient scales all of it.
void quotient_scales_divisor(LemmaContext& context, Expr division) {
  Arena& arena = context.arena;
  const Expr d = division->operand(1);
  if (d->kind != Kind::sum) return;
  for (const Expr mine : margins(context, division)) {
    for (const Expr theirs : margins(context, d)) {
      context.stated.push_back({nonnegative(arena, arena.mul(mine, theirs))});
    }
  }
}

// A polynomial's remainder depends only on that of its variable: `n*n % 4` is 0 or 1.
void split_by_residue(LemmaContext& context, Expr division) {
  Arena& arena = context.arena;
  const Expr x = division->operand(0);
  const Integer& divisor = division->operand(1)->value;
  if (!division->is_constant_division() || divisor > kMaxResidues) return;
  const Terms terms(x);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    const std::span<const Expr> parts = factors(monomial);
    const auto repeated = std::adjacent_find(parts.begin(), parts.end());
    if (repeated == parts.end()) continue;
    Cases cases;
    for (std::int64_t residue = 0; residue < divisor; ++residue) {
      const Expr constant = arena.integer(residue);
      const Expr reduced = substitute(arena, x, [&](Expr node) -> Expr {
        if (node == *repeated) return constant;
        return node->kind == Kind::sum || node->kind == Kind::product ? nullptr : node;
      });
      cases.push_back(
          arena.logical_and(arena.eq(arena.mod(*repeated, divisor), constant),
                            arena.eq(arena.mod(x, divisor), arena.mod(reduced, divisor))));
    }
    context.stated.push_back(cases);
    return;
  }
}

void shift_is_division(LemmaContext& context, Expr shift) {
  Arena& arena = context.arena;
  const Expr count = shift->operand(1);
  if (count->is_constant()) return;
  const Expr quotient = arena.floordiv(shift->operand(0), arena.pow(arena.integer(2), count));
  context.stated.push_back({arena.eq(shift, quotient), arena.lt(count, arena.integer(0))});
}

void power_grows(LemmaContext& context, Expr power) {
  const Expr base = power->operand(0);
  const Expr exponent = power->operand(1);
  const Range exponents = context.ranges.of(exponent);
  if (context.ranges.of(base).min < 2 || exponents.min < 0) return;
  context.stated.push_back({context.arena.gt(power, exponent)});
  const Integer& shift = exponent->value;
  if (exponent->kind == Kind::sum && shift > 0 && shift <= kMaxResidues &&
      exponents.min >= shift.small()) {
    Arena& arena = context.arena;
    const Expr split = arena.mul(arena.pow(base, arena.add(exponent, -shift)),
                                 arena.pow(base, arena.integer(shift)));
    context.stated.push_back({arena.eq(power, split)});
  }
  if (exponents.min > 0) context.stated.push_back({context.arena.ge(power, base)});
}

// `a & b` has no bit that an operand lacks, and the three operations count each bit of `a + b`.
void bits_add_up(LemmaContext& context, Expr node) {
  Arena& arena = context.arena;
  const Expr a = node->operand(0);
  const Expr b = node->operand(1);
  const Expr both = arena.bitwise(Kind::bit_and, a, b);
  if (node->kind != Kind::bit_and) {
    const Expr counted = arena.mul(both, node->kind == Kind::bit_or ? 1 : 2);
    context.stated.push_back({arena.eq(arena.add(node, counted), arena.add(a, b))});
    return;
  }
  for (const Expr operand : node->operands()) {
    if (context.ranges.of(operand).min >= 0) context.stated.push_back({arena.le(both, operand)});
  }
}

constexpr Lemma kLemmas[] = {
    {"monotone-product", Kind::product, monotone_product},
    {"product-sign", Kind::product, product_sign},
    {"quotient-identity", Kind::floordiv, division_identity},
    {"quotient-scales-divisor", Kind::floordiv, quotient_scales_divisor},
    {"remainder-identity", Kind::mod, division_identity},
    {"split-by-residue", Kind::floordiv, split_by_residue},
    {"floor-of-scaling", Kind::floor, scaling_is_nearly_linear},
    {"ceil-of-scaling", Kind::ceil, scaling_is_nearly_linear},
    {"trunc-of-scaling", Kind::trunc, scaling_is_nearly_linear},
    {"round-of-scaling", Kind::round, scaling_is_nearly_linear},
    {"floor-of-small", Kind::floor, rounding_is_exact_while_small},
    {"ceil-of-small", Kind::ceil, rounding_is_exact_while_small},
    {"trunc-of-small", Kind::trunc, rounding_is_exact_while_small},
    {"round-of-small", Kind::round, rounding_is_exact_while_small},
    {"shift-is-division", Kind::shift_right, shift_is_division},
    {"power-grows", Kind::pow, power_grows},
    {"and-is-smaller", Kind::bit_and, bits_add_up},
    {"or-adds-up", Kind::bit_or, bits_add_up},
    {"xor-adds-up", Kind::bit_xor, bits_add_up},
};

}  // namespace

std::span<const Lemma> lemmas() { return kLemmas; }

void state_scaled(LemmaContext& context, Expr known, Expr multiplier) {
  Arena& arena = context.arena;
  const Wide least = known->kind == Kind::eq ? 0 : context.ranges.of(multiplier).min;
  if (magnitude(least) >= kMaxUsefulBound) return;
  const Expr scaled = arena.mul(known->operand(0), arena.add(multiplier, -to_integer(least)));
  context.stated.push_back({arena.compare_to_zero(known->kind, scaled)});
}

Cases cases_of_sign(LemmaContext& context, Expr p, std::span<const Expr> multipliers) {
  Arena& arena = context.arena;
  const Expr distances[] = {arena.add(arena.neg(p), -1), arena.add(p, -1)};
  std::vector<Expr> parts{arena.compare_to_zero(Kind::eq, p)};
  for (const Expr multiplier : multipliers) {
    parts.push_back(arena.compare_to_zero(Kind::eq, arena.mul(p, multiplier)));
  }
  Cases cases{arena.connective(Kind::logical_and, parts)};
  for (const Expr distance : distances) {
    parts.assign(1, nonnegative(arena, distance));
    for (const Expr multiplier : multipliers) {
      for (const Expr margin : margins(context, multiplier)) {
        parts.push_back(nonnegative(arena, arena.mul(distance, margin)));
      }
      if (Terms(p).size() == 1 && Terms(p).monomial(0) == multiplier) {
        parts.push_back(nonnegative(arena, arena.mul(distance, distance)));
      }
    }
    cases.push_back(arena.connective(Kind::logical_and, parts));
  }
  return cases;
}

}  // namespace symshape::detail
