#include "solve/simplify_reals.hpp"

#include <cmath>

#include "expr/operations.hpp"

namespace symshape::detail {
namespace {

constexpr Wide kExactLimit = Wide(1) << 53;
/// With `kMaxExactDepth`, this keeps denominators far from underflow.
constexpr int kMaxFractionBits = 30;
constexpr unsigned kMaxExactDepth = 4;
constexpr std::size_t kMaxRootTerms = 3;

bool is_power_of_two(const Integer& value) {
  return value.sign() > 0 && (value & (value - 1)).is_zero();
}

// The root of one term, or null.
Expr root_of_term(Arena& arena, const Integer& coefficient, std::span<const Expr> parts) {
  if (coefficient.sign() <= 0 || !coefficient.is_small() || parts.size() % 2 != 0) return nullptr;
  const Integer number = Integer::from_double(std::round(std::sqrt(coefficient.to_double())));
  if (number * number != coefficient) return nullptr;
  Expr root = arena.integer(number);
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    if (parts[i] != parts[i + 1]) return nullptr;
    root = arena.mul(root, parts[i]);
  }
  return root;
}

// A polynomial of up to `kMaxRootTerms` terms whose square is `p`, or null.
Expr root_of_polynomial(Arena& arena, Expr p) {
  const Terms terms(p);
  if (terms.size() > kMaxRootTerms * kMaxRootTerms) return nullptr;
  std::vector<Term> roots;
  if (const Expr root = root_of_term(arena, terms.constant(), {})) roots.push_back({1, root});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    const Expr root = root_of_term(arena, terms.coefficient(i), factors(monomial));
    if (root) roots.push_back({1, root});
  }
  if (roots.empty() || roots.size() > kMaxRootTerms) return nullptr;
  for (unsigned signs = 0; signs < 1U << (roots.size() - 1); ++signs) {
    for (std::size_t i = 0; i < roots.size(); ++i)
      roots[i].coefficient = (signs >> i & 1) != 0 ? -1 : 1;
    const Expr root = arena.sum(roots);
    if (arena.mul(root, root) == p) return root;
  }
  return nullptr;
}

struct Ratio {
  Expr numerator = nullptr;
  Expr denominator = nullptr;
};

class ExactReals {
 public:
  /// With `exceptions`, an integer that may be too large is noted there instead of refused.
  ExactReals(Arena& arena, Ranges& ranges, std::vector<Expr>* exceptions = nullptr)
      : arena_(arena), ranges_(ranges), exceptions_(exceptions) {}

  Expr rounding_as_integers(Expr node);
  Expr comparison_as_integers(Expr node);

 private:
  bool fits_double(Expr integer);
  Ratio exact_root(Expr real);
  Ratio exact_value(Expr real, unsigned depth);
  Ratio rounded_once(Expr real);

  Arena& arena_;
  Ranges& ranges_;
  std::vector<Expr>* exceptions_;
};

bool ExactReals::fits_double(Expr integer) {
  const Range range = ranges_.of(integer);
  const bool fits_below = range.min > -kExactLimit;
  const bool fits_above = range.max < kExactLimit;
  if (exceptions_ == nullptr) return fits_below && fits_above;
  const Expr limit = arena_.integer(to_integer(kExactLimit));
  if (!fits_below) exceptions_->push_back(arena_.le(integer, arena_.neg(limit)));
  if (!fits_above) exceptions_->push_back(arena_.ge(integer, limit));
  return true;
}

// In binary arithmetic the root of a double's rounded square is that double again. `** 0.5` is only
// within an ulp, so there the square must be exact too.
Ratio ExactReals::exact_root(Expr real) {
  const Expr square = real->operand(0);
  Expr p = square->kind == Kind::to_real ? square->operand(0) : nullptr;
  if (square->kind == Kind::real_mul && square->operand(0) == square->operand(1) &&
      square->operand(0)->kind == Kind::to_real) {
    p = arena_.mul(square->operand(0)->operand(0), square->operand(0)->operand(0));
  }
  const Expr root = p ? root_of_polynomial(arena_, p) : nullptr;
  if (!root || !fits_double(real->kind == Kind::real_sqrt ? root : p)) return {};
  return {ranges_.of(root).min >= 0 ? root : arena_.abs(root), arena_.integer(1)};
}

