// Sums, products and powers.
#include <algorithm>
#include <symshape/error.hpp>

#include "expr/arena.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kFewFactors = 8;

// Whether `expr` is a multiple of a product that passed the expansion cap.
bool is_factored(Expr expr) {
  const Expr monomial = Terms(expr).monomial(0);
  if (count_terms(expr) != 1 || monomial->kind != Kind::product) return false;
  const auto operands = monomial->operands();
  return std::any_of(operands.begin(), operands.end(),
                     [](Expr factor) { return factor->kind == Kind::sum; });
}

// How many of the first `operands` would just become factors of `product`.
std::size_t count_plain(Expr product, std::span<const Expr> operands) {
  if (product->is_constant() || count_terms(product) != 1) return 0;
  const bool takes_sums = is_factored(product);
  const auto is_plain = [&](Expr operand) {
    if (operand->kind != Kind::sum) return !operand->is_constant();
    return takes_sums && count_terms(operand) > 1;
  };
  return static_cast<std::size_t>(std::find_if_not(operands.begin(), operands.end(), is_plain) -
                                  operands.begin());
}

// Multiplying by one at a time would intern each partial product.
Expr with_factors(Arena& arena, Expr product, std::span<const Expr> operands) {
  ExprList added;
  for (const Expr& operand : operands) {
    added.insert(added.end(), factors(operand).begin(), factors(operand).end());
    check_count(added.size(), kMaxFactors, "a product", "factors");
  }
  std::sort(added.begin(), added.end(), ByCreation());
  const Terms terms(product);
  const Expr monomial = terms.monomial(0);
  SumBuilder total(arena);
  total.add_product(terms.coefficient(0), factors(monomial), as_span(added));
  return total.finish();
}

// Inside the arena, its own `pow` hides that of integers.
Integer power_of(const Integer& base, const Integer& exponent) { return pow(base, exponent); }

}  // namespace

Expr Arena::add(Expr a, Expr b) {
  return memoised(Memo::add, a, b, [&] {
    if (b->is_constant()) return add(a, b->value);
    if (a->is_constant()) return add(b, a->value);
    SumBuilder total(*this);
    total.add(1, a);
    total.add(1, b);
    return total.finish();
  });
}

Expr Arena::add(Expr a, const Integer& b) {
  if (b.is_zero()) return a;
  if (a->is_constant()) return integer(a->value + b);
  if (a->kind != Kind::sum) {
    const Integer one = 1;
    return store_.sum({&a, 1}, &one, b);
  }
  const Integer constant = a->value + b;
  if (constant.is_zero() && a->size == 1 && a->coefficient(0) == 1) return a->operand(0);
  return store_.sum(a->operands(), a->coefficient_data, constant);
}

Expr Arena::sub(Expr a, Expr b) {
  return memoised(Memo::sub, a, b, [&] {
    if (b->is_constant()) return add(a, -b->value);
    SumBuilder total(*this);
    total.add(1, a);
    total.add(-1, b);
    return total.finish();
  });
}

Expr Arena::neg(Expr a) { return mul(a, -1); }

Expr Arena::sum(std::span<const Term> terms, const Integer& constant) {
  SumBuilder total(*this);
  total.add(constant);
  for (const Term& term : terms) total.add(term.coefficient, term.expr);
  return total.finish();
}

Expr Arena::mul(Expr a, const Integer& b) {
  if (b == 1) return a;
  if (a->is_constant() || b.is_zero()) return integer(a->value * b);
  if (a->kind != Kind::sum) return store_.sum({&a, 1}, &b, 0);
  SumBuilder total(*this);
  total.add(b, a);
  return total.finish();
}

Expr Arena::mul(Expr a, Expr b) {
  return memoised(Memo::mul, a, b, [&] {
    if (a->is_constant()) return mul(b, a->value);
    return b->is_constant() ? mul(a, b->value) : expand_product(a, b);
  });
}

