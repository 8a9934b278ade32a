#include "expr/summands.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>

#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

// A longer sum is taken term by term, as the searches are not linear.
constexpr std::size_t kMaxRegroupedTerms = 64;

Summand plain_summand(const Integer& coefficient, Expr monomial) {
  return {coefficient, {factors(monomial).begin(), factors(monomial).end()}};
}

bool is_multiplied_out(Expr polynomial) {
  const Terms terms(polynomial);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    for (const Expr factor : factors(monomial)) {
      if (factor->kind == Kind::sum) return false;
    }
  }
  return true;
}

// Whether each variable term of `part` is in `whole`, with the same sign and at least as large.
bool holds_terms_of(Expr whole, Expr part) {
  const Terms all(whole);
  const Terms some(part);
  for (std::size_t i = 0; i < some.size(); ++i) {
    const Integer held = all.coefficient_of(some.monomial(i));
    if (held.sign() != some.coefficient(i).sign() || abs(held) < abs(some.coefficient(i))) {
      return false;
    }
  }
  return true;
}

// A term of a sum, and one of its factors that is a division by a constant.
struct QuotientTerm {
  Expr monomial;
  Expr quotient;
};

// Outer divisions come first, since an outer remainder holds the terms of the inner ones.
std::vector<QuotientTerm> quotient_terms(Expr polynomial) {
  std::vector<QuotientTerm> found;
  const Terms terms(polynomial);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    for (const Expr factor : factors(monomial)) {
      if (factor->is_constant_division()) found.push_back({monomial, factor});
    }
  }
  std::stable_sort(found.begin(), found.end(), [](QuotientTerm a, QuotientTerm b) {
    if (a.quotient->depth != b.quotient->depth) return a.quotient->depth > b.quotient->depth;
    return a.quotient->operand(1)->value > b.quotient->operand(1)->value;
  });
  return found;
}

class RemainderSearch {
 public:
  RemainderSearch(Arena& arena, Expr polynomial)
      : arena_(arena), rest_(polynomial), candidates_(quotient_terms(polynomial)) {}

  /// Moves the remainders to `found`, and gives what is left.
  Expr run(std::vector<Summand>& found) {
    for (const QuotientTerm& term : candidates_) {
      if (std::optional<Summand> remainder = take(term)) found.push_back(*std::move(remainder));
    }
    return rest_;
  }

 private:
  std::optional<Summand> take(const QuotientTerm& term) {
    const Expr dividend = term.quotient->operand(0);
    const Integer& divisor = term.quotient->operand(1)->value;
    if (std::optional<Summand> direct = take(term, dividend, divisor)) return direct;
    // Nested divisions fuse, so (x // a + k) % m holds (x + k*a) // (a*m).
    for (const QuotientTerm& other : candidates_) {
      const Integer& inner = other.quotient->operand(1)->value;
      if (inner >= divisor || !(divisor % inner).is_zero()) continue;
      const Expr shift = arena_.sub(dividend, other.quotient->operand(0));
      if (!shift->is_constant() || !(shift->value % inner).is_zero()) continue;
      const Expr shifted = arena_.add(other.quotient, floordiv(shift->value, inner));
      if (std::optional<Summand> nested = take(term, shifted, floordiv(divisor, inner))) {
        return nested;
      }
    }
    return std::nullopt;
  }

  std::optional<Summand> take(const QuotientTerm& term, Expr dividend, const Integer& modulus) {
    const Integer coefficient = Terms(rest_).coefficient_of(term.monomial);
    if (coefficient.is_zero() || !(coefficient % modulus).is_zero()) return std::nullopt;
    Summand summand = plain_summand(-floordiv(coefficient, modulus), term.monomial);
    summand.factors.erase(std::find(summand.factors.begin(), summand.factors.end(), term.quotient));
    const Expr remainder = arena_.mod(dividend, modulus);
    if (Terms(remainder).size() < 2 || !is_multiplied_out(remainder)) return std::nullopt;
    summand.factors.push_back(remainder);
    const Expr part = arena_.mul(summand.product(arena_), summand.coefficient);
    if (!holds_terms_of(rest_, part)) return std::nullopt;
    rest_ = arena_.sub(rest_, part);
    summand.dividend = dividend;
    summand.modulus = modulus;
    return summand;
  }

