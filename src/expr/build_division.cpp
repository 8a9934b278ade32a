// Floor division and remainders.
#include <algorithm>
#include <iterator>
#include <symshape/error.hpp>

#include "expr/arena.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

// Inside the arena, its own `floordiv` hides that of integers.
Integer quotient_of(const Integer& a, const Integer& b) { return floordiv(a, b); }

bool divides(const Term& divisor, const Integer& coefficient, Expr monomial) {
  const auto whole = factors(monomial);
  const auto part = factors(divisor.expr);
  return std::includes(whole.begin(), whole.end(), part.begin(), part.end(), ByCreation()) &&
         (coefficient % divisor.coefficient).is_zero();
}

ExprList without(Expr monomial, std::span<const Expr> part) {
  const auto whole = factors(monomial);
  ExprList rest;
  std::set_difference(whole.begin(), whole.end(), part.begin(), part.end(),
                      std::back_inserter(rest), ByCreation());
  return rest;
}

// An order that multiplication keeps, which is what makes polynomial division end.
bool graded_less(Expr a, Expr b) {
  const auto x = factors(a);
  const auto y = factors(b);
  if (x.size() != y.size()) return x.size() < y.size();
  return std::lexicographical_compare(x.rbegin(), x.rend(), y.rbegin(), y.rend(), ByCreation());
}

Term leading_term(Expr polynomial) {
  const Terms terms(polynomial);
  std::size_t best = 0;
  for (std::size_t i = 1; i < terms.size(); ++i) {
    if (graded_less(terms.monomial(best), terms.monomial(i))) best = i;
  }
  return {terms.coefficient(best), terms.monomial(best)};
}

// `dividend == quotient * divisor + rest`. The quotient is null if nothing could be taken out.
struct Division {
  Expr quotient;
  Expr rest;
};

Division divide_polynomials(Arena& arena, Expr dividend, Expr divisor) {
  constexpr int kMaxRounds = 16;
  const Term lead = leading_term(divisor);
  Division result{nullptr, dividend};
  for (int round = 0; round < kMaxRounds; ++round) {
    const Terms terms(result.rest);
    SumBuilder multiples(arena);
    std::size_t found = 0;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (!divides(lead, terms.coefficient(i), terms.monomial(i))) continue;
      multiples.add_product(floordiv(terms.coefficient(i), lead.coefficient),
                            as_span(without(terms.monomial(i), factors(lead.expr))));
      ++found;
    }
    if (found == 0 || (count_terms(divisor) > 1 && terms.size() > kMaxExpandedTerms)) break;
    const Expr step = multiples.finish();
    result.quotient = result.quotient ? arena.add(result.quotient, step) : step;
    result.rest = arena.sub(result.rest, arena.mul(step, divisor));
  }
  return result;
}

// What all the terms of two polynomials share: a number, and factors.
class CommonFactor {
 public:
  CommonFactor(Expr a, Expr b) {
    const Expr first = Terms(b).monomial(0);
    if (a->value.is_zero() && b->value.is_zero()) {
      factors_.assign(factors(first).begin(), factors(first).end());
    }
    for (const Expr polynomial : {a, b}) {
      const Terms terms(polynomial);
      number_ = gcd(gcd(number_, terms.content()), terms.constant());
      for (std::size_t i = 0; i < terms.size() && !factors_.empty(); ++i) keep(terms.monomial(i));
    }
    if (Terms(b).coefficient(0).sign() < 0) number_ = -number_;
  }

  bool is_one() const { return number_ == 1 && factors_.empty(); }

  Expr value(Arena& arena) const {
    SumBuilder total(arena);
    total.add_product(number_, as_span(factors_));
    return total.finish();
  }

  Expr cancel(Arena& arena, Expr polynomial) const {
    const Terms terms(polynomial);
    SumBuilder total(arena);
    total.add(floordiv(terms.constant(), number_));
    for (std::size_t i = 0; i < terms.size(); ++i) {
      total.add_product(floordiv(terms.coefficient(i), number_),
                        as_span(without(terms.monomial(i), as_span(factors_))));
    }
    return total.finish();
  }

 private:
  void keep(Expr monomial) {
    const auto others = factors(monomial);
    ExprList shared;
    std::set_intersection(factors_.begin(), factors_.end(), others.begin(), others.end(),
                          std::back_inserter(shared), ByCreation());
    factors_.swap(shared);
  }

  Integer number_;
  ExprList factors_;
};

}  // namespace