/// The value of `real` over a power of two, if no operation in it rounds. It may be an integer.
Ratio ExactReals::exact_value(Expr real, unsigned depth) {
  const auto checked = [&](Expr numerator, Expr denominator) {
    return fits_double(numerator) ? Ratio{numerator, denominator} : Ratio{};
  };
  if (real->type == Type::integer) return {real, arena_.integer(1)};
  if (real->is_constant()) {
    for (int bits = 0; bits <= kMaxFractionBits && std::fabs(real->real) < 0x1p60; ++bits) {
      const double scaled = std::ldexp(real->real, bits);
      if (scaled != std::floor(scaled)) continue;
      return {arena_.integer(Integer::from_double(scaled)),
              arena_.integer(std::int64_t{1} << bits)};
    }
    return {};
  }
  if (real->kind == Kind::to_real) return checked(real->operand(0), arena_.integer(1));
  if (real->kind == Kind::real_sqrt ||
      (real->kind == Kind::real_pow && real->operand(1) == arena_.real(0.5))) {
    return exact_root(real);
  }
  if (depth == kMaxExactDepth || real->size == 0 || real->kind == Kind::select) return {};
  const Ratio a = exact_value(real->operand(0), depth + 1);
  if (!a.numerator) return {};
  if (real->kind == Kind::real_neg) return {arena_.neg(a.numerator), a.denominator};
  const Ratio b = real->size == 2 ? exact_value(real->operand(1), depth + 1) : Ratio{};
  if (!b.numerator) return {};
  const Expr left = arena_.mul(a.numerator, b.denominator);
  const Expr right = arena_.mul(b.numerator, a.denominator);
  const Expr common = arena_.mul(a.denominator, b.denominator);
  switch (real->kind) {
    case Kind::real_add:
      return checked(arena_.add(left, right), common);
    case Kind::real_sub:
      return checked(arena_.sub(left, right), common);
    case Kind::real_mul:
      return checked(arena_.mul(a.numerator, b.numerator), common);
    case Kind::truediv:
    case Kind::real_div:
      return right->is_constant() && is_power_of_two(right->value) && fits_double(right)
                 ? checked(left, right)
                 : Ratio{};
    default:
      return {};
  }
}

// A quotient `a / b` that is no integer is at least `1 / b` from one, and with `a` below 2**53 its
// rounding moves it by less. So it lies among the integers as the exact quotient does.
Ratio ExactReals::rounded_once(Expr real) {
  if (real->kind != Kind::truediv && real->kind != Kind::real_div) return exact_value(real, 0);
  const Ratio a = exact_value(real->operand(0), 1);
  const Ratio b = a.numerator ? exact_value(real->operand(1), 1) : Ratio{};
  if (!b.numerator) return {};
  const Expr top = arena_.mul(a.numerator, b.denominator);
  const Expr bottom = arena_.mul(b.numerator, a.denominator);
  const Range divisor = ranges_.of(bottom);
  if (!fits_double(top) || !divisor.is_bounded() || bottom->is(0)) return {};
  if (divisor.min >= 0) return {top, bottom};
  return divisor.max <= 0 ? Ratio{arena_.neg(top), arena_.neg(bottom)} : Ratio{};
}

Expr ExactReals::rounding_as_integers(Expr node) {
  const Ratio ratio = rounded_once(node->operand(0));
  if (!ratio.numerator) return nullptr;
  if (ratio.denominator->is(1)) return ratio.numerator;
  // A divisor that may be 0 would make a lemma false where the rounding has no value.
  if (exceptions_ && !ratio.denominator->is_constant()) return nullptr;
  const Range sign = ranges_.of(ratio.numerator);
  if (node->kind == Kind::floor || (node->kind == Kind::trunc && sign.min >= 0)) {
    return arena_.floordiv(ratio.numerator, ratio.denominator);
  }
  if (node->kind == Kind::ceil || (node->kind == Kind::trunc && sign.max <= 0)) {
    return arena_.ceildiv(ratio.numerator, ratio.denominator);
  }
  // The forms below are longer than the float's, so they serve only in proofs.
  if (!exceptions_) return nullptr;
  if (node->kind == Kind::trunc) {
    const Expr down = arena_.floordiv(ratio.numerator, ratio.denominator);
    const Expr up = arena_.ceildiv(ratio.numerator, ratio.denominator);
    return arena_.select(arena_.compare_to_zero(Kind::ge, ratio.numerator), down, up);
  }
  // The halves are twice as dense as the integers.
  fits_double(arena_.mul(ratio.numerator, 2));
  return arena_.nearest_quotient(ratio.numerator, ratio.denominator->value);
}

Expr ExactReals::comparison_as_integers(Expr node) {
  const auto is_whole = [](const Ratio& ratio) {
    return ratio.numerator && ratio.denominator->is(1);
  };
  Ratio a = exact_value(node->operand(0), 0);
  Ratio b = exact_value(node->operand(1), 0);
  if (!a.numerator && is_whole(b)) a = rounded_once(node->operand(0));
  if (!b.numerator && is_whole(a)) b = rounded_once(node->operand(1));
  if (!a.numerator || !b.numerator) return nullptr;
  const Expr left = arena_.mul(a.numerator, b.denominator);
  const Expr right = arena_.mul(b.numerator, a.denominator);
  if (node->kind == Kind::real_eq) return arena_.eq(left, right);
  return node->kind == Kind::real_lt ? arena_.lt(left, right) : arena_.le(left, right);
}

}  // namespace

Expr as_integers(Arena& arena, Ranges& ranges, Expr node) {
  ExactReals exact(arena, ranges);
  return is_rounding(node->kind) ? exact.rounding_as_integers(node)
                                 : exact.comparison_as_integers(node);
}

ExactUnless as_integers_while_small(Arena& arena, Ranges& ranges, Expr rounding) {
  ExactUnless result;
  result.value = ExactReals(arena, ranges, &result.exceptions).rounding_as_integers(rounding);
  return result;
}

}  // namespace symshape::detail
