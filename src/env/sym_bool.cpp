#include <symshape/sym.hpp>

#include "env/access.hpp"

namespace symshape {
namespace {

using detail::Arena;
using detail::Env;
using detail::Expr;
using detail::Kind;
using detail::SymAccess;

SymBool connect(Kind kind, SymBool a, SymBool b) {
  const bool dominant = kind == Kind::logical_or;
  if (a.is_concrete()) return a.is(dominant) ? a : b;
  if (b.is(!dominant)) return a;
  Env& env = *SymAccess::env_of(a);
  Arena& arena = env.arena();
  const Expr operands[] = {SymAccess::node(env, a), SymAccess::node(env, b)};
  Expr defined = SymAccess::defined(a);
  if (const Expr second = SymAccess::defined(b)) {
    // As in Python, `b` needs a value only where `a` does not decide.
    const Expr decides = dominant ? operands[0] : arena.logical_not(operands[0]);
    const Expr rest = arena.logical_or(decides, second);
    defined = defined != nullptr ? arena.logical_and(defined, rest) : rest;
  }
  return SymAccess::make_bool(env, arena.connective(kind, operands), defined);
}

template <class Sym, class Make>
Sym choose(SymBool condition, Sym then, Sym otherwise, Make make) {
  if (condition.is_concrete()) return condition.is(true) ? then : otherwise;
  Env& env = *SymAccess::env_of(condition);
  const Expr choice = env.arena().select(
      SymAccess::node(env, condition), SymAccess::node(env, then), SymAccess::node(env, otherwise));
  return env.atomically([&] {
    if (const Expr defined = SymAccess::defined(condition)) {
      env.require_defined(defined, "the condition of a select has no value");
    }
    return make(env, env.simplify(choice));
  });
}

}  // namespace

std::string SymBool::str() const {
  if (is_concrete()) return value_ ? "True" : "False";
  return env_->print(SymAccess::holds(*env_, *this));
}

SymBool operator&&(SymBool a, SymBool b) { return connect(Kind::logical_and, a, b); }

SymBool operator||(SymBool a, SymBool b) { return connect(Kind::logical_or, a, b); }

SymBool operator!(SymBool a) {
  if (a.is_concrete()) return a.is(false);
  Env& env = *SymAccess::env_of(a);
  return SymAccess::make_bool(env, env.arena().logical_not(SymAccess::node(env, a)),
                              SymAccess::defined(a));
}

SymInt select(SymBool condition, SymInt then, SymInt otherwise) {
  return choose(condition, then, otherwise, SymAccess::make_int);
}

SymFloat select(SymBool condition, SymFloat then, SymFloat otherwise) {
  return choose(condition, then, otherwise, SymAccess::make_float);
}

}  // namespace symshape
