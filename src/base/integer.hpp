#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace symshape::detail {

/// A result with more bits than this is an error of kind `limit`. Python reads no literal that is
/// much longer.
inline constexpr std::size_t kMaxIntegerBits = 14'000;

/// An exact integer with Python's meaning. A value that fits 64 bits is always held inline.
class Integer {
 public:
  constexpr Integer() = default;
  template <std::signed_integral Int>
  constexpr Integer(Int value) : small_(value) {}
  Integer(const Integer& other) : small_(other.small_), big_(other.big_ ? clone(other) : nullptr) {}
  Integer(Integer&& other) noexcept : small_(other.small_), big_(other.big_) {
    other.big_ = nullptr;
  }
  Integer& operator=(const Integer& other) {
    if (big_ || other.big_) return *this = Integer(other);
    small_ = other.small_;
    return *this;
  }
  Integer& operator=(Integer&& other) noexcept {
    Big* const mine = big_;
    const std::int64_t small = small_;
    big_ = other.big_;
    small_ = other.small_;
    other.big_ = mine;
    other.small_ = small;
    return *this;
  }
  ~Integer() {
    if (big_) destroy(big_);
  }

  /// An optional sign and digits of `base`, or nothing if `text` is anything else.
  static std::optional<Integer> parse(std::string_view text, int base = 10);
  /// `value`, which is finite, rounded towards zero.
  static Integer from_double(double value);

  bool is_small() const { return big_ == nullptr; }
  /// The value if `is_small()`, else the nearest that 64 bits hold.
  std::int64_t small() const { return small_; }
  std::optional<std::int64_t> to_int64() const {
    return big_ ? std::nullopt : std::optional(small_);
  }
  /// Correctly rounded, and infinite past the range of doubles.
  double to_double() const;
  int sign() const { return (small_ > 0) - (small_ < 0); }
  bool is_zero() const { return small_ == 0; }
  /// Of the magnitude, as Python's `bit_length`.
  std::size_t bit_length() const;
  std::uint64_t hash() const { return big_ ? big_hash() : static_cast<std::uint64_t>(small_); }
  std::string str() const;

  friend Integer operator+(const Integer& a, const Integer& b) {
    std::int64_t result = 0;
    if (both_small(a, b) && !__builtin_add_overflow(a.small_, b.small_, &result)) return result;
    return exact(Op::add, a, b);
  }
  friend Integer operator-(const Integer& a, const Integer& b) {
    std::int64_t result = 0;
    if (both_small(a, b) && !__builtin_sub_overflow(a.small_, b.small_, &result)) return result;
    return exact(Op::subtract, a, b);
  }
  friend Integer operator*(const Integer& a, const Integer& b) {
    std::int64_t result = 0;
    if (both_small(a, b) && !__builtin_mul_overflow(a.small_, b.small_, &result)) return result;
    return exact(Op::multiply, a, b);
  }
  friend Integer operator-(const Integer& a) { return Integer() - a; }
  Integer& operator+=(const Integer& other) { return *this = *this + other; }
  Integer& operator-=(const Integer& other) { return *this = *this - other; }
  Integer& operator*=(const Integer& other) { return *this = *this * other; }

  // A zero divisor is an error of kind `arithmetic`.
  friend Integer floordiv(const Integer& a, const Integer& b) {
    if (!both_small(a, b) || b.small_ <= 0) return exact(Op::floordiv, a, b);
    return a.small_ / b.small_ - (a.small_ % b.small_ < 0 ? 1 : 0);
  }
  friend Integer ceildiv(const Integer& a, const Integer& b) { return -floordiv(-a, b); }
  /// The remainder of `floordiv`, with the sign of `b`.
  friend Integer operator%(const Integer& a, const Integer& b) {
    if (!both_small(a, b) || b.small_ <= 0) return exact(Op::mod, a, b);
    const std::int64_t rest = a.small_ % b.small_;
    return rest < 0 ? rest + b.small_ : rest;
  }

  friend Integer operator&(const Integer& a, const Integer& b) {
    return both_small(a, b) ? Integer(a.small_ & b.small_) : exact(Op::bit_and, a, b);
  }
  friend Integer operator|(const Integer& a, const Integer& b) {
    return both_small(a, b) ? Integer(a.small_ | b.small_) : exact(Op::bit_or, a, b);
  }
  friend Integer operator^(const Integer& a, const Integer& b) {
    return both_small(a, b) ? Integer(a.small_ ^ b.small_) : exact(Op::bit_xor, a, b);
  }

  friend Integer abs(const Integer& a) { return a.sign() < 0 ? -a : a; }
  /// Never negative; `gcd(0, 0)` is 0.
  friend Integer gcd(const Integer& a, const Integer& b) { return common_divisor(a, b); }
  friend Integer lcm(const Integer& a, const Integer& b) {
    return a.is_zero() ? a : abs(floordiv(a, gcd(a, b)) * b);
  }
  /// A negative exponent is an error of kind `arithmetic`.
  friend Integer pow(const Integer& base, const Integer& exponent) { return power(base, exponent); }
  /// Python's `a / b`, which rounds once. It is infinite past the range of doubles.
  friend double truediv(const Integer& a, const Integer& b) { return ratio(a, b); }

  friend bool operator==(const Integer& a, const Integer& b) {
    return a.small_ == b.small_ && (both_small(a, b) || compare(a, b) == 0);
  }
  friend std::strong_ordering operator<=>(const Integer& a, const Integer& b) {
    return both_small(a, b) ? a.small_ <=> b.small_ : compare(a, b) <=> 0;
  }
  /// Exact, as in Python: `a` is not rounded first.
  friend std::partial_ordering compare_exactly(const Integer& a, double b) {
    return compare_to_double(a, b);
  }

 private:
  struct Big;
  enum class Op : std::uint8_t { add, subtract, multiply, floordiv, mod, bit_and, bit_or, bit_xor };

  static bool both_small(const Integer& a, const Integer& b) { return !a.big_ && !b.big_; }
  static Big* clone(const Integer& from);
  static void destroy(Big* big) noexcept;
  static Integer exact(Op op, const Integer& a, const Integer& b);
  static Integer common_divisor(const Integer& a, const Integer& b);
  static Integer power(const Integer& base, const Integer& exponent);
  static double ratio(const Integer& a, const Integer& b);
  static int compare(const Integer& a, const Integer& b);
  static std::partial_ordering compare_to_double(const Integer& a, double b);
  std::uint64_t big_hash() const;

  std::int64_t small_ = 0;  // Saturated when `big_` is set, so the sign needs no branch.
  Big* big_ = nullptr;
};

}  // namespace symshape::detail