Expr Arena::expand_product(Expr a, Expr b) {
  SumBuilder total(*this);
  if (a->kind != Kind::sum && b->kind != Kind::sum) {
    total.add_product(1, factors(a), factors(b));
    return total.finish();
  }
  const Terms left(a);
  const Terms right(b);
  const std::size_t left_count = count_terms(a);
  const std::size_t right_count = count_terms(b);
  const bool stays_factored =
      (left_count > 1 && right_count > 1 && left_count * right_count > kMaxExpandedTerms) ||
      (left_count > 1 && is_factored(b)) || (right_count > 1 && is_factored(a));
  if (stays_factored) {
    const Term x = left_count > 1 ? Term{1, a} : Term{left.coefficient(0), left.monomial(0)};
    const Term y = right_count > 1 ? Term{1, b} : Term{right.coefficient(0), right.monomial(0)};
    total.add_product(x.coefficient * y.coefficient, factors(x.expr), factors(y.expr));
    return total.finish();
  }
  if (!left.constant().is_zero()) total.add(left.constant(), b);
  for (std::size_t i = 0; i < left.size(); ++i) {
    const Expr x = left.monomial(i);
    if (!right.constant().is_zero()) total.add(left.coefficient(i) * right.constant(), x);
    for (std::size_t j = 0; j < right.size(); ++j) {
      const Expr y = right.monomial(j);
      total.add_product(left.coefficient(i) * right.coefficient(j), factors(x), factors(y));
    }
  }
  return total.finish();
}

Expr Arena::product(std::span<const Expr> operands) {
  if (operands.empty()) return integer(1);
  Expr result = operands[0];
  operands = operands.subspan(1);
  while (!operands.empty()) {
    const std::size_t joined = operands.size() > kFewFactors ? count_plain(result, operands) : 0;
    result =
        joined > 1 ? with_factors(*this, result, operands.first(joined)) : mul(result, operands[0]);
    operands = operands.subspan(std::max<std::size_t>(joined, 1));
  }
  return result;
}

Expr Arena::pow(Expr base, Expr exponent) {
  if (!exponent->is_constant()) {
    return base->is(1) ? base : node(Kind::pow, Type::integer, base, exponent);
  }
  const Integer& degree = exponent->value;
  if (degree.sign() < 0) throw Error(ErrorKind::arithmetic, "a negative exponent or shift");
  if (base->is_constant()) return integer(power_of(base->value, degree));
  if (degree > kMaxExpandedDegree) return node(Kind::pow, Type::integer, base, exponent);
  return product(as_span(ExprList(static_cast<std::size_t>(degree.small()), base)));
}

Expr Arena::shift_left(Expr a, Expr count) { return mul(a, pow(integer(2), count)); }

// As a division it could be rewritten into a power that is too large to compute.
Expr Arena::shift_right(Expr a, Expr count) {
  if (count->is_constant() && count->value < static_cast<std::int64_t>(kMaxIntegerBits)) {
    return floordiv(a, pow(integer(2), count));
  }
  if (a->is_constant() && (count->is_constant() || a->is(0) || a->is(-1))) {
    return integer(a->value.sign() < 0 ? -1 : 0);
  }
  const Expr unshifted = count->is_constant() ? nullptr : exact_quotient(a, pow(integer(2), count));
  return unshifted ? unshifted : node(Kind::shift_right, Type::integer, a, count);
}

Expr Arena::bitwise(Kind kind, Expr a, Expr b) {
  if (a->is_constant() && b->is_constant()) {
    const Integer& x = a->value;
    const Integer& y = b->value;
    return integer(kind == Kind::bit_and ? x & y : (kind == Kind::bit_or ? x | y : x ^ y));
  }
  if (a == b) return kind == Kind::bit_xor ? integer(0) : a;
  if (a->is_constant()) std::swap(a, b);
  if (b->is(0)) return kind == Kind::bit_and ? b : a;
  if (b->is(-1)) {
    if (kind == Kind::bit_xor) return sub(b, a);
    return kind == Kind::bit_and ? a : b;
  }
  if (kind == Kind::bit_and && b->is_constant()) {
    // The low bits are a remainder, and the high bits what it leaves.
    const Integer low_bits = b->value.sign() > 0 ? b->value : -b->value - 1;
    if ((low_bits & (low_bits + 1)).is_zero()) {
      const Expr low = mod(a, low_bits + 1);
      return b->value.sign() > 0 ? low : sub(a, low);
    }
  }
  if (b->id < a->id) std::swap(a, b);
  return node(kind, Type::integer, a, b);
}

}  // namespace symshape::detail
