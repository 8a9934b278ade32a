#include <algorithm>
#include <numeric>
#include <symshape/sym.hpp>

#include "env/access.hpp"
#include "env/quick_form.hpp"
#include "env/sum.hpp"
#include "expr/long_sums.hpp"
#include "expr/sum_builder.hpp"
#include "expr/truncation.hpp"

namespace symshape {
namespace {

using detail::Arena;
using detail::Env;
using detail::Expr;
using detail::Integer;
using detail::Kind;
using detail::SymAccess;

bool both_concrete(SymInt a, SymInt b) { return a.is_concrete() && b.is_concrete(); }
std::int64_t raw(SymInt concrete) { return *concrete.concrete(); }

[[noreturn]] void throw_overflow(SymInt a, std::string_view operation, SymInt b) {
  throw Error(ErrorKind::arithmetic,
              a.str() + " " + std::string(operation) + " " + b.str() + " does not fit 64 bits");
}

SymInt narrow(const Integer& result, SymInt a, std::string_view operation, SymInt b) {
  if (!result.is_small()) throw_overflow(a, operation, b);
  return result.small();
}

/// The operands of an operation, of which at least one is symbolic.
struct Operands {
  Operands(SymInt first, SymInt second)
      : env(SymAccess::env_of(first, second)),
        arena(env.arena()),
        a(SymAccess::node(env, first)),
        b(SymAccess::node(env, second)) {}

  SymInt plain(Expr result) const { return SymAccess::make_int(env, result); }
  SymInt simplified(Expr result) const { return plain(env.simplify(result)); }
  SymInt collapsed(Expr result) const {
    return plain(result->depth > 2 ? env.solver().collapse_clamps(result) : result);
  }
  SymBool condition(Expr result) const { return SymAccess::make_bool(env, result); }
  /// Checks that `kind` has a value on these operands, and then builds the result.
  template <class Build>
  SymInt partial(Kind kind, std::string_view failure, Build build) const {
    return env.atomically([&] {
      env.require_defined(arena.domain(kind, a, b), failure);
      return simplified(build());
    });
  }

