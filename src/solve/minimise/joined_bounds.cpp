#include "solve/minimise/joined_bounds.hpp"

#include <utility>

#include "solve/minimise/forms.hpp"

namespace symshape::detail {
namespace {

// Parsed text comes after the condition that it has a value.
bool is_equation(Expr input) {
  if (input->kind != Kind::logical_and) return input->kind == Kind::eq;
  return input->partial && input->operands().back()->kind == Kind::eq;
}

Expr as_one_quotient(Arena& arena, Expr first, Expr second) {
  if (form_of(first) != Form::bound || form_of(second) != Form::bound) return nullptr;
  Terms lower(first->operand(0));
  Terms upper(second->operand(0));
  if (lower.coefficient(0).sign() < 0) std::swap(lower, upper);
  if (lower.monomial(0) != upper.monomial(0) || lower.coefficient(0) == upper.coefficient(0)) {
    return nullptr;
  }
  const Integer least = -lower.constant();
  const Integer width = upper.constant() - least + 1;
  if (width < 2 || !(least % width).is_zero()) return nullptr;
  return arena.eq(arena.floordiv(lower.monomial(0), width), arena.integer(floordiv(least, width)));
}

}  // namespace

std::vector<MinimalGuard> with_bounds_joined(Arena& arena, std::vector<MinimalGuard> guards,
                                             std::span<const Expr> conditions) {
  // Guards are in the order of their inputs, so those of one input are neighbours.
  for (std::size_t i = 1; i < guards.size(); ++i) {
    MinimalGuard& earlier = guards[i - 1];
    if (!is_equation(conditions[earlier.inputs[0]]) || earlier.inputs != guards[i].inputs) {
      continue;
    }
    if (const Expr joined = as_one_quotient(arena, earlier.condition, guards[i].condition)) {
      guards[i].condition = joined;
      earlier.condition = nullptr;
    }
  }
  std::erase_if(guards, [](const MinimalGuard& guard) { return guard.condition == nullptr; });
  return guards;
}

}  // namespace symshape::detail
