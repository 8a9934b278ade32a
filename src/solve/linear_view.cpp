#include "solve/linear_view.hpp"

#include <algorithm>

#include "expr/sum_builder.hpp"

namespace symshape::detail {

LinearView split_on(Arena& arena, Expr p, Expr atom) {
  const Terms terms(p);
  SumBuilder slope(arena);
  SumBuilder rest(arena);
  rest.add(terms.constant());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    ExprList others(factors(monomial).begin(), factors(monomial).end());
    if (const auto found = std::find(others.begin(), others.end(), atom); found != others.end()) {
      others.erase(found);
      slope.add_product(terms.coefficient(i), as_span(others));
    } else {
      rest.add(terms.coefficient(i), monomial);
    }
  }
  const Expr multiplier = slope.finish();
  return {multiplier, rest.finish()};
}

}  // namespace symshape::detail
