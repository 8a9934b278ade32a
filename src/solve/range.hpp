#pragma once

#include <cstdint>
#include <optional>

#include "base/integer.hpp"

namespace symshape::detail {

/// The ends of ranges. 128 bits hold the products of 64-bit bounds without allocating.
using Wide = __int128;

/// An end of this size is infinite. Larger values are rounded outwards, which only loses strength.
inline constexpr Wide kInfinity = Wide(1) << 120;

/// `value`, or an infinity if it is that large.
Wide saturate_big(const Integer& value);
inline Wide saturate(const Integer& value) {
  return value.is_small() ? value.small() : saturate_big(value);
}
Integer to_integer(Wide value);

inline bool fits_int64(Wide value) { return value == static_cast<std::int64_t>(value); }
inline bool is_finite(Wide value) { return value > -kInfinity && value < kInfinity; }
inline Wide magnitude(Wide value) { return value < 0 ? -value : value; }

/// For a positive `divisor`.
inline Wide floor_quotient(Wide value, Wide divisor) {
  if (fits_int64(value) && fits_int64(divisor)) {
    const auto a = static_cast<std::int64_t>(value);
    const auto b = static_cast<std::int64_t>(divisor);
    return a / b - (a % b < 0 ? 1 : 0);
  }
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
inline Wide ceil_quotient(Wide value, Wide divisor) { return -floor_quotient(-value, divisor); }
inline Wide floor_remainder(Wide value, Wide divisor) {
  return value - divisor * floor_quotient(value, divisor);
}

/// The integers of `[min, max]` that leave `residue` when divided by `modulus`. Finite ends are
/// members. A range of one value keeps the modulus 1.
struct Range {
  Wide min = -kInfinity;
  Wide max = kInfinity;
  std::int64_t modulus = 1;
  std::int64_t residue = 0;

  /// Takes any ends: those past the infinities are rounded outwards.
  static Range between(Wide min, Wide max) {
    return {min <= -kInfinity ? -kInfinity : (min < kInfinity ? min : kInfinity - 1),
            max >= kInfinity ? kInfinity : (max > -kInfinity ? max : 1 - kInfinity)};
  }
  static Range at_least(Wide min) { return between(min, kInfinity); }
  static Range at_most(Wide max) { return between(-kInfinity, max); }
  static Range point(Wide value) { return between(value, value); }
  static Range of(const Integer& value) { return point(saturate(value)); }
  /// For a positive `modulus`.
  static Range congruent(Wide residue, std::int64_t modulus);

  bool has_min() const { return min > -kInfinity; }
  bool has_max() const { return max < kInfinity; }
  bool is_bounded() const { return has_min() && has_max(); }
  bool is_point() const { return min == max; }
  bool is_empty() const { return min > max; }
  std::optional<Integer> lower() const;
  std::optional<Integer> upper() const;

  bool contains(Wide value) const {
    return min <= value && value <= max &&
           (modulus == 1 || floor_remainder(value, modulus) == residue);
  }
  bool contains(const Integer& value) const;
  bool contains(const Range& other) const;
  /// What every member leaves when divided by the positive `divisor`, if that is one value.
  std::optional<std::int64_t> remainder(std::int64_t divisor) const;
  /// The member nearest to `value`.
  Wide nearest(Wide value) const;

  bool operator==(const Range&) const = default;
};

// Each result holds all that the operation gives on members, wherever it has a value.
Range operator-(const Range& a);
Range operator+(const Range& a, const Range& b);
inline Range operator-(const Range& a, const Range& b) { return a + -b; }
Range operator*(const Range& a, const Range& b);
Range power(const Range& base, unsigned degree);
Range power(const Range& base, const Range& exponent);
Range quotient(const Range& a, const Range& b);
Range remainder(const Range& a, const Range& b);
Range minimum(const Range& a, const Range& b);
Range maximum(const Range& a, const Range& b);
/// Holds the members of either.
Range join(const Range& a, const Range& b);
/// Holds the members of both, and may be empty.
Range meet(const Range& a, const Range& b);
/// Holds each `x` with `factor * x` in `a`, and may be empty. `factor` is finite and not 0.
Range unscale(const Range& a, Wide factor);

}  // namespace symshape::detail
