#include "ops/onnx/float_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <symshape/build.hpp>
#include <utility>
#include <vector>

#include "ops/onnx/sizes.hpp"

namespace symshape::onnx {
namespace {

/// `float32` holds every integer up to this.
constexpr int64_t kExactInFloat32 = int64_t{1} << 24;
constexpr int64_t kLargestDenominator = 1024;
constexpr int kDeepestFormula = 10;

struct Ratio {
  SymInt numerator;
  /// Positive. In a ratio that is held exactly, a constant power of 2.
  SymInt denominator = 1;
};

/// A constant that is a short binary fraction.
std::optional<Ratio> binary_fraction(double value) {
  for (int64_t denominator = 1; denominator <= kLargestDenominator; denominator *= 2) {
    const double numerator = value * static_cast<double>(denominator);
    if (!(std::fabs(numerator) <= kExactInFloat32)) break;
    if (numerator == std::floor(numerator)) return Ratio{std::llround(numerator), denominator};
  }
  return std::nullopt;
}

/// The short fraction, such as 7/10, that a positive `float32` stands for in a product that is then
/// floored. Were `value` further below it, a product that should be whole could round to less.
std::optional<Ratio> short_fraction(double value) {
  if (!(value > 0 && value <= kLargestDenominator)) return std::nullopt;
  for (int64_t denominator = 1; denominator <= kLargestDenominator; ++denominator) {
    const double product = value * static_cast<double>(denominator);
    const double numerator = std::round(product);
    const double excess = product - numerator;
    if (excess >= -0x1p-25 * numerator && excess <= 0x1p-24 * numerator) {
      return Ratio{std::llround(numerator), denominator};
    }
  }
  return std::nullopt;
}

/// Brings two exact ratios to one denominator.
void align(Ratio& a, Ratio& b) {
  const SymInt common = max(a.denominator, b.denominator);
  a = {a.numerator * floordiv(common, a.denominator), common};
  b = {b.numerator * floordiv(common, b.denominator), common};
}

/// Reads a formula as a ratio of integers, and collects the bounds under which that is right.
class RatioReader {
 public:
  RatioReader(OpContext& op, DType dtype) : op_(op), dtype_(dtype) {}

  /// The ratio that the formula is, if no step rounds.
  std::optional<Ratio> exact(const SymValue& formula, int depth = 0) {
    if (const SymInt* integer = std::get_if<SymInt>(&formula)) return bounded({*integer});
    const SymFloat value = std::get<SymFloat>(formula);
    if (value.is_concrete()) return binary_fraction(*value.concrete());
    if (depth > kDeepestFormula) return std::nullopt;
    const SymKind kind = value.kind();
    const std::vector<SymValue> parts = value.operands();
    if (parts.empty()) return std::nullopt;
    const std::size_t first = kind == SymKind::select ? 1 : 0;
    std::optional<Ratio> result = exact(parts[first], depth + 1);
    if (!result || kind == SymKind::to_float) return result;
    if (kind == SymKind::neg) return Ratio{-result->numerator, result->denominator};
    if (kind == SymKind::abs) return Ratio{abs(result->numerator), result->denominator};
    if (parts.size() == 1) return std::nullopt;
    for (std::size_t i = first + 1; i < parts.size() && result; ++i) {
      const std::optional<Ratio> next = exact(parts[i], depth + 1);
      result = next ? combined(kind, *result, *next, parts[0]) : std::nullopt;
    }
    return result;
  }

  /// A ratio that `rounding` takes to the same integer as the formula. Only its last step may
  /// round.
  std::optional<Ratio> near(SymFloat value, SymKind rounding) {
    if (const std::optional<Ratio> ratio = exact(value)) return ratio;
    limits_.clear();
    const std::vector<SymValue> parts = value.operands();
    if (parts.size() != 2 || rounding == SymKind::round) return std::nullopt;
    if (value.kind() == SymKind::truediv) return quotient(parts[0], parts[1]);
    if (value.kind() != SymKind::mul || rounding == SymKind::ceil) return std::nullopt;
    const bool scale_is_first = std::get<SymFloat>(parts[0]).is_concrete();
    return scaled(parts[scale_is_first ? 1 : 0], std::get<SymFloat>(parts[scale_is_first ? 0 : 1]));
  }