Expr Arena::floordiv(Expr a, const Integer& b) {
  if (a->is_constant() || b.is_zero()) return integer(quotient_of(a->value, b));
  if (b.sign() < 0) return floordiv(neg(a), -b);
  if (b == 1) return a;

  // (k*b + x) // b is k + x // b.
  const Terms terms(a);
  SumBuilder total(*this);
  boost::container::small_vector<std::size_t, 8> inside;
  Integer common = b;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if ((terms.coefficient(i) % b).is_zero()) {
      total.add(quotient_of(terms.coefficient(i), b), terms.monomial(i));
    } else {
      inside.push_back(i);
      if (common != 1) common = gcd(common, terms.coefficient(i));
    }
  }
  if (inside.empty()) {
    total.add(quotient_of(terms.constant(), b));
    return total.finish();
  }

  // (g*x + k) // (g*c) is (x + k // g) // c, and x // c is -((c - 1 - x) // c).
  const Integer divisor = quotient_of(b, common);
  const Integer sign = terms.coefficient(inside[0]).sign();
  Integer offset = quotient_of(terms.constant(), common);
  if (sign != 1) offset = divisor - 1 - offset;
  total.add(sign * quotient_of(offset, divisor));
  offset = offset % divisor;

  const Expr first = terms.monomial(inside[0]);
  if (inside.size() == 1 && first->is_constant_division() &&
      terms.coefficient(inside[0]) == sign * common) {
    // (x // c + k) // d is (x + k*c) // (c*d).
    const Integer& inner = first->operand(1)->value;
    total.add(sign, floordiv(add(first->operand(0), offset * inner), inner * divisor));
    return total.finish();
  }
  SumBuilder dividend(*this);
  dividend.add(offset);
  for (const std::size_t i : inside) {
    dividend.add(quotient_of(terms.coefficient(i), sign * common), terms.monomial(i));
  }
  const Expr reduced = dividend.finish();
  total.add(sign, node(Kind::floordiv, Type::integer, reduced, integer(divisor)));
  return total.finish();
}

Expr Arena::floordiv(Expr a, Expr b) {
  return memoised(Memo::floordiv, a, b, [&] {
    return b->is_constant() ? floordiv(a, b->value) : divide_by_symbolic(Kind::floordiv, a, b);
  });
}

Expr Arena::ceildiv(Expr a, Expr b) { return neg(floordiv(neg(a), b)); }

Expr Arena::mod(Expr a, const Integer& b) {
  if (a->is_constant()) return integer(a->value % b);
  SumBuilder total(*this);
  total.add(1, a);
  total.add(-b, floordiv(a, b));
  return total.finish();
}

Expr Arena::mod(Expr a, Expr b) {
  return memoised(Memo::mod, a, b, [&] {
    return b->is_constant() ? mod(a, b->value) : divide_by_symbolic(Kind::mod, a, b);
  });
}

// Each step holds for either sign of `b`, and a factor of `b` is not zero where `b` is not.
Expr Arena::divide_by_symbolic(Kind kind, Expr a, Expr b) {
  const bool is_mod = kind == Kind::mod;
  if (a->is(0)) return a;
  if (a == b) return integer(is_mod ? 0 : 1);

  if (const CommonFactor common(a, b); !common.is_one()) {
    const Expr x = common.cancel(*this, a);
    const Expr y = common.cancel(*this, b);
    if (!is_mod) return floordiv(x, y);
    const Expr rest = mod(x, y);
    return mul(rest, common.value(*this));
  }

  const auto [quotient, rest] = divide_polynomials(*this, a, b);
  if (quotient && rest->is(0)) return is_mod ? rest : quotient;
  if (quotient && count_terms(rest) + count_terms(b) <= count_terms(a)) {
    return is_mod ? mod(rest, b) : add(quotient, floordiv(rest, b));
  }

  // A multiple of the divisor's primitive part: (p*q) // (k*q) is p // k.
  const Integer content = gcd(Terms(b).content(), b->value);
  if (content != 1 && count_terms(b) > 1) {
    const Expr primitive = floordiv(b, content);
    if (const Expr multiple = exact_quotient(a, primitive)) {
      return is_mod ? mul(mod(multiple, content), primitive) : floordiv(multiple, content);
    }
  }
  if (is_mod && a->kind == Kind::mod && a->operand(1) == b) return a;
  return node(kind, Type::integer, a, b);
}

Expr Arena::exact_quotient(Expr a, Expr b) {
  if (a->is(0)) return a;
  if (b->is_constant()) {
    const Integer content = gcd(Terms(a).content(), a->value);
    return (content % b->value).is_zero() ? floordiv(a, b->value) : nullptr;
  }
  if (a->is_constant()) return nullptr;
  if (const Term lead = leading_term(a); !divides(leading_term(b), lead.coefficient, lead.expr)) {
    return nullptr;
  }
  const Division division = divide_polynomials(*this, a, b);
  return division.rest->is(0) ? division.quotient : nullptr;
}

}  // namespace symshape::detail
