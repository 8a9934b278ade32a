#include <bit>
#include <symshape/sym.hpp>

#include "env/access.hpp"
#include "env/float_functions.hpp"
#include "expr/operations.hpp"
#include "expr/print.hpp"

namespace symshape {
namespace {

using detail::Arena;
using detail::Env;
using detail::Expr;
using detail::Kind;
using detail::SymAccess;

Expr constant(Arena& arena, SymInt value) { return arena.integer(*value.concrete()); }
Expr constant(Arena& arena, SymFloat value) { return arena.real(*value.concrete()); }

/// The operation `kind` on `a`, and on `b` if `is_binary`. `finish` gets the result's environment,
/// which is null for concrete operands, and its node.
template <class Sym, class Finish>
auto apply(Kind kind, Sym a, Sym b, bool is_binary, Finish finish) {
  const auto build = [&](Arena& arena, Expr x, Expr y) {
    return is_binary ? arena.real_op(kind, x, y) : arena.real_op(kind, x);
  };
  if (a.is_concrete() && b.is_concrete()) {
    // Folding in an arena gives constants the very meaning that expressions have.
    Arena arena;
    return finish(nullptr, build(arena, constant(arena, a), constant(arena, b)));
  }
  Env& env = SymAccess::env_of(a, b);
  const Expr x = SymAccess::node(env, a);
  const Expr y = SymAccess::node(env, b);
  return env.atomically([&] {
    env.require_defined(env.arena().domain(kind, x, is_binary ? y : nullptr),
                        "an operation on floats has no value");
    return finish(&env, build(env.arena(), x, y));
  });
}

SymFloat as_float(Env* env, Expr result) {
  return env != nullptr ? SymAccess::make_float(*env, result) : SymFloat(result->real);
}

SymInt as_int(Env* env, Expr result) {
  if (env != nullptr) return SymAccess::make_int(*env, env->simplify(result));
  if (result->value.is_small()) return result->value.small();
  throw Error(ErrorKind::arithmetic, result->value.str() + " does not fit 64 bits");
}

SymFloat binary(Kind kind, SymFloat a, SymFloat b) { return apply(kind, a, b, true, as_float); }
SymFloat unary(Kind kind, SymFloat a) { return apply(kind, a, a, false, as_float); }
SymInt rounded(Kind kind, SymFloat a) { return apply(kind, a, a, false, as_int); }

SymBool compare(Expr (Arena::*build)(Expr, Expr), SymFloat a, SymFloat b) {
  Env& env = SymAccess::env_of(a, b);
  const Expr x = SymAccess::node(env, a);
  return SymAccess::make_bool(env, (env.arena().*build)(x, SymAccess::node(env, b)));
}

bool both_concrete(SymFloat a, SymFloat b) { return a.is_concrete() && b.is_concrete(); }

}  // namespace

SymFloat detail::apply_to_floats(RealOp op, SymFloat a) { return unary(kind_of(op), a); }

SymFloat detail::apply_to_floats(RealOp op, SymFloat a, SymFloat b) {
  return binary(kind_of(op), a, b);
}

bool SymFloat::identical(const SymFloat& other) const {
  if (env_ != other.env_) return false;
  if (!is_concrete()) return key_ == other.key_;
  return std::bit_cast<std::uint64_t>(value_) == std::bit_cast<std::uint64_t>(other.value_);
}

std::string SymFloat::str() const {
  if (!is_concrete()) return env_->print(SymAccess::node(*env_, *this));
  Arena arena;
  return detail::print(arena.real(value_));
}

SymFloat to_float(SymInt a) {
  if (a.is_concrete()) return static_cast<double>(*a.concrete());
  return apply(Kind::to_real, a, a, false, as_float);
}

SymFloat truediv(SymInt a, SymInt b) { return apply(Kind::truediv, a, b, true, as_float); }

SymFloat operator+(SymFloat a, SymFloat b) {
  return both_concrete(a, b) ? SymFloat(*a.concrete() + *b.concrete())
                             : binary(Kind::real_add, a, b);
}

SymFloat operator-(SymFloat a, SymFloat b) {
  return both_concrete(a, b) ? SymFloat(*a.concrete() - *b.concrete())
                             : binary(Kind::real_sub, a, b);
}

SymFloat operator*(SymFloat a, SymFloat b) {
  return both_concrete(a, b) ? SymFloat(*a.concrete() * *b.concrete())
                             : binary(Kind::real_mul, a, b);
}

SymFloat operator/(SymFloat a, SymFloat b) { return binary(Kind::real_div, a, b); }
SymFloat operator%(SymFloat a, SymFloat b) { return binary(Kind::real_mod, a, b); }
SymFloat operator-(SymFloat a) { return unary(Kind::real_neg, a); }
SymFloat floordiv(SymFloat a, SymFloat b) { return binary(Kind::real_floordiv, a, b); }
SymFloat pow(SymFloat base, SymFloat exponent) { return binary(Kind::real_pow, base, exponent); }
SymFloat sqrt(SymFloat a) { return unary(Kind::real_sqrt, a); }
SymFloat min(SymFloat a, SymFloat b) { return binary(Kind::real_min, a, b); }
SymFloat max(SymFloat a, SymFloat b) { return binary(Kind::real_max, a, b); }
SymFloat abs(SymFloat a) { return unary(Kind::real_abs, a); }
SymInt floor(SymFloat a) { return rounded(Kind::floor, a); }
SymInt ceil(SymFloat a) { return rounded(Kind::ceil, a); }
SymInt trunc(SymFloat a) { return rounded(Kind::trunc, a); }
SymInt round(SymFloat a) { return rounded(Kind::round, a); }

SymBool operator==(SymFloat a, SymFloat b) {
  return both_concrete(a, b) ? SymBool(*a.concrete() == *b.concrete()) : compare(&Arena::eq, a, b);
}

SymBool operator<(SymFloat a, SymFloat b) {
  return both_concrete(a, b) ? SymBool(*a.concrete() < *b.concrete()) : compare(&Arena::lt, a, b);
}

SymBool operator<=(SymFloat a, SymFloat b) {
  return both_concrete(a, b) ? SymBool(*a.concrete() <= *b.concrete()) : compare(&Arena::le, a, b);
}

SymBool operator!=(SymFloat a, SymFloat b) { return !(a == b); }
SymBool operator>(SymFloat a, SymFloat b) { return b < a; }
SymBool operator>=(SymFloat a, SymFloat b) { return b <= a; }

}  // namespace symshape
