#include "graph/infer/fold_atoms.hpp"

#include "env/access.hpp"
#include "expr/substitute.hpp"

namespace symshape::graph {

using detail::Expr;
using detail::Kind;
using detail::SymAccess;

SymBool AtomFolder::fold(SymBool condition) {
  detail::Env& env = SymAccess::env(env_);
  return SymAccess::make_bool(env, fold(SymAccess::holds(env, condition)));
}

SymFloat AtomFolder::fold(SymFloat value) {
  detail::Env& env = SymAccess::env(env_);
  return SymAccess::make_float(env, fold(SymAccess::node(env, value)));
}

Expr AtomFolder::fold(Expr expr) {
  if (expr->size == 0) return expr;
  if (const auto found = folded_.find(expr); found != folded_.end()) return found->second;
  const Expr rebuilt = detail::substitute(SymAccess::env(env_).arena(), expr, [&](Expr part) {
    return part == expr ? nullptr : fold(part);
  });
  return folded_[expr] = rebuilt != nullptr ? fold_atom(rebuilt) : expr;
}

Expr AtomFolder::fold_atom(Expr atom) {
  detail::Env& env = SymAccess::env(env_);
  if (atom->kind == Kind::real_add || atom->kind == Kind::real_mul) {
    // These commute exactly, and SymPy sorts their operands.
    if (atom->operand(0)->id < atom->operand(1)->id) return atom;
    const SymFloat a = SymAccess::make_float(env, atom->operand(0));
    const SymFloat b = SymAccess::make_float(env, atom->operand(1));
    return SymAccess::node(env, atom->kind == Kind::real_add ? b + a : b * a);
  }
  const bool picks = atom->kind == Kind::min || atom->kind == Kind::max;
  const bool divides = atom->kind == Kind::mod || atom->kind == Kind::floordiv;
  if (!picks && !(divides && !atom->is_constant_division())) return atom;

  const SymInt value = SymAccess::make_int(env, atom);
  const auto is = [&](SymInt guess) {
    return env_.hint(value == guess) != false && env_.known(value == guess) == Truth::yes;
  };
  if (picks) {
    for (const Expr operand : atom->operands()) {
      if (is(SymAccess::make_int(env, operand))) return operand;
    }
  } else if (const std::optional<std::int64_t> hint = env_.hint(value); hint && is(*hint)) {
    return env.arena().integer(*hint);
  }
  return atom;
}

}  // namespace symshape::graph
