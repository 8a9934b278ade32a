// Where Python computes an operation without raising an error.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "expr/arena.hpp"
#include "expr/operations.hpp"

namespace symshape::detail {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr double kLargestReal = std::numeric_limits<double>::max();

// The double furthest from `good` towards `bad` at which `function` has a value. Neither is
// negative, so their bits are in order.
template <class Function>
double last_with_value(double good, double bad, Function function) {
  auto inside = std::bit_cast<std::int64_t>(good);
  auto outside = std::bit_cast<std::int64_t>(bad);
  while (std::abs(outside - inside) > 1) {
    const std::int64_t middle = inside + (outside - inside) / 2;
    (function(std::bit_cast<double>(middle)) ? inside : outside) = middle;
  }
  return std::bit_cast<double>(inside);
}

class RealDomain {
 public:
  RealDomain(Arena& arena, Scales& scales) : arena_(arena), scales_(scales) {}

  Expr of(Kind kind, Expr a, Expr b) {
    const auto function = [&](double x) {
      return apply_real(real_op_of(kind), x, b ? b->real : 0);
    };
    switch (kind) {
      case Kind::to_real:
        return quotient_fits(a, arena_.integer(1));
      case Kind::truediv:
        return arena_.logical_and(arena_.domain(Kind::floordiv, a, b), quotient_fits(a, b));
      case Kind::real_div:
      case Kind::real_floordiv:
      case Kind::real_mod:
        return arena_.ne(b, arena_.real(0));
      case Kind::real_pow:
        return arena_.logical_and(power_is_real(a, b), power_fits(a, b));
      case Kind::real_sqrt:
        return not_below(a, 0);
      case Kind::real_log:
      case Kind::real_log2:
        return arena_.logical_not(arena_.le(a, arena_.real(0)));
      case Kind::real_asin:
      case Kind::real_acos:
        return arena_.logical_and(not_below(a, -1), not_above(a, 1));
      case Kind::real_cos:
      case Kind::real_sin:
      case Kind::real_tan:
        return scales_.of(a).is_moderate() ? arena_.boolean(true)
                                           : not_above(size_of(a), kLargestReal);
      case Kind::real_exp:
        return stays_finite(a, function);
      case Kind::real_cosh:
      case Kind::real_sinh:
      case Kind::real_round:
        return stays_finite(size_of(a), function);
      default:
        return is_rounding(kind) ? is_finite(a) : arena_.boolean(true);
    }
  }

 private:
  // These two also hold for a NaN.
  Expr not_below(Expr x, double bound) {
    return arena_.logical_not(arena_.lt(x, arena_.real(bound)));
  }
  Expr not_above(Expr x, double bound) {
    return arena_.logical_not(arena_.gt(x, arena_.real(bound)));
  }

  Expr size_of(Expr x) { return arena_.real_op(Kind::real_abs, x); }

  Expr is_finite(Expr x) {
    return scales_.of(x).is_moderate() ? arena_.boolean(true)
                                       : arena_.lt(size_of(x), arena_.real(kInfinite));
  }

  Expr quotient_fits(Expr a, Expr b) {
    if (scales_.of(a).is_moderate()) return arena_.boolean(true);
    // Halfway from the largest double to the next power of two, which is where a tie goes.
    const Integer limit = pow(Integer(2), 1024) - pow(Integer(2), 970);
    return arena_.lt(arena_.abs(a), arena_.mul(arena_.abs(b), limit));
  }

  // For a `function` that has a value at 0 and below, and overflows from some finite `x` on.
  template <class Function>
  Expr stays_finite(Expr x, Function function) {
    const double most = std::min(2 * scales_.of(x).most, kLargestReal);
    if (function(most)) return arena_.boolean(true);
    const Expr fits = not_above(x, last_with_value(0, most, function));
    if (scales_.of(x).is_moderate()) return fits;
    return arena_.logical_or(fits, arena_.eq(x, arena_.real(kInfinite)));
  }

  Expr is_minus_infinity(Expr x) {
    return scales_.of(x).is_moderate() ? arena_.boolean(false)
                                       : arena_.eq(x, arena_.real(-kInfinite));
  }

  // Among finite numbers, zero has no negative power, and a negative number no fractional one.
  Expr power_is_real(Expr a, Expr b) {
    const Expr zero = arena_.real(0);
    const Expr no_pole[] = {arena_.ne(a, zero), not_below(b, 0), is_minus_infinity(b)};
    const Expr is_whole = b->kind == Kind::to_real
                              ? arena_.boolean(true)
                              : not_above(arena_.real_op(Kind::real_mod, b, arena_.real(1)), 0);
    const Expr not_complex[] = {not_below(a, 0), is_whole, is_minus_infinity(a)};
    const Expr first = arena_.connective(Kind::logical_or, no_pole);
    return arena_.logical_and(first, arena_.connective(Kind::logical_or, not_complex));
  }

  Expr power_fits(Expr a, Expr b) {
    if (b->is_constant()) {
      const auto raised = [&](double base) { return apply_real(RealOp::pow, base, b->real); };
      if (!(b->real < 0)) return stays_finite(size_of(a), raised);
      const double least = std::max(scales_.of(a).least / 2, std::nextafter(0.0, 1.0));
      if (raised(least)) return arena_.boolean(true);
      return not_below(size_of(a), last_with_value(1, least, raised));
    }
    if (a->is_constant()) {
      const double base = std::fabs(a->real);
      if (base == 0) return arena_.boolean(true);
      return stays_finite(base < 1 ? arena_.real_op(Kind::real_neg, b) : b, [&](double exponent) {
        return apply_real(RealOp::pow, base, base < 1 ? -exponent : exponent);
      });
    }
    // No closed form is exact here. The margin covers the rounding of the logarithm and product.
    const Expr bits =
        arena_.real_op(Kind::real_mul, b, arena_.real_op(Kind::real_log2, size_of(a)));
    const Expr cases[] = {arena_.eq(a, arena_.real(0)), arena_.eq(b, arena_.real(1)),
                          arena_.logical_not(is_finite(a)), arena_.logical_not(is_finite(b)),
                          arena_.lt(bits, arena_.real(1023.999999999999))};
    return arena_.connective(Kind::logical_or, cases);
  }

  Arena& arena_;
  Scales& scales_;
};

}  // namespace

Expr Arena::domain(Kind kind, Expr a, Expr b) {
  if (kind == Kind::floordiv || kind == Kind::mod) {
    return b->is_constant() ? boolean(!b->value.is_zero()) : ne(b, integer(0));
  }
  if (kind == Kind::pow || kind == Kind::shift_right) return compare_to_zero(Kind::ge, b);
  if (kind < Kind::floor || kind > Kind::real_log2) return boolean(true);
  return RealDomain(*this, scales_).of(kind, a, b);
}

}  // namespace symshape::detail
