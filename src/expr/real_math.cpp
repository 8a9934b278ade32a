#include "expr/real_math.hpp"

#include <cmath>

namespace symshape::detail {
namespace {

double floored_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

// It agrees with the remainder, which `floor(a / b)` need not: 1 // 0.1 is 9.
double floored_quotient(double a, double b) {
  const double rest = std::fmod(a, b);
  const bool borrows = rest != 0 && (rest < 0) != (b < 0);
  const double nearly_whole = (a - rest) / b - (borrows ? 1 : 0);
  if (nearly_whole == 0) return std::copysign(0.0, a / b);
  const double below = std::floor(nearly_whole);
  return nearly_whole - below > 0.5 ? below + 1 : below;
}

std::optional<double> power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  // From finite operands, these are a pole, an overflow or a complex number.
  if (!std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent)) return std::nullopt;
  return result;
}

}  // namespace

std::optional<double> apply_real(Kind kind, double a, double b) {
  switch (kind) {
    case Kind::real_add:
      return a + b;
    case Kind::real_sub:
      return a - b;
    case Kind::real_mul:
      return a * b;
    case Kind::real_pow:
      return power(a, b);
    case Kind::real_min:
      return b < a ? b : a;
    case Kind::real_max:
      return b > a ? b : a;
    case Kind::real_neg:
      return -a;
    case Kind::real_abs:
      return std::fabs(a);
    case Kind::real_sqrt:
      return a < 0 ? std::nullopt : std::optional(std::sqrt(a));
    default:
      if (b == 0) return std::nullopt;
      if (kind == Kind::real_div) return a / b;
      return kind == Kind::real_mod ? floored_remainder(a, b) : floored_quotient(a, b);
  }
}

std::optional<Integer> round_real(Kind kind, double a) {
  if (!std::isfinite(a)) return std::nullopt;
  if (kind == Kind::floor) a = std::floor(a);
  if (kind == Kind::ceil) a = std::ceil(a);
  // The IEEE remainder rounds ties to even whatever rounding mode the host has set.
  if (kind == Kind::round) a -= std::remainder(a, 1.0);
  return Integer::from_double(a);
}

std::optional<double> divide_to_real(const Integer& a, const Integer& b) {
  if (b.is_zero()) return std::nullopt;
  const double result = b == 1 ? a.to_double() : truediv(a, b);
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

bool order_satisfies(Kind kind, std::partial_ordering order) {
  return kind == Kind::real_lt ? order < 0 : (kind == Kind::real_le ? order <= 0 : order == 0);
}

}  // namespace symshape::detail
