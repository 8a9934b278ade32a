#include <bit>
#include <cmath>

#include "base/python_float.hpp"
#include "runtime/fast.hpp"

namespace symshape::runtime {
namespace {

constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
/// Integers up to this size are doubles too.
constexpr std::int64_t kLargestExactReal = std::int64_t{1} << 53;

bool is_exact_real(std::int64_t value) {
  return -kLargestExactReal <= value && value <= kLargestExactReal;
}

std::optional<std::int64_t> bits(std::optional<double> real) {
  return real ? std::optional(std::bit_cast<std::int64_t>(*real)) : std::nullopt;
}

std::optional<std::int64_t> whole_int64(double rounded) {
  if (!(std::fabs(rounded) < 0x1p63)) return std::nullopt;
  return static_cast<std::int64_t>(rounded);
}

std::optional<std::int64_t> power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) return std::nullopt;
  std::int64_t result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return std::nullopt;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return std::nullopt;
  }
  return result;
}

std::optional<std::int64_t> divide(Op op, std::int64_t a, std::int64_t b) {
  if (b == 0 || (a == kLeast && b == -1)) return std::nullopt;
  const bool borrows = a % b != 0 && (a % b < 0) != (b < 0);
  return op == Op::mod ? a % b + (borrows ? b : 0) : a / b - (borrows ? 1 : 0);
}

std::optional<std::int64_t> on_reals(Op op, double a, double b) {
  switch (op) {
    case Op::floor:
      return whole_int64(std::floor(a));
    case Op::ceil:
      return whole_int64(std::ceil(a));
    case Op::trunc:
      return whole_int64(a);
    case Op::round:
      return whole_int64(detail::round_half_even(a));
    case Op::real_neg:
      return bits(-a);
    case Op::real_abs:
      return bits(std::fabs(a));
    case Op::real_sqrt:
      return a < 0 ? std::nullopt : bits(std::sqrt(a));
    case Op::real_add:
      return bits(a + b);
    case Op::real_sub:
      return bits(a - b);
    case Op::real_mul:
      return bits(a * b);
    case Op::real_div:
      return b == 0 ? std::nullopt : bits(a / b);
    case Op::real_floordiv:
      return b == 0 ? std::nullopt : bits(detail::floored_quotient(a, b));
    case Op::real_mod:
      return b == 0 ? std::nullopt : bits(detail::floored_remainder(a, b));
    case Op::real_pow:
      return bits(detail::checked_power(a, b));
    case Op::real_min:
      return bits(b < a ? b : a);
    case Op::real_max:
      return bits(b > a ? b : a);
    case Op::real_lt:
      return a < b ? 1 : 0;
    case Op::real_le:
      return a <= b ? 1 : 0;
    default:
      return a == b ? 1 : 0;
  }
}

}  // namespace

std::optional<std::int64_t> rare_step(Op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::floordiv:
    case Op::mod:
      return divide(op, a, b);
    case Op::pow:
      return power(a, b);
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::to_real:
      return bits(static_cast<double>(a));
    case Op::truediv:
      if (b == 0 || !is_exact_real(a) || !is_exact_real(b)) return std::nullopt;
      return bits(static_cast<double>(a) / static_cast<double>(b));
    case Op::order:
      return order_code(compare_exactly(Integer(a), std::bit_cast<double>(b)));
    default:
      return on_reals(op, std::bit_cast<double>(a), std::bit_cast<double>(b));
  }
}

}  // namespace symshape::runtime
