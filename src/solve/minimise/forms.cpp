#include "solve/minimise/forms.hpp"

namespace symshape::detail {

bool is_symbol_remainder(Expr p) {
  if (p->kind != Kind::sum || p->size != 2) return false;
  const Expr quotient = p->operand(1);
  return p->operand(0)->kind == Kind::symbol && p->coefficient(0) == 1 &&
         quotient->is_constant_division() && quotient->operand(0) == p->operand(0) &&
         p->coefficient(1) == -quotient->operand(1)->value;
}

bool equates_two_symbols(Expr condition) {
  if (condition->kind != Kind::eq) return false;
  const Terms terms(condition->operand(0));
  return terms.size() == 2 && terms.monomial(0)->kind == Kind::symbol &&
         terms.monomial(1)->kind == Kind::symbol && terms.coefficient(0) == 1 &&
         terms.coefficient(1) == -1;
}

Form form_of(Expr condition) {
  if (condition->kind != Kind::ge && condition->kind != Kind::eq) return Form::other;
  const Expr p = condition->operand(0);
  const Terms terms(p);
  if (terms.monomial(0)->kind != Kind::symbol) return Form::other;
  if (terms.size() == 1) return condition->kind == Kind::eq ? Form::value : Form::bound;
  if (condition->kind == Kind::ge || terms.size() != 2) return Form::other;
  if (terms.constant().is_zero() && equates_two_symbols(condition)) return Form::alias;
  return is_symbol_remainder(p) ? Form::congruence : Form::other;
}

}  // namespace symshape::detail
