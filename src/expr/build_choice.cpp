// Minima, maxima and selects.
#include <algorithm>
#include <array>

#include "expr/arena.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

bool differ_by_a_constant(Expr a, Expr b) {
  if (a->symbol_mask != b->symbol_mask) return false;
  const Terms x(a);
  const Terms y(b);
  if (x.size() != y.size()) return false;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x.monomial(i) != y.monomial(i) || x.coefficient(i) != y.coefficient(i)) return false;
  }
  return true;
}

// Whether `a` is at least as good a candidate for the extremum as `b`, whatever the symbols are.
bool beats(Kind kind, Expr a, Expr b) {
  const auto plainly_beats = [&](Expr other) {
    return differ_by_a_constant(a, other) &&
           (kind == Kind::min ? a->value <= other->value : a->value >= other->value);
  };
  if (plainly_beats(b)) return true;
  const auto inner = b->operands();
  return b->kind == (kind == Kind::min ? Kind::max : Kind::min) &&
         std::any_of(inner.begin(), inner.end(), plainly_beats);
}

}  // namespace

Expr Arena::min(Expr a, Expr b) { return extremum(Kind::min, std::array{a, b}); }

Expr Arena::max(Expr a, Expr b) { return extremum(Kind::max, std::array{a, b}); }

Expr Arena::abs(Expr a) { return max(a, neg(a)); }

Expr Arena::extremum(Kind kind, std::span<const Expr> operands) {
  ExprList kept;
  const auto offer = [&](Expr candidate) {
    const auto is_better = [&](Expr old) { return beats(kind, old, candidate); };
    if (std::any_of(kept.begin(), kept.end(), is_better)) return;
    const auto is_worse = [&](Expr old) { return beats(kind, candidate, old); };
    kept.erase(std::remove_if(kept.begin(), kept.end(), is_worse), kept.end());
    kept.push_back(candidate);
    check_count(kept.size(), kMaxExtremumOperands, "a min or max", "operands");
  };
  // The operands of one extremum are known not to beat each other.
  if (operands[0]->kind == kind) {
    kept.assign(operands[0]->operands().begin(), operands[0]->operands().end());
    operands = operands.subspan(1);
  }
  for (const Expr operand : operands) {
    if (operand->kind != kind) {
      offer(operand);
      continue;
    }
    for (const Expr inner : operand->operands()) offer(inner);
  }
  if (kept.size() == 1) return kept[0];
  std::sort(kept.begin(), kept.end(), ByCreation());
  return store_.operation(kind, Type::integer, as_span(kept));
}

Expr Arena::select(Expr condition, Expr then, Expr otherwise) {
  if (condition->is_constant()) return condition->is_true() ? then : otherwise;
  if (then == otherwise) return then;
  if (then->type == Type::boolean) {
    if (then->is_true() || then == condition) return logical_or(condition, otherwise);
    if (otherwise->is_false() || otherwise == condition) return logical_and(condition, then);
    const Expr opposite = logical_not(condition);
    if (otherwise->is_true()) return logical_or(opposite, then);
    const Expr when_true = logical_and(condition, then);
    return logical_or(when_true, logical_and(opposite, otherwise));
  }
  // Of a condition and its negation, always the same one is kept.
  const Kind kind = condition->kind;
  if (kind == Kind::ne || kind == Kind::logical_not || kind == Kind::logical_or ||
      (kind == Kind::ge && Terms(condition->operand(0)).coefficient(0).sign() < 0)) {
    condition = logical_not(condition);
    std::swap(then, otherwise);
  }
  if (then->kind == Kind::select && then->operand(0) == condition) {
    return select(condition, then->operand(1), otherwise);
  }
  if (otherwise->kind == Kind::select && otherwise->operand(0) == condition) {
    return select(condition, then, otherwise->operand(2));
  }
  return store_.operation(Kind::select, then->type, std::array{condition, then, otherwise});
}

}  // namespace symshape::detail
