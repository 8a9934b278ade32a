#include "solve/range.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace symshape::detail {
namespace {

constexpr std::int64_t kLimb = std::int64_t{1} << 60;
/// Keeps the product of two residues inside a `Wide`.
constexpr Wide kMaxModulus = Wide(1) << 40;

/// A modulus of 0 stands for one value.
struct Congruence {
  Wide modulus = 1;
  Wide residue = 0;
};

Wide wide_gcd(Wide a, Wide b) {
  a = magnitude(a);
  b = magnitude(b);
  if (a == 1 || b == 1) return 1;
  if (fits_int64(a) && fits_int64(b)) {
    return std::gcd(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
  }
  while (b != 0) a = std::exchange(b, a % b);
  return a;
}

Congruence congruence(const Range& a) {
  if (!a.is_point()) return {a.modulus, a.residue};
  return magnitude(a.min) < kLimb ? Congruence{0, a.min} : Congruence{};
}

/// Moves the ends in to members of `known`.
Range with(Range a, const Congruence& known) {
  if (known.modulus <= 1 || known.modulus > kMaxModulus || a.is_empty()) return a;
  const Wide residue = floor_remainder(known.residue, known.modulus);
  if (a.has_min()) a.min += floor_remainder(residue - a.min, known.modulus);
  if (a.has_max()) a.max -= floor_remainder(a.max - residue, known.modulus);
  a = Range::between(a.min, a.max);
  if (a.min < a.max) {
    a.modulus = static_cast<std::int64_t>(known.modulus);
    a.residue = static_cast<std::int64_t>(residue);
  }
  return a;
}

Congruence either(const Range& a, const Range& b) {
  const Congruence x = congruence(a);
  const Congruence y = congruence(b);
  return {wide_gcd(wide_gcd(x.modulus, y.modulus), x.residue - y.residue), x.residue};
}

/// Saturates, and takes zero times an infinity for zero, since ends are never reached.
Wide times(Wide a, Wide b) {
  if (fits_int64(a) && fits_int64(b)) return std::clamp(a * b, -kInfinity, kInfinity);
  if (a == 0 || b == 0) return 0;
  const bool overflows = !is_finite(a) || !is_finite(b) || magnitude(a) > kInfinity / magnitude(b);
  if (overflows) return (a < 0) == (b < 0) ? kInfinity : -kInfinity;
  return a * b;
}

Wide raised(Wide base, Wide degree) {
  if (magnitude(base) <= 1) return degree == 0 || (base < 0 && degree % 2 == 0) ? 1 : base;
  Wide result = 1;
  for (Wide i = 0; i < degree && is_finite(result); ++i) result = times(result, magnitude(base));
  return base < 0 && degree % 2 != 0 ? -result : result;
}

/// The `x` with `a * x % modulus == 1`, for an `a` that is prime to `modulus`.
Wide inverse(Wide a, Wide modulus) {
  Wide previous = 0;
  Wide current = 1;
  for (Wide high = modulus, low = floor_remainder(a, modulus); low > 1;) {
    previous = std::exchange(current, previous - high / low * current);
    high = std::exchange(low, high % low);
  }
  return floor_remainder(current, modulus);
}

constexpr Range kEmpty{1, 0};

Range positive_part(const Range& a) { return meet(a, Range::at_least(1)); }

Range quotient_by_positive(const Range& a, const Range& b) {
  const auto by_largest = [&](Wide x) {
    return b.has_max() ? floor_quotient(x, b.max) : Wide(x < 0 ? -1 : 0);
  };
  Range result;
  if (a.has_min()) result.min = a.min < 0 ? floor_quotient(a.min, b.min) : by_largest(a.min);
  if (a.has_max()) result.max = a.max < 0 ? by_largest(a.max) : floor_quotient(a.max, b.min);
  if (a.modulus == 1 || !b.is_point() || a.modulus % b.min != 0) return result;
  return with(result, {a.modulus / b.min, a.residue / b.min});
}

Range remainder_by_positive(const Range& a, const Range& b) {
  if (a.min >= 0 && a.max < b.min) return a;
  Range result{0, b.has_max() ? b.max - 1 : kInfinity};
  if (a.min >= 0) result.max = std::min(result.max, a.max);
  const Congruence x = congruence(a);
  const Congruence d = congruence(b);
  return with(result, {wide_gcd(x.modulus, wide_gcd(d.modulus, d.residue)), x.residue});
}

}  // namespace

Wide saturate_big(const Integer& value) {
  if (value.bit_length() > 120) return value.sign() < 0 ? -kInfinity : kInfinity;
  return Wide(floordiv(value, kLimb).small()) * kLimb + (value % kLimb).small();
}

Integer to_integer(Wide value) {
  if (fits_int64(value)) return static_cast<std::int64_t>(value);
  return to_integer(value / kLimb) * kLimb + static_cast<std::int64_t>(value % kLimb);
}

Range Range::congruent(Wide residue, std::int64_t modulus) { return with({}, {modulus, residue}); }

std::optional<Integer> Range::lower() const {
  return has_min() ? std::optional(to_integer(min)) : std::nullopt;
}

std::optional<Integer> Range::upper() const {
  return has_max() ? std::optional(to_integer(max)) : std::nullopt;
}

bool Range::contains(const Integer& value) const {
  const Wide near = saturate(value);
  if (is_finite(near)) return contains(near);
  return min <= near && near <= max && value % modulus == residue;
}

bool Range::contains(const Range& other) const {
  return min <= other.min && other.max <= max &&
         (modulus == 1 || other.remainder(modulus) == residue);
}

std::optional<std::int64_t> Range::remainder(std::int64_t divisor) const {
  if (is_point()) return static_cast<std::int64_t>(floor_remainder(min, divisor));
  if (modulus < divisor || modulus % divisor != 0) return std::nullopt;
  return residue % divisor;
}

Wide Range::nearest(Wide value) const {
  if (value <= min) return min;
  if (value >= max) return max;
  if (modulus == 1) return value;
  const Wide past = floor_remainder(value - residue, modulus);
  return 2 * past < modulus ? value - past : value - past + modulus;
}

Range operator-(const Range& a) {
  return {-a.max, -a.min, a.modulus, a.residue == 0 ? 0 : a.modulus - a.residue};
}

Range operator+(const Range& a, const Range& b) {
  const Range sum = Range::between(a.has_min() && b.has_min() ? a.min + b.min : -kInfinity,
                                   a.has_max() && b.has_max() ? a.max + b.max : kInfinity);
  if ((a.modulus == 1 && !a.is_point()) || (b.modulus == 1 && !b.is_point())) return sum;
  const Congruence x = congruence(a);
  const Congruence y = congruence(b);
  return with(sum, {wide_gcd(x.modulus, y.modulus), x.residue + y.residue});
}

Range operator*(const Range& a, const Range& b) {
  Range product;
  if (a.min >= 0 && b.min >= 0) {
    product = Range::between(times(a.min, b.min), times(a.max, b.max));
  } else {
    const auto ends = std::minmax(
        {times(a.min, b.min), times(a.min, b.max), times(a.max, b.min), times(a.max, b.max)});
    product = Range::between(ends.first, ends.second);
  }
  const Congruence x = congruence(a);
  const Congruence y = congruence(b);
  const Wide cross = wide_gcd(x.modulus * y.residue, y.modulus * x.residue);
  return with(product, {wide_gcd(x.modulus * y.modulus, cross), x.residue * y.residue});
}

Range power(const Range& base, unsigned degree) {
  if (degree == 1) return base;
  if (degree % 2 != 0) return Range::between(raised(base.min, degree), raised(base.max, degree));
  const Wide least = base.min > 0 ? base.min : std::max<Wide>(-base.max, 0);
  return Range::between(raised(least, degree), raised(std::max(-base.min, base.max), degree));
}

Range power(const Range& base, const Range& exponent) {
  if (exponent.max < 0) return {};
  const Wide largest = raised(std::max<Wide>({1, -base.min, base.max}), exponent.max);
  if (base.min <= 0) return Range::between(base.min == 0 ? 0 : -largest, largest);
  const Wide least = raised(base.min, std::max<Wide>(exponent.min, 0));
  return with(Range::between(least, largest), {base.is_point() ? least : 1, 0});
}

Range quotient(const Range& a, const Range& b) {
  if (b.min > 0) return quotient_by_positive(a, b);
  const Range above = positive_part(b);
  const Range below = positive_part(-b);
  if (below.is_empty()) return above.is_empty() ? Range{} : quotient_by_positive(a, above);
  const Range flipped = quotient_by_positive(-a, below);
  return above.is_empty() ? flipped : join(flipped, quotient_by_positive(a, above));
}

Range remainder(const Range& a, const Range& b) {
  const Range above = positive_part(b);
  const Range below = positive_part(-b);
  if (below.is_empty()) return above.is_empty() ? Range{} : remainder_by_positive(a, above);
  const Range flipped = -remainder_by_positive(-a, below);
  return above.is_empty() ? flipped : join(flipped, remainder_by_positive(a, above));
}

Range minimum(const Range& a, const Range& b) {
  return with({std::min(a.min, b.min), std::min(a.max, b.max)}, either(a, b));
}

Range maximum(const Range& a, const Range& b) {
  return with({std::max(a.min, b.min), std::max(a.max, b.max)}, either(a, b));
}

Range join(const Range& a, const Range& b) {
  return with({std::min(a.min, b.min), std::max(a.max, b.max)}, either(a, b));
}

Range meet(const Range& a, const Range& b) {
  const Range both{std::max(a.min, b.min), std::min(a.max, b.max)};
  if (b.modulus == 1) return with(both, {a.modulus, a.residue});
  if (a.modulus == 1) return with(both, {b.modulus, b.residue});
  // The Chinese remainder theorem.
  const Wide common = wide_gcd(a.modulus, b.modulus);
  if ((b.residue - a.residue) % common != 0) return kEmpty;
  const Wide rest = b.modulus / common;
  if (a.modulus * rest > kMaxModulus) return with(both, {a.modulus, a.residue});
  const Wide steps = (b.residue - a.residue) / common * inverse(a.modulus / common, rest) % rest;
  return with(both, {a.modulus * rest, a.residue + a.modulus * steps});
}

Range unscale(const Range& a, Wide factor) {
  if (factor < 0) return unscale(-a, -factor);
  if (factor == 1) return a;
  const Range result{a.has_min() ? ceil_quotient(a.min, factor) : a.min,
                     a.has_max() ? floor_quotient(a.max, factor) : a.max};
  const Wide common = wide_gcd(factor, a.modulus);
  if (a.residue % common != 0) return kEmpty;
  const Wide modulus = a.modulus / common;
  return with(result, {modulus, a.residue / common * inverse(factor / common, modulus)});
}

}  // namespace symshape::detail
