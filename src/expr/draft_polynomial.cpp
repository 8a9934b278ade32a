#include "expr/draft_polynomial.hpp"

#include <algorithm>
#include <iterator>

namespace symshape::detail {
namespace {

const DraftTerm& leading_term(const Draft& sum) {
  return *std::max_element(sum.begin(), sum.end(), [](const DraftTerm& a, const DraftTerm& b) {
    if (a.factors.size() != b.factors.size()) return a.factors.size() < b.factors.size();
    return std::lexicographical_compare(a.factors.rbegin(), a.factors.rend(), b.factors.rbegin(),
                                        b.factors.rend());
  });
}

bool is_constant(const DraftTerm& term) { return term.factors.empty(); }

}  // namespace

bool DraftTerm::has(std::uint32_t factor) const {
  return std::binary_search(factors.begin(), factors.end(), factor);
}

DraftTerm DraftTerm::without(std::uint32_t factor) const {
  DraftTerm rest = *this;
  rest.factors.erase(std::find(rest.factors.begin(), rest.factors.end(), factor));
  return rest;
}

void add_term(Draft& sum, DraftTerm term) {
  if (term.coefficient.is_zero()) return;
  const auto like = std::find_if(sum.begin(), sum.end(),
                                 [&](const DraftTerm& old) { return old.factors == term.factors; });
  if (like == sum.end()) return sum.push_back(std::move(term));
  like->coefficient += term.coefficient;
  if (like->coefficient.is_zero()) sum.erase(like);
}

void add_constant(Draft& sum, const Integer& constant) { add_term(sum, {constant, {}}); }

void add_multiple(Draft& sum, const DraftTerm& multiplier, const Draft& other) {
  for (const DraftTerm& term : other) {
    DraftTerm product{multiplier.coefficient * term.coefficient, {}};
    std::merge(multiplier.factors.begin(), multiplier.factors.end(), term.factors.begin(),
               term.factors.end(), std::back_inserter(product.factors));
    add_term(sum, std::move(product));
  }
}

Draft negated(Draft sum) { return divided(std::move(sum), -1); }

Integer constant_of(const Draft& sum) {
  const auto found = std::find_if(sum.begin(), sum.end(), is_constant);
  return found == sum.end() ? Integer() : found->coefficient;
}

Draft without_constant(Draft sum) {
  std::erase_if(sum, is_constant);
  return sum;
}

std::size_t count_variable_terms(const Draft& sum) {
  return sum.size() - static_cast<std::size_t>(std::count_if(sum.begin(), sum.end(), is_constant));
}

Integer content_of(const Draft& sum) {
  Integer content;
  bool all_negative = true;
  for (const DraftTerm& term : sum) {
    content = gcd(content, term.coefficient);
    all_negative &= term.coefficient.sign() < 0;
  }
  return all_negative ? -content : content;
}

Draft divided(Draft sum, const Integer& divisor) {
  for (DraftTerm& term : sum) term.coefficient = floordiv(term.coefficient, divisor);
  return sum;
}

std::optional<Draft> exact_quotient(Draft dividend, const Draft& divisor) {
  const DraftTerm& lead = leading_term(divisor);
  Draft quotient;
  // A quotient with more terms than the dividend would shorten nothing.
  for (std::size_t steps = dividend.size(); !dividend.empty(); --steps) {
    const DraftTerm& next = leading_term(dividend);
    if (steps == 0 || !(next.coefficient % lead.coefficient).is_zero() ||
        !std::includes(next.factors.begin(), next.factors.end(), lead.factors.begin(),
                       lead.factors.end())) {
      return std::nullopt;
    }
    DraftTerm step{floordiv(next.coefficient, lead.coefficient), {}};
    std::set_difference(next.factors.begin(), next.factors.end(), lead.factors.begin(),
                        lead.factors.end(), std::back_inserter(step.factors));
    add_multiple(dividend, {-step.coefficient, step.factors}, divisor);
    quotient.push_back(std::move(step));
  }
  return quotient;
}

}  // namespace symshape::detail