  /// Sizes are taken to be too small to round in a double.
  void require_limits() const {
    if (dtype_ == DType::float64) return;
    for (const auto& [number, limit] : limits_) {
      if (evident_bounds(op_.env(), number).max.value_or(limit + 1) > limit)
        op_.require(number <= limit, "{} is too large for float32", number);
      require_at_least(op_, number, -limit, "a size in float32");
    }
  }

 private:
  std::optional<Ratio> bounded(const Ratio& ratio, int64_t limit = kExactInFloat32) {
    if (std::abs(ratio.numerator.concrete().value_or(0) / 2) >= limit / 2) return std::nullopt;
    limits_.emplace_back(ratio.numerator, limit);
    return ratio;
  }

  std::optional<Ratio> combined(SymKind kind, Ratio a, Ratio b, const SymValue& condition) {
    if (kind == SymKind::truediv) {
      const std::optional<int64_t> divisor = b.numerator.concrete();
      const auto inverse = divisor
                               ? binary_fraction(static_cast<double>(*b.denominator.concrete()) /
                                                 static_cast<double>(*divisor))
                               : std::nullopt;
      if (!inverse ||
          !(inverse->numerator * *divisor).identical(inverse->denominator * b.denominator)) {
        return std::nullopt;
      }
      return combined(SymKind::mul, a, *inverse, condition);
    }
    if (kind == SymKind::mul) {
      const SymInt denominator = a.denominator * b.denominator;
      if (*denominator.concrete() > kExactInFloat32) return std::nullopt;
      return bounded({a.numerator * b.numerator, denominator});
    }
    align(a, b);
    switch (kind) {
      case SymKind::add:
        return bounded({a.numerator + b.numerator, a.denominator});
      case SymKind::sub:
        return bounded({a.numerator - b.numerator, a.denominator});
      case SymKind::min:
        return Ratio{smaller(op_, a.numerator, b.numerator), a.denominator};
      case SymKind::max:
        return Ratio{larger(op_, a.numerator, b.numerator), a.denominator};
      case SymKind::select:
        return Ratio{select(std::get<SymBool>(condition), a.numerator, b.numerator), a.denominator};
      default:
        return std::nullopt;
    }
  }

  /// A quotient that is not whole lies at least one part in its numerator from every integer, so
  /// its rounding reaches none.
  std::optional<Ratio> quotient(const SymValue& dividend, const SymValue& divisor) {
    std::optional<Ratio> a = exact(dividend);
    std::optional<Ratio> b = exact(divisor);
    if (!a || !b) return std::nullopt;
    align(*a, *b);
    if (op_.proves(b->numerator > 0)) return bounded({a->numerator, b->numerator});
    if (op_.proves(b->numerator < 0)) return bounded({-a->numerator, -b->numerator});
    return std::nullopt;
  }

  std::optional<Ratio> scaled(const SymValue& factor, SymFloat scale) {
    if (!scale.is_concrete() || dtype_ != DType::float32) return std::nullopt;
    const std::optional<Ratio> a = exact(factor);
    const std::optional<Ratio> b = short_fraction(*scale.concrete());
    if (!a || !b || b->numerator.concrete() > 16 || !op_.proves(a->numerator >= 0)) {
      return std::nullopt;
    }
    return bounded({a->numerator * b->numerator, a->denominator * b->denominator},
                   kExactInFloat32 / 4);
  }