  Env& env;
  Arena& arena;
  Expr a;
  Expr b;
};

constexpr std::string_view kZeroDivisor = "division by zero";
constexpr std::string_view kNegativeShift = "negative shift count";

SymInt offset(SymInt symbolic, const Integer& by) {
  Env& env = *SymAccess::env_of(symbolic);
  return SymAccess::make_int(env, env.arena().add(SymAccess::node(env, symbolic), by));
}

SymInt scaled(SymInt symbolic, std::int64_t by) {
  if (by == 1) return symbolic;
  Env& env = *SymAccess::env_of(symbolic);
  return SymAccess::make_int(env, env.arena().mul(SymAccess::node(env, symbolic), Integer(by)));
}

SymInt bitwise(Kind kind, SymInt a, SymInt b) {
  const Operands x(a, b);
  return x.plain(x.arena.bitwise(kind, x.a, x.b));
}

}  // namespace

void detail::throw_too_large(std::uint64_t value) {
  throw Error(ErrorKind::arithmetic, std::to_string(value) + " does not fit 64 bits with a sign");
}

std::string SymInt::str() const {
  return is_concrete() ? std::to_string(value_) : env_->print(SymAccess::node(*env_, *this));
}

SymInt operator+(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return narrow(Integer(raw(a)) + raw(b), a, "+", b);
  if (b.is_concrete()) return b.is(0) ? a : offset(a, raw(b));
  if (a.is_concrete()) return a.is(0) ? b : offset(b, raw(a));
  const Operands x(a, b);
  return x.collapsed(as_running_sum(x.arena, x.arena.add(x.a, x.b)));
}

SymInt detail::sum_of(std::span<const SymInt> terms) {
  constexpr std::size_t kFewTerms = 8;
  const auto symbolic =
      std::find_if(terms.begin(), terms.end(), [](SymInt term) { return !term.is_concrete(); });
  if (terms.size() <= kFewTerms || symbolic == terms.end()) {
    return std::accumulate(terms.begin(), terms.end(), SymInt(0));
  }
  Env& env = *SymAccess::env_of(*symbolic);
  SumBuilder total(env.arena());
  bool is_running = false;
  for (const SymInt term : terms) {
    const Expr node = SymAccess::node(env, term);
    is_running |= node->weight > kMaxFlatTerms;
    total.add(1, node);
  }
  const Expr sum = total.finish();
  return SymAccess::make_int(env, is_running ? as_running_sum(env.arena(), sum) : sum);
}

SymInt detail::quick_form(SymInt value) {
  if (value.is_concrete()) return value;
  Env& env = *SymAccess::env_of(value);
  return SymAccess::make_int(env, env.simplify(SymAccess::node(env, value)));
}

SymInt operator-(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return narrow(Integer(raw(a)) - raw(b), a, "-", b);
  if (b.is_concrete()) return b.is(0) ? a : offset(a, -Integer(raw(b)));
  const Operands x(a, b);
  return x.collapsed(as_running_sum(x.arena, x.arena.sub(x.a, x.b)));
}

SymInt operator*(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return narrow(Integer(raw(a)) * raw(b), a, "*", b);
  if (b.is_concrete()) return scaled(a, raw(b));
  if (a.is_concrete()) return scaled(b, raw(a));
  const Operands x(a, b);
  return x.plain(x.arena.mul(x.a, x.b));
}

SymInt operator-(SymInt a) { return a.is_concrete() ? 0 - a : scaled(a, -1); }

SymInt floordiv(SymInt a, SymInt b) {
  if (b.is(1)) return a;
  if (both_concrete(a, b)) return narrow(floordiv(Integer(raw(a)), raw(b)), a, "//", b);
  const Operands x(a, b);
  if (b.is_concrete()) return x.simplified(x.arena.floordiv(x.a, x.b));
  return x.partial(Kind::floordiv, kZeroDivisor, [&] { return x.arena.floordiv(x.a, x.b); });
}

SymInt ceildiv(SymInt a, SymInt b) {
  if (b.is(1)) return a;
  if (both_concrete(a, b)) return narrow(ceildiv(Integer(raw(a)), raw(b)), a, "ceildiv", b);
  const Operands x(a, b);
  if (b.is_concrete()) return x.simplified(x.arena.ceildiv(x.a, x.b));
  return x.partial(Kind::floordiv, kZeroDivisor, [&] { return x.arena.ceildiv(x.a, x.b); });
}

SymInt operator%(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return (Integer(raw(a)) % raw(b)).small();
  const Operands x(a, b);
  if (b.is_concrete()) return x.simplified(x.arena.mod(x.a, x.b));
  return x.partial(Kind::mod, kZeroDivisor, [&] { return x.arena.mod(x.a, x.b); });
}

SymInt truncdiv(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return (raw(a) < 0) == (raw(b) < 0) ? floordiv(a, b) : ceildiv(a, b);
  const Operands x(a, b);
  return x.partial(Kind::floordiv, kZeroDivisor,
                   [&] { return truncated_quotient(x.arena, x.a, x.b); });
}

SymInt truncmod(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return b.is(0) || b.is(-1) ? a % b : SymInt(raw(a) % raw(b));
  const Operands x(a, b);
  return x.partial(Kind::mod, kZeroDivisor, [&] { return truncated_remainder(x.arena, x.a, x.b); });
}

SymInt pow(SymInt base, SymInt exponent) {
  if (both_concrete(base, exponent)) {
    if (raw(exponent) >= 64 && (raw(base) < -1 || raw(base) > 1))
      throw_overflow(base, "**", exponent);
    return narrow(pow(Integer(raw(base)), raw(exponent)), base, "**", exponent);
  }
  const Operands x(base, exponent);
  return x.partial(Kind::pow, "negative exponent", [&] { return x.arena.pow(x.a, x.b); });
}

SymInt operator<<(SymInt a, SymInt b) {
  if (both_concrete(a, b)) {
    if (raw(b) < 0) throw Error(ErrorKind::arithmetic, std::string(kNegativeShift));
    return narrow(pow(Integer(2), std::min<std::int64_t>(raw(b), 64)) * raw(a), a, "<<", b);
  }
  const Operands x(a, b);
  return x.partial(Kind::pow, kNegativeShift, [&] { return x.arena.shift_left(x.a, x.b); });
}

SymInt operator>>(SymInt a, SymInt b) {
  if (both_concrete(a, b)) {
    if (raw(b) < 0) throw Error(ErrorKind::arithmetic, std::string(kNegativeShift));
    return raw(a) >> std::min<std::int64_t>(raw(b), 63);
  }
  const Operands x(a, b);
  return x.partial(Kind::pow, kNegativeShift, [&] { return x.arena.shift_right(x.a, x.b); });
}

SymInt operator&(SymInt a, SymInt b) {
  return both_concrete(a, b) ? SymInt(raw(a) & raw(b)) : bitwise(Kind::bit_and, a, b);
}

SymInt operator|(SymInt a, SymInt b) {
  return both_concrete(a, b) ? SymInt(raw(a) | raw(b)) : bitwise(Kind::bit_or, a, b);
}

SymInt operator^(SymInt a, SymInt b) {
  return both_concrete(a, b) ? SymInt(raw(a) ^ raw(b)) : bitwise(Kind::bit_xor, a, b);
}

SymInt min(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return std::min(raw(a), raw(b));
  const Operands x(a, b);
  return x.collapsed(x.env.simplify(x.arena.min(x.a, x.b)));
}

SymInt max(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return std::max(raw(a), raw(b));
  const Operands x(a, b);
  return x.collapsed(x.env.simplify(x.arena.max(x.a, x.b)));
}

SymInt abs(SymInt a) { return max(a, -a); }

SymBool operator==(SymInt a, SymInt b) {
  if (a.identical(b)) return true;
  if (both_concrete(a, b)) return false;
  const Operands x(a, b);
  return x.condition(x.arena.eq(x.a, x.b));
}

SymBool operator!=(SymInt a, SymInt b) { return !(a == b); }

SymBool operator<=(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return raw(a) <= raw(b);
  const Operands x(a, b);
  return x.condition(x.arena.le(x.a, x.b));
}

SymBool operator<(SymInt a, SymInt b) {
  if (both_concrete(a, b)) return raw(a) < raw(b);
  const Operands x(a, b);
  return x.condition(x.arena.lt(x.a, x.b));
}

SymBool operator>(SymInt a, SymInt b) { return b < a; }

SymBool operator>=(SymInt a, SymInt b) { return b <= a; }

}  // namespace symshape
