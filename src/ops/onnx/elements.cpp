#include "ops/onnx/elements.hpp"

#include <cmath>
#include <limits>

#include "base/integer.hpp"
#include "ops/onnx/float_sizes.hpp"
#include "ops/onnx/sizes.hpp"
#include "ops/parts/facts.hpp"

namespace symshape::onnx {
namespace {

bool is_wide_float(DType dtype) { return dtype == DType::float32 || dtype == DType::float64; }

/// `value`, if `dtype` holds it. That a size fits 32 bits becomes a guard, as models compute with
/// it.
Value stored_integer(OpContext& op, SymInt value, DType dtype) {
  using enum DType;
  if (dtype == int64) return value;
  const bool is_signed = dtype == int8 || dtype == int16 || dtype == int32;
  if (!is_signed && dtype != uint8 && dtype != uint16 && dtype != uint32 && dtype != uint64)
    return {};
  const int64_t bits = std::min<int64_t>(8 * item_size(dtype) - (is_signed ? 1 : 0), 62);
  const int64_t end = int64_t{1} << bits;
  if (!value.is_concrete() && bits > 30) {
    if (!is_signed && !evidently_at_least(op, value, 0)) return {};
    if (dtype == uint64) return value;
    const SymBool fits = value >= -end && value < end;
    // What does not fit at any size, or depends on data, is not followed.
    if (op.env().dependence(fits) == Dependence::data) return op.proves(fits) ? value : Value();
    return op.env().try_check(fits) ? value : Value();
  }
  const bool fits = detail::evident(op, value >= (is_signed ? -end : 0) && value < end);
  return fits ? Value(value) : Value();
}

Value stored_float(double value, DType dtype) {
  if (dtype == DType::float64) return value;
  if (dtype == DType::float32) {
    const bool fits = std::fabs(value) <= std::numeric_limits<float>::max();
    return fits ? Value(static_cast<double>(static_cast<float>(value))) : Value();
  }
  const bool is_half = dtype == DType::float16 || dtype == DType::bfloat16;
  return is_half && std::fabs(value) <= 256 && value == std::floor(value) ? Value(value) : Value();
}

SymBool compare_integers(OpContext& op, Binary operation, SymInt a, SymInt b) {
  switch (operation) {
    case Binary::less:
      return detail::folded(op, a < b);
    case Binary::less_or_equal:
      return detail::folded(op, a <= b);
    case Binary::greater:
      return detail::folded(op, a > b);
    case Binary::greater_or_equal:
      return detail::folded(op, a >= b);
    default:
      return detail::folded(op, a == b);
  }
}

/// Whether arithmetic on these constants could leave 64 bits.
bool may_overflow(Binary operation, SymInt a, SymInt b) {
  if (!a.is_concrete() || !b.is_concrete()) return false;
  const detail::Integer x = *a.concrete();
  const detail::Integer y = *b.concrete();
  if (operation == Binary::add) return !(x + y).is_small();
  if (operation == Binary::sub) return !(x - y).is_small();
  if (operation == Binary::mul) return !(x * y).is_small();
  return a.is(std::numeric_limits<int64_t>::min()) && b.is(-1);
}

std::optional<SymInt> compute_integer(OpContext& op, Binary operation, SymInt a, SymInt b) {
  if (may_overflow(operation, a, b)) return std::nullopt;
  switch (operation) {
    case Binary::add:
      return a + b;
    case Binary::sub:
      return a - b;
    case Binary::mul:
      return a * b;
    case Binary::min:
      return smaller(op, a, b);
    case Binary::max:
      return larger(op, a, b);
    case Binary::pow: {
      const int64_t exponent = b.concrete().value_or(-1);
      const double magnitude = std::fabs(static_cast<double>(a.concrete().value_or(4096)));
      if (exponent < 0 || std::pow(magnitude, exponent) > 0x1p52) return std::nullopt;
      return pow(a, b);
    }
    default:
      break;
  }
  if (b.is(0)) return std::nullopt;
  if (!evidently_at_least(op, b, 1)) op.require(b != 0, "it divides by zero");
  if (operation == Binary::mod) return a % b;
  if (evidently_at_least(op, b, 0) && (evidently_at_least(op, a, 0) || op.proves(a >= 0))) {
    return operation == Binary::div ? floordiv(a, b) : a % b;
  }
  return operation == Binary::div ? truncdiv(a, b) : truncmod(a, b);
}

Value compute_constants(Binary operation, double a, double b, DType dtype) {
  switch (operation) {
    case Binary::add:
      return stored_float(a + b, dtype);
    case Binary::sub:
      return stored_float(a - b, dtype);
    case Binary::mul:
      return stored_float(a * b, dtype);
    case Binary::div:
      return b != 0 ? stored_float(a / b, dtype) : Value();
    case Binary::fmod:
      return stored_float(std::fmod(a, b), dtype);
    case Binary::pow: {
      // Libraries agree only on a power that is exact.
      const double power = b == 0.5 ? std::sqrt(a) : std::pow(a, b);
      const bool whole = power == std::floor(power) && (b == 0.5 || b == std::floor(b));
      return whole && std::fabs(power) <= 0x1p24 ? stored_float(power, dtype) : Value();
    }
    case Binary::min:
    case Binary::max:
      if (std::isnan(a) || std::isnan(b)) return {};
      return (a < b) == (operation == Binary::min) ? a : b;
    case Binary::equal:
      return a == b;
    case Binary::less:
      return a < b;
    case Binary::less_or_equal:
      return a <= b;
    case Binary::greater:
      return a > b;
    case Binary::greater_or_equal:
      return a >= b;
    default:
      return {};
  }
}

bool is_finite_formula(SymFloat value) { return std::isfinite(value.concrete().value_or(0)); }

Value compute_floats(OpContext& op, Binary operation, SymFloat a, SymFloat b, DType dtype) {
  if (a.is_concrete() && b.is_concrete()) {
    return compute_constants(operation, *a.concrete(), *b.concrete(), dtype);
  }
  if (!is_finite_formula(a) || !is_finite_formula(b)) return {};
  if (operation >= Binary::equal) {
    const auto sides = to_comparable(op, a, b, dtype);
    return sides ? compare_integers(op, operation, sides->first, sides->second) : Value();
  }
  switch (operation) {
    case Binary::add:
      return a + b;
    case Binary::sub:
      return a - b;
    case Binary::mul:
      return a * b;
    case Binary::div:
      // Dividing by zero is no failure here, so it must not become a guard.
      return detail::evident(op, b != 0.0) ? a / b : Value();
    case Binary::min:
      return min(a, b);
    case Binary::max:
      return max(a, b);
    default:
      return {};
  }
}

Value compute_booleans(Binary operation, SymBool a, SymBool b) {
  if (operation == Binary::logical_and || operation == Binary::min) return a && b;
  if (operation == Binary::logical_or || operation == Binary::max) return a || b;
  const SymBool differ = (a && !b) || (!a && b);
  if (operation == Binary::logical_xor) return differ;
  return operation == Binary::equal ? !differ : Value();
}

Value from_integer(OpContext& op, SymInt value, DType to) {
  if (to == DType::boolean) return detail::folded(op, value != 0);
  if (is_integer(to)) return stored_integer(op, value, to);
  if (const std::optional<int64_t> constant = value.concrete()) {
    // Through a double it could round twice.
    return stored_float(to == DType::float32 ? static_cast<double>(static_cast<float>(*constant))
                                             : static_cast<double>(*constant),
                        to);
  }
  return is_wide_float(to) ? to_float(value) : Value();
}

Value rounded_element(OpContext& op, const Value& a, DType dtype, SymKind rounding) {
  const std::optional<SymInt> whole = to_integer(op, a.as_float(), dtype, rounding);
  return whole ? from_integer(op, *whole, dtype) : Value();
}

}  // namespace

Value compute_element(OpContext& op, Unary operation, const Value& a, DType dtype) {
  const auto with = [&](Binary binary, const Value& left, const Value& right) {
    return right.is_none() ? Value() : compute_element(op, binary, left, right, dtype);
  };
  switch (operation) {
    case Unary::neg:
      return with(Binary::mul, a, -1);
    case Unary::abs:
      return with(Binary::max, a, with(Binary::mul, a, -1));
    case Unary::relu:
      return with(Binary::max, a, 0);
    case Unary::sign:
      return is_integer(dtype) ? max(min(a.as_int(), 1), -1) : Value();
    case Unary::floor:
      return rounded_element(op, a, dtype, SymKind::floor);
    case Unary::ceil:
      return rounded_element(op, a, dtype, SymKind::ceil);
    case Unary::round:
      return rounded_element(op, a, dtype, SymKind::round);
    case Unary::reciprocal:
      return with(Binary::div, 1, a);
    case Unary::sqrt:
      if (!is_floating(dtype) || !detail::evident(op, a.as_float() >= 0.0)) return {};
      if (!a.as_float().is_concrete()) return sqrt(a.as_float());
      return stored_float(std::sqrt(*a.as_float().concrete()), dtype);
    case Unary::logical_not:
      return dtype == DType::boolean ? !a.as_bool() : Value();
  }
  return {};
}

Value compute_element(OpContext& op, Binary operation, const Value& a, const Value& b,
                      DType dtype) {
  if (dtype == DType::boolean) return compute_booleans(operation, a.as_bool(), b.as_bool());
  if (operation >= Binary::logical_and) return {};
  if (is_floating(dtype)) return compute_floats(op, operation, a.as_float(), b.as_float(), dtype);
  if (operation >= Binary::equal) return compare_integers(op, operation, a.as_int(), b.as_int());
  const std::optional<SymInt> result = compute_integer(op, operation, a.as_int(), b.as_int());
  return result ? stored_integer(op, *result, dtype) : Value();
}

Value cast_element(OpContext& op, const Value& element, DType from, DType to) {
  if (element.is_none() || from == to) return element;
  if (!is_floating(from)) return from_integer(op, element.as_int(), to);
  const SymFloat value = element.as_float();
  if (to == DType::boolean) {
    const Value is_zero = compute_floats(op, Binary::equal, value, 0.0, from);
    return is_zero.is_none() ? Value() : !is_zero.as_bool();
  }
  if (is_integer(to)) {
    const std::optional<SymInt> whole = to_integer(op, value, from, SymKind::trunc);
    return whole ? stored_integer(op, *whole, to) : Value();
  }
  if (value.is_concrete()) return stored_float(*value.concrete(), to);
  const std::optional<SymFloat> converted =
      is_wide_float(to) ? to_precision(op, value, from, to) : std::nullopt;
  return converted ? *converted : Value();
}

Value select_element(SymBool condition, const Value& then, const Value& otherwise) {
  if (condition.is_concrete()) return condition.is(true) ? then : otherwise;
  if (then.is_none() || otherwise.is_none()) return {};
  if (then.kind() == Value::Kind::boolean) {
    return (condition && then.as_bool()) || (!condition && otherwise.as_bool());
  }
  if (then.kind() == Value::Kind::integer)
    return select(condition, then.as_int(), otherwise.as_int());
  const bool finite = is_finite_formula(then.as_float()) && is_finite_formula(otherwise.as_float());
  const bool differ = !then.as_float().identical(otherwise.as_float());
  // Only wide floats may be symbolic, and the dtype is not known here.
  const bool symbolic = !then.as_float().is_concrete() || !otherwise.as_float().is_concrete();
  if (!differ) return then;
  return finite && symbolic ? select(condition, then.as_float(), otherwise.as_float()) : Value();
}

}  // namespace symshape::onnx
