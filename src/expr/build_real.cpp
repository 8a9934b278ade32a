// Floats. Only rewrites that keep every bit of the result are made.
#include <cmath>
#include <symshape/error.hpp>

#include "expr/arena.hpp"
#include "expr/operations.hpp"

namespace symshape::detail {
namespace {

template <class Number>
Number required(std::optional<Number> result) {
  if (!result) throw Error(ErrorKind::arithmetic, "a float operation has no finite real result");
  return *std::move(result);
}

bool is_real(Expr expr, double value) {
  return expr->is_constant() && expr->type == Type::real && expr->real == value;
}

// The integer that compares with the finite constant `bound` as `expr` does, or null. Rounding to a
// double is monotone, and moves no integer across a bound below 2**53.
Expr integer_behind(Expr expr, double bound) {
  if (expr->type == Type::integer) return expr;
  return expr->kind == Kind::to_real && std::fabs(bound) < 0x1p53 ? expr->operand(0) : nullptr;
}

}  // namespace

Expr Arena::real_op(Kind kind, Expr a) {
  if (kind == Kind::to_real) {
    return a->is_constant() ? real(required(divide_to_real(a->value, 1)))
                            : node(kind, Type::real, a);
  }
  if (is_rounding(kind)) {
    return a->is_constant() ? integer(required(round_real(rounding_of(kind), a->real)))
                            : node(kind, Type::integer, a);
  }
  if (a->is_constant()) return real(required(apply_real(real_op_of(kind), a->real)));
  if (kind == Kind::real_neg && a->kind == Kind::real_neg) return a->operand(0);
  if (kind == Kind::real_abs && a->kind == Kind::real_abs) return a;
  return node(kind, Type::real, a);
}

Expr Arena::real_op(Kind kind, Expr a, Expr b) {
  const bool divides = kind == Kind::truediv || kind == Kind::real_div ||
                       kind == Kind::real_floordiv || kind == Kind::real_mod;
  if (divides && (b->is(0) || is_real(b, 0))) {
    throw Error(ErrorKind::arithmetic, "division by zero");
  }
  if (a->is_constant() && b->is_constant()) {
    return real(required(kind == Kind::truediv ? divide_to_real(a->value, b->value)
                                               : apply_real(real_op_of(kind), a->real, b->real)));
  }
  if (kind == Kind::truediv && b->is(1)) return real_op(Kind::to_real, a);
  if (kind == Kind::real_mul && is_real(a, 1)) return b;
  if ((kind == Kind::real_mul || kind == Kind::real_div) && is_real(b, 1)) return a;
  if ((kind == Kind::real_min || kind == Kind::real_max) && a == b) return a;
  return node(kind, Type::real, a, b);
}

Expr Arena::nearest_quotient(Expr a, const Integer& b) {
  const Integer half = floordiv(integer(b), 2)->value;
  if (2 * half != b) return floordiv(add(a, half), b);
  // A tie goes up just from an odd quotient.
  const Expr is_odd = mod(floordiv(a, b), 2);
  return floordiv(add(add(a, half - 1), is_odd), b);
}

Expr Arena::compare_reals(Kind kind, Expr a, Expr b) {
  if (a->is_constant() && b->is_constant() && a->type == Type::real && b->type == Type::real) {
    return boolean(order_satisfies(kind, a->real <=> b->real));
  }
  for (Expr* const side : {&a, &b}) {
    const Expr operand = *side;
    const Expr other = side == &a ? b : a;
    if (operand->is_constant() && operand->type == Type::integer && !other->is_constant() &&
        std::is_eq(compare_exactly(operand->value, operand->value.to_double()))) {
      *side = real(operand->value.to_double());
    }
  }

  const bool bound_is_right = b->is_constant() && b->type == Type::real;
  if (bound_is_right || (a->is_constant() && a->type == Type::real)) {
    const double bound = (bound_is_right ? b : a)->real;
    const Expr other = bound_is_right ? a : b;
    if (std::isnan(bound) || (std::isinf(bound) && other->type == Type::integer)) {
      return boolean(order_satisfies(kind, bound_is_right ? 0.0 <=> bound : bound <=> 0.0));
    }
    if (const Expr n = integer_behind(other, bound)) {
      const auto whole = [&](bool up) {
        return integer(Integer::from_double(up ? std::ceil(bound) : std::floor(bound)));
      };
      if (kind == Kind::real_eq) {
        return std::floor(bound) == bound ? eq(n, whole(false)) : boolean(false);
      }
      if (kind == Kind::real_lt) return bound_is_right ? lt(n, whole(true)) : gt(n, whole(false));
      return bound_is_right ? le(n, whole(false)) : ge(n, whole(true));
    }
  }
  if (kind == Kind::real_lt && a == b) return boolean(false);
  if (kind == Kind::real_eq && (a->is_constant() || (!b->is_constant() && b->id < a->id))) {
    std::swap(a, b);
  }
  return node(kind, Type::boolean, a, b);
}

}  // namespace symshape::detail
