#include "expr/real_math.hpp"

#include <cmath>

#include "base/python_float.hpp"

namespace symshape::detail {

std::optional<double> apply_real(Kind kind, double a, double b) {
  switch (kind) {
    case Kind::real_add:
      return a + b;
    case Kind::real_sub:
      return a - b;
    case Kind::real_mul:
      return a * b;
    case Kind::real_pow:
      return checked_power(a, b);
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
  if (kind == Kind::round) a = round_half_even(a);
  return Integer::from_double(a);
}

std::optional<double> divide_to_real(const Integer& a, const Integer& b) {
  if (b.is_zero()) return std::nullopt;
  const double result = b == 1 ? a.to_double() : truediv(a, b);
  return std::isfinite(result) ? std::optional(result) : std::nullopt;
}

bool order_satisfies(Kind kind, std::partial_ordering order) {
  return kind == Kind::real_lt ? std::is_lt(order)
                               : (kind == Kind::real_le ? std::is_lteq(order) : std::is_eq(order));
}

}  // namespace symshape::detail
