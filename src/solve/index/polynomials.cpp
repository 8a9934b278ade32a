#include "solve/index/polynomials.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "expr/sum_builder.hpp"

namespace symshape::detail::indexing {
namespace {

constexpr int kMaxDivisionRounds = 16;

struct LeadingTerm {
  Integer coefficient;
  ExprList factors;
};

// By degree and then by the newest factors, an order that multiplication keeps.
LeadingTerm leading(Expr p) {
  const Terms terms(p);
  LeadingTerm best{terms.constant(), {}};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    const std::span<const Expr> parts = factors(monomial);
    const bool leads =
        parts.size() != best.factors.size()
            ? parts.size() > best.factors.size()
            : std::lexicographical_compare(best.factors.rbegin(), best.factors.rend(),
                                           parts.rbegin(), parts.rend(), ByCreation());
    if (!leads) continue;
    best.coefficient = terms.coefficient(i);
    best.factors.assign(parts.begin(), parts.end());
  }
  return best;
}

Integer rounded(const Integer& a, const Integer& b, Inexact inexact) {
  if (inexact == Inexact::rounds_to_nearest) return floordiv(2 * a + b, 2 * b);
  return inexact == Inexact::rounds_up ? ceildiv(a, b) : floordiv(a, b);
}

Expr multiples_of(Arena& arena, Expr p, const LeadingTerm& lead, Inexact inexact) {
  SumBuilder total(arena);
  const auto take = [&](const Integer& coefficient, std::span<const Expr> parts) {
    if (!std::includes(parts.begin(), parts.end(), lead.factors.begin(), lead.factors.end(),
                       ByCreation()) ||
        (inexact == Inexact::stays && !(coefficient % lead.coefficient).is_zero())) {
      return;
    }
    ExprList others;
    std::set_difference(parts.begin(), parts.end(), lead.factors.begin(), lead.factors.end(),
                        std::back_inserter(others), ByCreation());
    total.add_product(rounded(coefficient, lead.coefficient, inexact), as_span(others));
  };
  const Terms terms(p);
  take(terms.constant(), {});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    take(terms.coefficient(i), factors(monomial));
  }
  return total.finish();
}

}  // namespace

Divided divide_terms(Arena& arena, Expr p, Expr divisor, Inexact inexact) {
  const LeadingTerm lead = leading(divisor);
  const int rounds = count_terms(divisor) == 1 ? 1 : kMaxDivisionRounds;
  Divided result{arena.integer(0), p};
  for (int round = 0; round < rounds; ++round) {
    const Expr step = multiples_of(arena, result.rest, lead, inexact);
    if (step->is(0)) break;
    result = {arena.add(result.multiple, step), arena.sub(result.rest, arena.mul(step, divisor))};
  }
  return result;
}

Expr common_term(Arena& arena, Expr a, Expr b) {
  Integer number;
  const auto first = leading(a);
  ExprList shared(first.factors.begin(), first.factors.end());
  for (const Expr p : {a, b}) {
    const Terms terms(p);
    number = gcd(gcd(number, terms.content()), terms.constant());
    if (!terms.constant().is_zero()) shared.clear();
    for (std::size_t i = 0; i < terms.size() && !shared.empty(); ++i) {
      const Expr monomial = terms.monomial(i);
      const std::span<const Expr> parts = factors(monomial);
      ExprList both;
      std::set_intersection(shared.begin(), shared.end(), parts.begin(), parts.end(),
                            std::back_inserter(both), ByCreation());
      shared.swap(both);
    }
  }
  SumBuilder total(arena);
  total.add_product(number, as_span(shared));
  return total.finish();
}

bool looks_smaller(Expr a, Expr b) {
  const auto size = [](Expr p) {
    const LeadingTerm lead = leading(p);
    return std::pair(lead.factors.size(), abs(lead.coefficient));
  };
  return size(a) < size(b);
}

}  // namespace symshape::detail::indexing
