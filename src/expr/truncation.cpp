#include "expr/truncation.hpp"

namespace symshape::detail {
namespace {

// The two agree where `a` is 0. Selects are nested so that knowing either sign removes one.
Expr choose_by_signs(Arena& arena, Expr a, Expr b, Expr if_alike, Expr if_opposite) {
  const Expr zero = arena.integer(0);
  const Expr a_has_no_sign = arena.ge(a, zero);
  const Expr by_positive = arena.select(a_has_no_sign, if_alike, if_opposite);
  const Expr by_negative = arena.select(a_has_no_sign, if_opposite, if_alike);
  return arena.select(arena.ge(b, zero), by_positive, by_negative);
}

}  // namespace

Expr truncated_quotient(Arena& arena, Expr a, Expr b) {
  const Expr down = arena.floordiv(a, b);
  return choose_by_signs(arena, a, b, down, arena.ceildiv(a, b));
}

Expr truncated_remainder(Arena& arena, Expr a, Expr b) {
  const Expr down = arena.mod(a, b);
  return choose_by_signs(arena, a, b, down, arena.neg(arena.mod(arena.neg(a), b)));
}

}  // namespace symshape::detail
