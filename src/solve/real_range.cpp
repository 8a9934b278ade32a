#include "solve/real_range.hpp"

#include <algorithm>
#include <cmath>

#include "expr/operations.hpp"

namespace symshape::detail {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

double below(double value) { return std::nextafter(value, -kEndless); }
double above(double value) { return std::nextafter(value, kEndless); }
bool reaches_infinity(const RealRange& a) { return std::isinf(a.min) || std::isinf(a.max); }
RealRange negated(const RealRange& a) { return {-a.max, -a.min, a.may_be_nan}; }

// Rounding is monotone, so an operation that is monotone in each operand has its extremes at the
// corners. A corner that is NaN stands for the values near it, which the others enclose with zero.
template <class Operation>
RealRange corners(const RealRange& a, const RealRange& b, Operation operation) {
  RealRange result{kEndless, -kEndless, a.may_be_nan || b.may_be_nan};
  for (const double x : {a.min, a.max}) {
    for (const double y : {b.min, b.max}) {
      const double value = operation(x, y);
      result = join(result, std::isnan(value) ? RealRange{0, 0, true} : RealRange::of(value));
    }
  }
  return result;
}

RealRange multiplied(const RealRange& a, const RealRange& b) {
  RealRange result = corners(a, b, [](double x, double y) { return x * y; });
  result.may_be_nan |=
      (a.contains(0) && reaches_infinity(b)) || (b.contains(0) && reaches_infinity(a));
  return result;
}

// Python refuses to divide by zero, so a divisor may end there.
RealRange divided(const RealRange& a, RealRange b) {
  if (b.min == 0 && b.max > 0) b.min = above(0);
  if (b.max == 0 && b.min < 0) b.max = below(0);
  if (b.contains(0)) return {};
  return corners(a, b, [](double x, double y) { return x / y; });
}

RealRange raised(const RealRange& a, const RealRange& b) {
  if (a.min < 0 || a.may_be_nan || b.may_be_nan) return {};
  const RealRange result =
      corners(a, b, [](double x, double y) { return std::pow(std::fabs(x), y); });
  // The C library's `pow` is within an ulp, but need not be monotone.
  const double floor = a.min >= 1 && b.min >= 0 ? 1 : 0;
  return {std::max(floor, below(below(result.min))), above(above(result.max)), false};
}

RealRange sizes_of(const RealRange& a) {
  return {std::max({a.min, -a.max, 0.0}), std::max(-a.min, a.max), a.may_be_nan};
}

RealRange with_signs(const RealRange& a, const RealRange& signs) {
  const RealRange sizes = sizes_of(a);
  if (signs.may_be_nan || signs.contains(0)) return join(sizes, negated(sizes));
  return signs.min > 0 ? sizes : negated(sizes);
}

// For a function that rises, and lacks a value only where it would be infinite.
RealRange at_ends(RealOp op, const RealRange& a, double b = 0) {
  const auto at = [&](double x) {
    const bool is_logarithm = op == RealOp::log || op == RealOp::log2;
    return apply_real(op, x, b).value_or(is_logarithm || x < 0 ? -kEndless : kEndless);
  };
  return {at(a.min), at(a.max), a.may_be_nan};
}

// The C library's functions are within a few ulps, but need not be monotone. `limits` is what
// they never pass.
RealRange widened(RealRange range, const RealRange& limits = {}) {
  constexpr int kUlps = 8;
  for (int i = 0; i < kUlps; ++i) range = {below(range.min), above(range.max), range.may_be_nan};
  return meet(range, limits);
}

// The logarithm of a power of two is exact, and no other is rounded across it.
RealRange whole_logarithms(const RealRange& a) {
  RealRange result;
  if (a.min > 0 && std::isfinite(a.min)) result.min = std::ilogb(a.min);
  if (a.max > 0 && std::isfinite(a.max)) {
    const int exponent = std::ilogb(a.max);
    result.max = exponent + (a.max == std::ldexp(1.0, exponent) ? 0 : 1);
  }
  return result;
}

RealRange of_function(RealOp op, const RealRange& a) {
  const RealRange unit{-1, 1, a.may_be_nan};
  const RealRange within_unit{std::clamp(a.min, -1.0, 1.0), std::clamp(a.max, -1.0, 1.0),
                              a.may_be_nan};
  switch (op) {
    case RealOp::cos:
    case RealOp::sin:
      return unit;
    case RealOp::tan:
      return {-kEndless, kEndless, a.may_be_nan};
    case RealOp::cosh:
      return widened(at_ends(op, sizes_of(a)), {.min = 1});
    case RealOp::tanh:
      return widened(at_ends(op, a), unit);
    case RealOp::asin:
      return widened(at_ends(op, within_unit));
    case RealOp::acos:
      return widened({std::acos(within_unit.max), std::acos(within_unit.min), a.may_be_nan},
                     {.min = 0});
    case RealOp::exp:
      return widened(at_ends(op, a), {.min = a.min >= 0 ? 1.0 : 0.0});
    case RealOp::log:
      return widened(at_ends(op, a), {a.min >= 1 ? 0 : -kEndless, a.max <= 1 ? 0 : kEndless});
    case RealOp::log2:
      return widened(at_ends(op, a), whole_logarithms(a));
    default:
      return widened(at_ends(op, a));
  }
}

Wide to_wide(double whole) {
  const auto limit = static_cast<double>(kInfinity);
  return static_cast<Wide>(std::clamp(whole, -limit, limit));
}

}  // namespace