  Arena& arena_;
  Expr rest_;
  std::vector<QuotientTerm> candidates_;
};

bool has_factor(const Summand& term, Expr factor) {
  return std::find(term.factors.begin(), term.factors.end(), factor) != term.factors.end();
}

// The factor in most terms, or null if none is in two.
Expr most_shared_factor(const std::vector<Summand>& terms) {
  Expr best = nullptr;
  std::ptrdiff_t most = 1;
  for (const Summand& term : terms) {
    for (const Expr factor : term.factors) {
      const std::ptrdiff_t count = std::count_if(
          terms.begin(), terms.end(), [&](const Summand& t) { return has_factor(t, factor); });
      if (count > most) std::tie(best, most) = std::pair(factor, count);
    }
  }
  return best;
}

// `terms` as one, which has their common number and `factor`, if there is one, outside a sum.
Summand joined(Arena& arena, std::vector<Summand> terms, Expr factor) {
  Integer content;
  for (const Summand& term : terms) content = gcd(content, term.coefficient);
  const auto is_negative = [](const Summand& term) { return term.coefficient.sign() < 0; };
  if (std::all_of(terms.begin(), terms.end(), is_negative)) content = -content;
  SumBuilder inside(arena);
  for (Summand& term : terms) {
    if (factor) term.factors.erase(std::find(term.factors.begin(), term.factors.end(), factor));
    inside.add(floordiv(term.coefficient, content), term.product(arena));
  }
  Summand result{content, {inside.finish()}};
  if (factor) result.factors.push_back(factor);
  return result;
}

// Whether multiplying the factors of joined `terms` is sure to give those terms again.
bool can_join(const std::vector<Summand>& terms) {
  std::size_t count = 0;
  for (const Summand& term : terms) {
    for (const Expr& factor : term.factors) {
      const bool is_remainder = term.dividend != nullptr && &factor == &term.factors.back();
      if (factor->kind == Kind::sum && !is_remainder) return false;
    }
    count += count_terms(term.factors.back());
  }
  return terms.size() > 1 && count <= kMaxRegroupedTerms;
}

}  // namespace

void Summand::put_long_sums_first() {
  if (dividend != nullptr) return;
  std::stable_sort(factors.begin(), factors.end(),
                   [](Expr a, Expr b) { return count_terms(a) > count_terms(b); });
}

Expr Summand::product(Arena& arena) const {
  if (factors.size() == 1) return factors[0];
  Summand ordered = *this;
  ordered.put_long_sums_first();
  return arena.product(ordered.factors);
}

Summands summands_of(Arena& arena, Expr polynomial) {
  std::vector<Summand> remainders;
  if (Terms(polynomial).size() <= kMaxRegroupedTerms && is_multiplied_out(polynomial)) {
    polynomial = RemainderSearch(arena, polynomial).run(remainders);
  }
  const Terms terms(polynomial);
  Summands result{{}, terms.constant()};
  result.terms.reserve(terms.size() + remainders.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    result.terms.push_back(plain_summand(terms.coefficient(i), terms.monomial(i)));
  }
  std::move(remainders.begin(), remainders.end(), std::back_inserter(result.terms));
  return result;
}

void factor_summands(Arena& arena, std::vector<Summand>& terms) {
  if (!can_join(terms)) return;
  std::vector<Summand> groups;
  while (const Expr factor = most_shared_factor(terms)) {
    const auto sharing = std::stable_partition(
        terms.begin(), terms.end(), [&](const Summand& t) { return !has_factor(t, factor); });
    groups.push_back(joined(arena, {sharing, terms.end()}, factor));
    terms.erase(sharing, terms.end());
  }
  if (groups.empty()) {
    Integer content;
    for (const Summand& term : terms) content = gcd(content, term.coefficient);
    if (content != 1) terms = {joined(arena, terms, nullptr)};
  }
  terms.insert(terms.begin(), groups.begin(), groups.end());
}

}  // namespace symshape::detail
