#include "base/python_float.hpp"

#include <charconv>
#include <iterator>

namespace symshape::detail {
namespace {

struct RealOperation {
  std::string_view name;
  double (*function)(double) = nullptr;
};

// In the order of `RealOp`.
constexpr RealOperation kRealOperations[] = {
    {"add"},
    {"sub"},
    {"mul"},
    {"div"},
    {"floordiv"},
    {"mod"},
    {"pow"},
    {"min"},
    {"max"},
    {"copysign"},
    {"round_digits"},
    {"neg"},
    {"abs"},
    {"sqrt", [](double a) { return std::sqrt(a); }},
    {"cos", [](double a) { return std::cos(a); }},
    {"cosh", [](double a) { return std::cosh(a); }},
    {"sin", [](double a) { return std::sin(a); }},
    {"sinh", [](double a) { return std::sinh(a); }},
    {"tan", [](double a) { return std::tan(a); }},
    {"tanh", [](double a) { return std::tanh(a); }},
    {"asin", [](double a) { return std::asin(a); }},
    {"acos", [](double a) { return std::acos(a); }},
    {"atan", [](double a) { return std::atan(a); }},
    {"asinh", [](double a) { return std::asinh(a); }},
    {"exp", [](double a) { return std::exp(a); }},
    {"log", [](double a) { return std::log(a); }},
    {"log2", [](double a) { return std::log2(a); }},
};
static_assert(std::size(kRealOperations) == static_cast<std::size_t>(RealOp::log2) + 1);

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

std::optional<double> if_finite(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// A NaN from numbers is outside the domain, and an infinity from finite ones a pole or an overflow.
std::optional<double> unless_raised(double result, double a, double b) {
  const bool raises = std::isnan(result)
                          ? !std::isnan(a) && !std::isnan(b)
                          : std::isinf(result) && std::isfinite(a) && std::isfinite(b);
  return raises ? std::nullopt : std::optional(result);
}

// The exact value is rounded in decimal, to the even digit on a tie: `round(2.675, 2)` is 2.67.
std::optional<double> round_to_digits(double a, double digits) {
  constexpr double kMostDigits = 323;
  constexpr double kLeastDigits = -308;
  if (!std::isfinite(a) || !(digits <= kMostDigits)) return a;
  if (digits < kLeastDigits) return 0.0 * a;
  if (digits >= 0) {
    char text[640];
    const char* const end =
        std::to_chars(text, std::end(text), a, std::chars_format::fixed, static_cast<int>(digits))
            .ptr;
    std::from_chars(text, end, a);
    return a;
  }
  const Integer unit = pow(Integer(10), static_cast<std::int64_t>(-digits));
  const Integer whole = Integer::from_double(std::fabs(a));
  const Integer units = floordiv(whole, unit);
  const Integer excess = 2 * (whole % unit) - unit;
  const bool goes_up = excess.is_zero() ? a != std::trunc(a) || units % 2 == 1 : excess > 0;
  return if_finite(std::copysign(((units + (goes_up ? 1 : 0)) * unit).to_double(), a));
}

}  // namespace

std::string_view name_of(RealOp op) { return kRealOperations[static_cast<std::size_t>(op)].name; }

std::optional<double> apply_real(RealOp op, double a, double b) {
  switch (op) {
    case RealOp::add:
      return a + b;
    case RealOp::sub:
      return a - b;
    case RealOp::mul:
      return a * b;
    case RealOp::div:
      return b == 0 ? std::nullopt : std::optional(a / b);
    case RealOp::floordiv:
      return b == 0 ? std::nullopt : std::optional(floored_quotient(a, b));
    case RealOp::mod:
      return b == 0 ? std::nullopt : std::optional(floored_remainder(a, b));
    case RealOp::pow:
      return unless_raised(std::pow(a, b), a, b);
    case RealOp::min:
      return b < a ? b : a;
    case RealOp::max:
      return b > a ? b : a;
    case RealOp::copysign:
      return std::copysign(a, b);
    case RealOp::round_digits:
      return round_to_digits(a, b);
    case RealOp::neg:
      return -a;
    case RealOp::abs:
      return std::fabs(a);
    case RealOp::sqrt:
      return a < 0 ? std::nullopt : std::optional(std::sqrt(a));
    default:
      return unless_raised(kRealOperations[static_cast<std::size_t>(op)].function(a), a, a);
  }
}

std::optional<Integer> round_real(Rounding rounding, double a) {
  if (!std::isfinite(a)) return std::nullopt;
  return Integer::from_double(to_whole(rounding, a));
}

std::optional<double> divide_to_real(const Integer& a, const Integer& b) {
  if (b.is_zero()) return std::nullopt;
  return if_finite(b == 1 ? a.to_double() : truediv(a, b));
}

}  // namespace symshape::detail
