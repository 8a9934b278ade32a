#pragma once

#include <algorithm>

namespace symshape::passes {

using Wide = __int128;

/// Inclusive bounds that follow from the form of a term. They spare the solver most questions
/// about wrapping and signs.
struct Interval {
  /// An interval that reaches this far says nothing.
  static constexpr Wide kFar = Wide(1) << 100;

  Wide min = -kFar;
  Wide max = kFar;

  static Interval of_signed(unsigned width) {
    const Wide half = Wide(1) << (width - 1);
    return {-half, half - 1};
  }
  static Interval of_unsigned(unsigned width) { return {0, (Wide(1) << width) - 1}; }

  bool is_bounded() const { return -kFar < min && max < kFar; }
  bool within(const Interval& other) const { return other.min <= min && max <= other.max; }
  Wide magnitude() const { return std::max(-min, max); }
  /// The part inside `limits`, or all of those if there is none.
  Interval cut_to(const Interval& limits) const {
    const Interval both{std::max(min, limits.min), std::min(max, limits.max)};
    return is_bounded() && both.min <= both.max ? both : limits;
  }
};

inline Interval operator+(const Interval& a, const Interval& b) {
  return a.is_bounded() && b.is_bounded() ? Interval{a.min + b.min, a.max + b.max} : Interval();
}

inline Interval operator-(const Interval& a, const Interval& b) {
  return a + Interval{-b.max, -b.min};
}

inline Interval operator*(const Interval& a, const Interval& b) {
  Wide reach = 0;
  if (!a.is_bounded() || !b.is_bounded() ||
      __builtin_mul_overflow(a.magnitude(), b.magnitude(), &reach) || reach >= Interval::kFar) {
    return {};
  }
  const auto [min, max] = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
  return {min, max};
}

/// Holds the quotients under any rounding. Both are bounded.
inline Interval quotients(const Interval& a, const Interval& b) {
  if (b.min <= 0) return {-a.magnitude(), a.magnitude()};
  return {a.min < 0 ? (a.min - b.min + 1) / b.min : a.min / b.max,
          a.max > 0 ? (a.max + b.min - 1) / b.min : a.max / b.max};
}

inline Interval either(const Interval& a, const Interval& b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

}  // namespace symshape::passes
