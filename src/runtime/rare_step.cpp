#include <algorithm>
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

std::int64_t bits(double real) { return std::bit_cast<std::int64_t>(real); }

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

}  // namespace

std::optional<std::int64_t> rare_step(const Instruction& instruction, std::int64_t a,
                                      std::int64_t b) {
  const auto x = std::bit_cast<double>(a);
  const auto y = std::bit_cast<double>(b);
  switch (instruction.op) {
    case Op::floordiv:
    case Op::mod:
      return divide(instruction.op, a, b);
    case Op::pow:
      return power(a, b);
    case Op::shift_by:
      return b < 0 ? std::nullopt : std::optional(a >> std::min<std::int64_t>(b, 63));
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
      return order_code(compare_exactly(Integer(a), y));
    case Op::to_whole:
      return whole_int64(to_whole(static_cast<detail::Rounding>(instruction.k), x));
    case Op::real_op:
      return real_step(instruction, a, b);
    case Op::real_lt:
      return x < y ? 1 : 0;
    case Op::real_le:
      return x <= y ? 1 : 0;
    default:
      return x == y ? 1 : 0;
  }
}

}  // namespace symshape::runtime