  OpContext& op_;
  DType dtype_;
  std::vector<std::pair<SymInt, int64_t>> limits_;
};

/// Veltkamp's splitting, which rounds a double to 24 bits, and to the even one on a tie.
SymFloat rounded_to_float32(SymFloat value) {
  const SymFloat spread = value * SymFloat(0x1p29 + 1);
  return spread - (spread - value);
}

/// The double that a `float32` formula gives. Each rounding triples the text, so few are followed.
std::optional<SymFloat> spelt_out(OpContext& op, SymFloat value, int roundings_left = 3) {
  if (const std::optional<double> constant = value.concrete()) {
    // A few steps from these cannot leave the range of `float32`.
    const bool moderate = std::fabs(*constant) < 0x1p24 && std::fabs(*constant) > 0x1p-24;
    return moderate || *constant == 0 ? std::optional(value) : std::nullopt;
  }
  if (RatioReader reader(op, DType::float32); reader.exact(value)) {
    reader.require_limits();
    return value;
  }
  const std::vector<SymValue> parts = value.operands();
  if (parts.empty() || !std::holds_alternative<SymFloat>(parts[0])) return std::nullopt;
  roundings_left -= std::max<int>(static_cast<int>(parts.size()) - 1, 1);
  if (roundings_left < 0) return std::nullopt;
  const SymKind kind = value.kind();
  std::optional<SymFloat> result = spelt_out(op, std::get<SymFloat>(parts[0]), roundings_left);
  if (result && kind == SymKind::sqrt) return rounded_to_float32(sqrt(*result));
  if (parts.size() == 1) return std::nullopt;
  for (std::size_t i = 1; i < parts.size() && result; ++i) {
    const std::optional<SymFloat> next =
        spelt_out(op, std::get<SymFloat>(parts[i]), roundings_left);
    if (!next) return std::nullopt;
    result = std::get<SymFloat>(build(op.env(), kind, {*result, *next}));
    if (kind != SymKind::min && kind != SymKind::max) result = rounded_to_float32(*result);
  }
  return result;
}

std::optional<SymInt> constant_to_integer(double value, SymKind rounding) {
  if (!(std::fabs(value) < 0x1p63)) return std::nullopt;
  if (rounding == SymKind::floor) value = std::floor(value);
  if (rounding == SymKind::ceil) value = std::ceil(value);
  if (rounding == SymKind::round) value = std::nearbyint(value);
  return static_cast<int64_t>(value);
}

SymInt ratio_to_integer(const Ratio& ratio, SymKind rounding) {
  const auto [n, d] = ratio;
  if (d.is(1)) return n;
  if (rounding == SymKind::floor) return floordiv(n, d);
  if (rounding == SymKind::ceil) return ceildiv(n, d);
  if (rounding == SymKind::trunc) return truncdiv(n, d);
  // Half goes up, but not where that gives an odd number.
  return floordiv(2 * n + d - 1 + floordiv(n, d) % 2, 2 * d);
}

}  // namespace

std::optional<SymInt> to_integer(OpContext& op, SymFloat value, DType dtype, SymKind rounding) {
  if (value.is_concrete()) return constant_to_integer(*value.concrete(), rounding);
  RatioReader reader(op, dtype);
  if (const std::optional<Ratio> ratio = reader.near(value, rounding)) {
    reader.require_limits();
    return ratio_to_integer(*ratio, rounding);
  }
  const std::optional<SymFloat> real = to_precision(op, value, dtype, DType::float64);
  if (!real) return std::nullopt;
  return std::get<SymInt>(build(op.env(), rounding, {*real}));
}

std::optional<SymFloat> to_precision(OpContext& op, SymFloat value, DType from, DType to) {
  if (from == to) return value;
  if (to == DType::float64) return spelt_out(op, value);
  // Rounding one step twice, to a double and then to `float32`, is the same as rounding it once.
  RatioReader reader(op, to);
  const bool is_one_step = reader.exact(value) ||
                           (value.kind() == SymKind::truediv && reader.near(value, SymKind::floor));
  return to == DType::float32 && is_one_step ? std::optional(value) : std::nullopt;
}

std::optional<std::pair<SymInt, SymInt>> to_comparable(OpContext& op, SymFloat a, SymFloat b,
                                                       DType dtype) {
  RatioReader reader(op, dtype);
  std::optional<Ratio> left = reader.exact(a);
  std::optional<Ratio> right = reader.exact(b);
  if (!left || !right) return std::nullopt;
  reader.require_limits();
  align(*left, *right);
  return std::pair(left->numerator, right->numerator);
}

std::optional<SymInt> scaled_size(OpContext& op, SymInt size, SymFloat scale) {
  if (const std::optional<double> factor = scale.concrete()) {
    op.require(*factor > 0, "a scale must be positive");
    if (const std::optional<Ratio> ratio = binary_fraction(*factor)) {
      return floordiv(size * ratio->numerator, ratio->denominator);
    }
    if (const std::optional<int64_t> count = size.concrete()) {
      return constant_to_integer(static_cast<float>(*count) * static_cast<float>(*factor),
                                 SymKind::floor);
    }
  }
  return to_integer(op, to_float(size) * scale, DType::float32, SymKind::floor);
}

}  // namespace symshape::onnx