RealRange RealRange::of(double value) {
  return std::isnan(value) ? RealRange{} : RealRange{value, value, false};
}

RealRange RealRange::around(const Range& integers) {
  RealRange result{-kEndless, kEndless, false};
  if (integers.has_min()) {
    result.min = static_cast<double>(integers.min);
    if (static_cast<Wide>(result.min) > integers.min) result.min = below(result.min);
  }
  if (integers.has_max()) {
    result.max = static_cast<double>(integers.max);
    if (static_cast<Wide>(result.max) < integers.max) result.max = above(result.max);
  }
  return result;
}

bool RealRange::contains(double value) const {
  return std::isnan(value) ? may_be_nan : min <= value && value <= max;
}

RealRange join(const RealRange& a, const RealRange& b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max), a.may_be_nan || b.may_be_nan};
}

RealRange meet(const RealRange& a, const RealRange& b) {
  return {std::max(a.min, b.min), std::min(a.max, b.max), a.may_be_nan && b.may_be_nan};
}

RealRange apply(Kind kind, const RealRange& a, const RealRange& b) {
  const bool nan = a.may_be_nan || b.may_be_nan;
  switch (kind) {
    case Kind::real_add:
      return corners(a, b, [](double x, double y) { return x + y; });
    case Kind::real_sub:
      return corners(a, b, [](double x, double y) { return x - y; });
    case Kind::real_mul:
      return multiplied(a, b);
    case Kind::real_div:
      return divided(a, b);
    case Kind::truediv: {
      // The operands are integers: they are finite, and the divisor is not between 0 and 1.
      RealRange divisor = b;
      if (b.min == 0 && b.max > 0) divisor.min = 1;
      const RealRange result = divided(a, divisor);
      return {result.min, result.max, false};
    }
    case Kind::real_floordiv: {
      if (nan || reaches_infinity(a)) return {};
      // Python floors the exact quotient, up to the rounding of two operations.
      const RealRange near = divided(a, b);
      const double least = std::floor(below(below(below(near.min)))) - 1;
      return {a.min >= 0 && b.min >= 0 ? std::max(least, 0.0) : least,
              std::ceil(above(above(above(near.max)))), near.may_be_nan || reaches_infinity(near)};
    }
    case Kind::real_mod:
      return {std::min(b.min, 0.0), std::max(b.max, 0.0), nan || reaches_infinity(a)};
    case Kind::real_pow:
      return raised(a, b);
    case Kind::real_min:
      return nan ? join(a, b) : RealRange{std::min(a.min, b.min), std::min(a.max, b.max), false};
    case Kind::real_max:
      return nan ? join(a, b) : RealRange{std::max(a.min, b.min), std::max(a.max, b.max), false};
    case Kind::real_neg:
      return negated(a);
    case Kind::real_abs:
      return sizes_of(a);
    case Kind::real_copysign:
      return with_signs(a, b);
    case Kind::real_round:
      return at_ends(RealOp::round_digits, a, b.min);
    case Kind::real_sqrt:
      return {std::sqrt(std::max(a.min, 0.0)), std::sqrt(std::max(a.max, 0.0)), a.may_be_nan};
    default:
      return is_math_function(kind) ? of_function(real_op_of(kind), a) : RealRange{};
  }
}

Range rounded(Kind kind, const RealRange& a) {
  const auto whole = [&](double value) { return to_whole(rounding_of(kind), value); };
  if (a.min > a.max) return {};
  return Range::between(to_wide(whole(a.min)), to_wide(whole(a.max)));
}

}  // namespace symshape::detail
