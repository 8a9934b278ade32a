// The rules of `Simplifier` that turn arithmetic on doubles into arithmetic on integers, where
// ranges show that no rounding can change the result.

#include <cmath>

#include "solve/simplifier.hpp"

namespace symshape::detail {
namespace {

constexpr Wide kExactLimit = Wide(1) << 53;
/// With `kMaxExactDepth`, this keeps denominators far from underflow.
constexpr int kMaxFractionBits = 30;
constexpr unsigned kMaxExactDepth = 4;

bool is_power_of_two(const Integer& value) {
  return value.sign() > 0 && (value & (value - 1)).is_zero();
}

}  // namespace

bool Simplifier::fits_double(Expr integer) {
  const Range& range = ranges_.of(integer);
  return range.min > -kExactLimit && range.max < kExactLimit;
}

/// The value of `real` over a power of two, if no operation in it rounds. It may be an integer.
Simplifier::Ratio Simplifier::exact_value(Expr real, unsigned depth) {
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
Simplifier::Ratio Simplifier::rounded_once(Expr real) {
  if (real->kind != Kind::truediv && real->kind != Kind::real_div) return exact_value(real, 0);
  const Ratio a = exact_value(real->operand(0), 1);
  const Ratio b = a.numerator ? exact_value(real->operand(1), 1) : Ratio{};
  if (!b.numerator) return {};
  const Expr top = arena_.mul(a.numerator, b.denominator);
  const Expr bottom = arena_.mul(b.numerator, a.denominator);
  const Range& divisor = ranges_.of(bottom);
  if (!fits_double(top) || !divisor.is_bounded() || bottom->is(0)) return {};
  if (divisor.min >= 0) return {top, bottom};
  return divisor.max <= 0 ? Ratio{arena_.neg(top), arena_.neg(bottom)} : Ratio{};
}

Expr Simplifier::rounding_as_integers(Expr node) {
  const Ratio ratio = rounded_once(node->operand(0));
  if (!ratio.numerator) return nullptr;
  if (ratio.denominator->is(1)) return ratio.numerator;
  const Range& sign = ranges_.of(ratio.numerator);
  if (node->kind == Kind::floor || (node->kind == Kind::trunc && sign.min >= 0)) {
    return arena_.floordiv(ratio.numerator, ratio.denominator);
  }
  if (node->kind == Kind::ceil || (node->kind == Kind::trunc && sign.max <= 0)) {
    return arena_.ceildiv(ratio.numerator, ratio.denominator);
  }
  return nullptr;
}

Expr Simplifier::comparison_as_integers(Expr node) {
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

}  // namespace symshape::detail
