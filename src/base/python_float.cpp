#include "base/python_float.hpp"

#include <cmath>

namespace symshape::detail {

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

std::optional<double> checked_power(double base, double exponent) {
  const double result = std::pow(base, exponent);
  // From finite operands, these are a pole, an overflow or a complex number.
  if (!std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent)) return std::nullopt;
  return result;
}

// The IEEE remainder rounds ties to even whatever rounding mode the host has set.
double round_half_even(double a) { return a - std::remainder(a, 1.0); }

}  // namespace symshape::detail
