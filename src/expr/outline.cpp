#include "expr/outline.hpp"

#include <algorithm>
#include <optional>

#include "expr/operations.hpp"
#include "expr/summands.hpp"

namespace symshape::detail {
namespace {

// What is added and what is subtracted, each without its sign.
struct SignedParts {
  std::vector<Term> added;
  std::vector<Term> subtracted;
};

SignedParts by_sign(Arena& arena, const std::vector<Summand>& summands) {
  SignedParts parts;
  for (const Summand& summand : summands) {
    (summand.coefficient.sign() > 0 ? parts.added : parts.subtracted)
        .push_back({abs(summand.coefficient), summand.product(arena)});
  }
  return parts;
}

Outline outline_product(Arena& arena, Summand summand) {
  if (summand.coefficient == -1) return {SymKind::neg, {summand.product(arena)}};
  summand.put_long_sums_first();
  if (summand.coefficient != 1) {
    summand.factors.insert(summand.factors.begin(), arena.integer(summand.coefficient));
  }
  return {SymKind::mul, std::move(summand.factors)};
}

// `(h + 1) // 2 - 1` as `(h - 1) // 2`.
std::optional<Outline> as_one_division(Arena& arena, Expr sum) {
  const Terms terms(sum);
  if (terms.size() != 1 || terms.coefficient(0) != 1) return std::nullopt;
  const Expr division = terms.monomial(0);
  if (!division->is_constant_division()) return std::nullopt;
  const Expr dividend = division->operand(0);
  const Expr divisor = division->operand(1);
  if (Terms(dividend).constant().is_zero()) return std::nullopt;
  return Outline{SymKind::floordiv,
                 {arena.add(dividend, terms.constant() * divisor->value), divisor}};
}

Outline outline_polynomial(Arena& arena, Expr polynomial) {
  if (polynomial->is_group()) return outline_polynomial(arena, polynomial->operand(0));
  if (std::optional<Outline> division = as_one_division(arena, polynomial)) return *division;
  Summands sum = summands_of(arena, polynomial);
  factor_summands(arena, sum.terms);
  if (sum.terms.size() == 1 && sum.constant.is_zero()) {
    const Summand& only = sum.terms[0];
    if (only.coefficient != 1 || only.factors.size() > 1) return outline_product(arena, only);
    return {SymKind::mod, {only.dividend, arena.integer(only.modulus)}};
  }
  const SignedParts parts = by_sign(arena, sum.terms);
  const int sign = sum.constant.sign();
  if (!parts.subtracted.empty() || sign < 0) {
    const Expr added = arena.sum(parts.added, sign > 0 ? sum.constant : Integer());
    const Expr subtracted = arena.sum(parts.subtracted, sign < 0 ? -sum.constant : Integer());
    if (added->is(0)) return {SymKind::neg, {subtracted}};
    return {SymKind::sub, {added, subtracted}};
  }
  Outline result{SymKind::add, {}};
  for (const Term& term : parts.added) {
    result.operands.push_back(arena.mul(term.expr, term.coefficient));
  }
  if (sign > 0) result.operands.push_back(arena.integer(sum.constant));
  return result;
}

Outline outline_comparison(Arena& arena, Expr comparison) {
  const Summands sum = summands_of(arena, comparison->operand(0));
  const auto [more, less] = by_sign(arena, sum.terms);
  const bool is_order = comparison->kind == Kind::ge;
  if (is_order && sum.constant == -1 && !more.empty() && !less.empty()) {
    return {SymKind::lt, {arena.sum(less), arena.sum(more)}};
  }
  const bool joins_more = more.empty() || (!less.empty() && sum.constant.sign() > 0);
  const Expr high = arena.sum(more, joins_more ? sum.constant : Integer());
  const Expr low = arena.sum(less, joins_more ? Integer() : -sum.constant);
  if (is_order) return {SymKind::le, {low, high}};
  const SymKind kind = comparison->kind == Kind::eq ? SymKind::eq : SymKind::ne;
  return more.empty() ? Outline{kind, {low, high}} : Outline{kind, {high, low}};
}

Outline as_held(SymKind kind, Expr expr) {
  return {kind, {expr->operands().begin(), expr->operands().end()}};
}

Outline with_constant_last(SymKind kind, Expr expr) {
  Outline result = as_held(kind, expr);
  std::stable_partition(result.operands.begin(), result.operands.end(),
                        [](Expr operand) { return !operand->is_constant(); });
  return result;
}

Outline outline_maximum(Arena& arena, Expr maximum) {
  const Expr a = maximum->operand(0);
  const Expr b = maximum->operand(1);
  if (maximum->size == 2 && a->symbol_mask == b->symbol_mask && arena.add(a, b)->is(0)) {
    return {SymKind::abs, {Terms(a).coefficient(0).sign() > 0 ? a : b}};
  }
  return with_constant_last(SymKind::max, maximum);
}

}  // namespace

Outline outline(Arena& arena, Expr expr) {
  switch (expr->kind) {
    case Kind::constant:
      return {SymKind::constant, {}};
    case Kind::symbol:
      break;
    case Kind::sum:
    case Kind::product:
      return outline_polynomial(arena, expr);
    case Kind::ge:
    case Kind::eq:
    case Kind::ne:
      return outline_comparison(arena, expr);
    case Kind::max:
      return outline_maximum(arena, expr);
    case Kind::logical_not:
      return expr->operand(0)->kind == Kind::real_eq ? as_held(SymKind::ne, expr->operand(0))
                                                     : as_held(SymKind::logical_not, expr);
    case Kind::min:
      return with_constant_last(SymKind::min, expr);
    case Kind::bit_and:
      return with_constant_last(SymKind::bit_and, expr);
    case Kind::bit_or:
      return with_constant_last(SymKind::bit_or, expr);
    case Kind::bit_xor:
      return with_constant_last(SymKind::bit_xor, expr);
    case Kind::select:
      return as_held(SymKind::select, expr);
    case Kind::floordiv:
    case Kind::real_floordiv:
      return as_held(SymKind::floordiv, expr);
    case Kind::mod:
    case Kind::real_mod:
      return as_held(SymKind::mod, expr);
    case Kind::pow:
    case Kind::real_pow:
      return as_held(SymKind::pow, expr);
    case Kind::truediv:
    case Kind::real_div:
      return as_held(SymKind::truediv, expr);
    case Kind::floor:
      return as_held(SymKind::floor, expr);
    case Kind::ceil:
      return as_held(SymKind::ceil, expr);
    case Kind::trunc:
      return as_held(SymKind::trunc, expr);
    case Kind::round:
      return as_held(SymKind::round, expr);
    case Kind::to_real:
      return as_held(SymKind::to_float, expr);
    case Kind::real_add:
      return as_held(SymKind::add, expr);
    case Kind::real_sub:
      return as_held(SymKind::sub, expr);
    case Kind::real_mul:
      return as_held(SymKind::mul, expr);
    case Kind::real_min:
      return as_held(SymKind::min, expr);
    case Kind::real_max:
      return as_held(SymKind::max, expr);
    case Kind::real_neg:
      return as_held(SymKind::neg, expr);
    case Kind::real_abs:
      return as_held(SymKind::abs, expr);
    case Kind::real_sqrt:
      return as_held(SymKind::sqrt, expr);
    case Kind::shift_right:
      return as_held(SymKind::shift_right, expr);
    case Kind::real_copysign:
      return as_held(SymKind::copysign, expr);
    case Kind::real_round:
      return {SymKind::round_digits,
              {expr->operand(0), arena.integer(Integer::from_double(expr->operand(1)->real))}};
    case Kind::real_cos:
    case Kind::real_cosh:
    case Kind::real_sin:
    case Kind::real_sinh:
    case Kind::real_tan:
    case Kind::real_tanh:
    case Kind::real_asin:
    case Kind::real_acos:
    case Kind::real_atan:
    case Kind::real_asinh:
    case Kind::real_exp:
    case Kind::real_log:
    case Kind::real_log2:
      return as_held(counted_from(Kind::real_cos, expr->kind, SymKind::cos), expr);
    case Kind::real_lt:
      return as_held(SymKind::lt, expr);
    case Kind::real_le:
      return as_held(SymKind::le, expr);
    case Kind::real_eq:
      return as_held(SymKind::eq, expr);
    case Kind::logical_and:
      return as_held(SymKind::logical_and, expr);
    case Kind::logical_or:
      return as_held(SymKind::logical_or, expr);
  }
  return {SymKind::symbol, {}};
}

}  // namespace symshape::detail
