#include "base/integer.hpp"

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <symshape/error.hpp>

namespace symshape::detail {
namespace {

namespace mp = boost::multiprecision;
using Wide = mp::number<mp::cpp_int_backend<>, mp::et_off>;

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();
constexpr int kMantissaBits = std::numeric_limits<double>::digits;

[[noreturn]] void refuse_size() {
  throw Error(ErrorKind::limit,
              "an integer has more than " + std::to_string(kMaxIntegerBits) + " bits");
}

std::uint64_t magnitude(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? 0 - bits : bits;
}

std::size_t bits_of(const Wide& value) { return value.is_zero() ? 0 : mp::msb(mp::abs(value)) + 1; }

int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'z') return c - 'a' + 10;
  if (c >= 'A' && c <= 'Z') return c - 'A' + 10;
  return std::numeric_limits<int>::max();
}

// The double nearest to a / b, both positive, with ties to even.
double rounded_ratio(Wide a, Wide b) {
  const int size = static_cast<int>(bits_of(a)) - static_cast<int>(bits_of(b));
  // The quotient gets two or three bits below the last that the double keeps, subnormals included.
  const int exponent =
      std::max(size, std::numeric_limits<double>::min_exponent) - kMantissaBits - 2;
  if (exponent > 0) {
    b <<= static_cast<unsigned>(exponent);
  } else {
    a <<= static_cast<unsigned>(-exponent);
  }
  Wide quotient;
  Wide rest;
  mp::divide_qr(a, b, quotient, rest);
  const std::uint64_t bits = quotient.convert_to<std::uint64_t>() | (rest.is_zero() ? 0 : 1);
  const int extra = std::max(static_cast<int>(std::bit_width(bits)) - kMantissaBits, 2);
  const std::uint64_t half = std::uint64_t{1} << (extra - 1);
  const std::uint64_t dropped = bits & (2 * half - 1);
  std::uint64_t kept = bits >> extra;
  if (dropped > half || (dropped == half && kept % 2 == 1)) ++kept;
  return std::ldexp(static_cast<double>(kept), exponent + extra);
}

}  // namespace

struct Integer::Big {
  Wide value;

  static Wide widen(const Integer& from) {
    return from.big_ ? from.big_->value : Wide(from.small_);
  }

  static Integer narrow(Wide wide) {
    if (wide >= kLowest && wide <= kHighest) return wide.convert_to<std::int64_t>();
    if (bits_of(wide) > kMaxIntegerBits) refuse_size();
    Integer result = wide.sign() < 0 ? kLowest : kHighest;
    result.big_ = new Big{std::move(wide)};
    return result;
  }
};

Integer::Big* Integer::clone(const Integer& from) { return new Big(*from.big_); }

void Integer::destroy(Big* big) noexcept { delete big; }

std::optional<Integer> Integer::parse(std::string_view text, int base) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  if (std::any_of(text.begin(), text.end(), [&](char c) { return digit_value(c) >= base; })) {
    return std::nullopt;
  }
  Integer result;
  for (const char c : text) result = result * base + digit_value(c);
  return negative ? -result : result;
}

Integer Integer::from_double(double value) {
  if (std::fabs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  int exponent = 0;
  const double mantissa = std::ldexp(std::frexp(value, &exponent), kMantissaBits);
  return Integer(static_cast<std::int64_t>(mantissa)) * power(2, exponent - kMantissaBits);
}

double Integer::to_double() const { return big_ ? ratio(*this, 1) : static_cast<double>(small_); }

std::size_t Integer::bit_length() const {
  return big_ ? bits_of(big_->value) : static_cast<std::size_t>(std::bit_width(magnitude(small_)));
}

std::uint64_t Integer::big_hash() const {
  const auto& limbs = big_->value.backend();
  auto hash = static_cast<std::uint64_t>(small_);
  for (std::size_t i = 0; i < limbs.size(); ++i) hash = (hash ^ limbs.limbs()[i]) * 0x100000001B3;
  return hash;
}

std::string Integer::str() const { return big_ ? big_->value.str() : std::to_string(small_); }

Integer Integer::exact(Op op, const Integer& a, const Integer& b) {
  if (op == Op::floordiv || op == Op::mod) {
    if (b.is_zero()) throw Error(ErrorKind::arithmetic, "division by zero");
    if (both_small(a, b) && a.small_ != kLowest && b.small_ != kLowest && b.small_ < 0) {
      return op == Op::mod ? -(-a % -b) : floordiv(-a, -b);
    }
  }
  const Wide x = Big::widen(a);
  const Wide y = Big::widen(b);
  switch (op) {
    case Op::add:
      return Big::narrow(x + y);
    case Op::subtract:
      return Big::narrow(x - y);
    case Op::multiply:
      return Big::narrow(x * y);
    case Op::bit_and:
      return Big::narrow(x & y);
    case Op::bit_or:
      return Big::narrow(x | y);
    case Op::bit_xor:
      return Big::narrow(x ^ y);
    case Op::floordiv:
    case Op::mod:
      break;
  }
  Wide quotient;
  Wide rest;
  mp::divide_qr(x, y, quotient, rest);
  if (!rest.is_zero() && rest.sign() != y.sign()) {
    quotient -= 1;
    rest += y;
  }
  return Big::narrow(std::move(op == Op::mod ? rest : quotient));
}

Integer Integer::common_divisor(const Integer& a, const Integer& b) {
  if (both_small(a, b) && a.small_ != kLowest && b.small_ != kLowest) {
    return std::gcd(a.small_, b.small_);
  }
  Integer x = abs(a);
  Integer y = abs(b);
  while (!y.is_zero()) x = std::exchange(y, x % y);
  return x;
}

Integer Integer::power(const Integer& base, const Integer& exponent) {
  if (exponent.sign() < 0) throw Error(ErrorKind::arithmetic, "a negative exponent or shift");
  if (exponent.is_zero()) return 1;
  if (base.is_zero() || base == 1) return base;
  if (base == -1) return (exponent % 2).is_zero() ? 1 : -1;
  if (exponent > static_cast<std::int64_t>(kMaxIntegerBits)) refuse_size();
  Integer result = 1;
  Integer square = base;
  for (std::int64_t rest = exponent.small_; rest != 0; rest /= 2) {
    if (rest % 2 == 1) result *= square;
    if (rest > 1) square *= square;
  }
  return result;
}

double Integer::ratio(const Integer& a, const Integer& b) {
  if (b.is_zero()) throw Error(ErrorKind::arithmetic, "division by zero");
  const auto is_exact = [](const Integer& x) { return magnitude(x.small_) >> kMantissaBits == 0; };
  if (a.is_zero() || (is_exact(a) && is_exact(b))) {
    return static_cast<double>(a.small_) / static_cast<double>(b.small_);
  }
  const double size = rounded_ratio(mp::abs(Big::widen(a)), mp::abs(Big::widen(b)));
  return a.sign() == b.sign() ? size : -size;
}

int Integer::compare(const Integer& a, const Integer& b) {
  if (!b.big_) return a.sign();
  if (!a.big_) return -b.sign();
  return a.big_->value.compare(b.big_->value);
}

std::partial_ordering Integer::compare_to_double(const Integer& a, double b) {
  if (!std::isfinite(b)) return 0.0 <=> b;
  const double whole = std::trunc(b);
  const std::strong_ordering order = a <=> from_double(whole);
  return std::is_eq(order) ? whole <=> b : std::partial_ordering(order);
}

}  // namespace symshape::detail
