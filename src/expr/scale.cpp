#include "expr/scale.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace symshape::detail {
namespace {

constexpr Scale kAnyScale{std::numeric_limits<double>::infinity(), 0};

Scale either_scale(const Scale& a, const Scale& b) {
  return {std::max(a.most, b.most), std::min(a.least, b.least)};
}

Scale scale_of_power(const Scale& base, Expr exponent) {
  if (!exponent->is_constant()) return kAnyScale;
  const double one_end = std::pow(base.most, exponent->real);
  const double other_end = std::pow(base.least, exponent->real);
  if (!base.is_moderate() || std::isnan(exponent->real)) return kAnyScale;
  return {std::max(one_end, other_end), std::min(one_end, other_end)};
}

}  // namespace

Scale Scales::of(Expr number) {
  // Operands are older, so the table grows only for the outermost node.
  if (known_.size() <= number->id) known_.resize(number->id + std::size_t{1});
  if (known_[number->id].most < 0) {
    const Scale scale = number->type == Type::real
                            ? of_real(number)
                            : Scale{std::max(most_of_integer(number), 1.0), 1};
    known_[number->id] = std::isnan(scale.most) || std::isnan(scale.least) ? kAnyScale : scale;
  }
  return known_[number->id];
}

double Scales::most_of_integer(Expr integer) {
  const auto most = [&](std::size_t i) { return of(integer->operand(i)).most; };
  double result = std::fabs(integer->value.to_double());
  switch (integer->kind) {
    case Kind::symbol:
      return 0x1p63;
    case Kind::sum:
      for (std::size_t i = 0; i < integer->size; ++i) {
        result += std::fabs(integer->coefficient(i).to_double()) * most(i);
      }
      return result;
    case Kind::product:
      result = 1;
      for (std::size_t i = 0; i < integer->size; ++i) result *= most(i);
      return result;
    case Kind::floordiv:
    case Kind::shift_right:
      return most(0);
    case Kind::mod:
      return most(1);
    case Kind::pow:
      return std::pow(most(0), most(1));
    default:
      for (std::size_t i = integer->kind == Kind::select ? 1 : 0; i < integer->size; ++i) {
        result = std::max(result, most(i));
      }
      // An operation on bits can reach the next power of two, and rounding the next integer.
      return integer->kind >= Kind::bit_and ? 2 * result : result;
  }
}

Scale Scales::of_real(Expr real) {
  if (real->is_constant()) return {std::fabs(real->real), std::fabs(real->real)};
  if (real->kind == Kind::symbol) return kAnyScale;
  const Scale a = of(real->operand(real->kind == Kind::select ? 1 : 0));
  const Scale b = of(real->operand(real->size - 1));
  const double last_bit = std::min(a.least, b.least) * 0x1p-53;
  switch (real->kind) {
    case Kind::to_real:
    case Kind::real_copysign:
    case Kind::real_neg:
    case Kind::real_abs:
      return a;
    case Kind::select:
    case Kind::real_min:
    case Kind::real_max:
      return either_scale(a, b);
    case Kind::real_add:
    case Kind::real_sub:
    case Kind::real_mod:
      return {a.most + b.most, last_bit};
    case Kind::real_mul:
      return {a.most * b.most, a.least * b.least};
    case Kind::truediv:
      return {a.most, 1 / b.most};
    case Kind::real_div:
      return b.is_moderate() ? Scale{a.most / b.least, a.least / b.most} : kAnyScale;
    case Kind::real_floordiv:
      return b.is_moderate() ? Scale{a.most / b.least + 1, 1} : kAnyScale;
    case Kind::real_pow:
      return scale_of_power(a, real->operand(1));
    case Kind::real_round:
      return {2 * a.most, a.least / 2};
    case Kind::real_sqrt:
      return {std::sqrt(a.most), std::sqrt(a.least)};
    case Kind::real_exp:
    case Kind::real_cosh:
    case Kind::real_sinh:
      return {std::exp(a.most), 0};
    default:
      // No double is near enough to a pole of the tangent, the largest of the rest, to pass this.
      return a.is_moderate() ? Scale{0x1p70, 0} : kAnyScale;
  }
}

}  // namespace symshape::detail
