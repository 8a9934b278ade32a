// The part of `Search` that tells linear reasoning about products, quotients and the like.

#include <algorithm>
#include <utility>

#include "solve/search.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kStepsPerLemma = 12;
constexpr std::size_t kMaxScaled = 60;
constexpr std::size_t kMaxTermsScaled = 8;

bool has_factor(const Expr& monomial, Expr factor) {
  const std::span<const Expr> parts = factors(monomial);
  return std::find(parts.begin(), parts.end(), factor) != parts.end();
}

bool is_symbolic_quotient(Expr node) {
  return node->kind == Kind::floordiv && !node->is_constant_division();
}

void add_once(std::vector<Expr>& list, Expr node) {
  if (std::find(list.begin(), list.end(), node) == list.end()) list.push_back(node);
}

}  // namespace

LemmaContext Search::lemma_context() {
  return {
      arena_, ranges_, simplifier_, [this](Expr monomial) { return has_variable(monomial); }, {}};
}

bool Search::adopt(LemmaContext& context) {
  if (!spend(kStepsPerLemma * context.stated.size())) return false;
  const std::size_t polynomials = polynomials_.size();
  for (Cases& cases : context.stated) {
    const bool is_bound = cases.size() == 1 && cases[0]->kind == Kind::ge;
    const std::size_t comparisons = comparisons_.size();
    require_one_of(std::move(cases), 0);
    // Scaling the bounds of products again gives many rows and little strength.
    if (is_bound) comparisons_.resize(comparisons);
  }
  polynomials_.resize(polynomials);
  return !context.stated.empty();
}

/// Adds the next batch of what holds in every case, cheapest first. False if there is none.
bool Search::add_lemmas() {
  while (budget_->left() > 0) {
    LemmaContext context = lemma_context();
    if (lemmas_up_to_ < monomials_.size()) {
      // The monomials that these bring in wait for the next batch.
      for (; lemmas_up_to_ < monomials_.size(); ++lemmas_up_to_) {
        if (!spend(0)) return false;
        const Expr monomial = monomials_[lemmas_up_to_];
        for (const Lemma& lemma : lemmas()) {
          if (lemma.kind == monomial->kind) lemma.state(context, monomial);
        }
      }
    } else if (scalings_ == 3) {
      break;
    } else if (scalings_++ == 1) {
      state_sign_cases(context);
    } else {
      state_scaled_facts(context);
    }
    if (adopt(context)) return true;
  }
  return false;
}

/// The monomials that turn the terms of `p` into those of the problem, with at most `new_terms`
/// exceptions.
std::vector<Expr> Search::multipliers_of(Expr p, std::size_t new_terms) {
  const Terms terms(p);
  std::vector<Expr> result;
  if (terms.size() > kMaxTermsScaled || !spend(1 + monomials_.size() / 4)) return result;
  for (std::size_t first = 0; first < std::min(terms.size(), new_terms + 1); ++first) {
    const Expr term = terms.monomial(first);
    for (const Expr product : monomials_) {
      if (product->kind != Kind::product || product == term ||
          !has_factor(product, factors(term)[0]))
        continue;
      const Expr multiplier = arena_.exact_quotient(product, term);
      if (!multiplier) continue;
      std::size_t missing = 0;
      for (std::size_t i = 0; i < terms.size() && missing <= new_terms; ++i) {
        if (i != first && !has_variable(arena_.mul(terms.monomial(i), multiplier))) ++missing;
      }
      if (missing <= new_terms) add_once(result, multiplier);
    }
  }
  return result;
}

// From `i < n` follows `i*s < n*s`, if `s` is positive.
void Search::state_scaled_facts(LemmaContext& context) {
  std::vector<Expr> known = comparisons_;
  for (const Expr monomial : monomials_) {
    if (monomial->is_constant_division()) {
      const Expr rest =
          arena_.sub(monomial->operand(0), arena_.mul(monomial, monomial->operand(1)));
      known.push_back(arena_.compare_to_zero(Kind::ge, rest));
      known.push_back(arena_.lt(rest, monomial->operand(1)));
    } else if (monomial->kind == Kind::min || monomial->kind == Kind::max) {
      for (const Expr operand : monomial->operands()) {
        known.push_back(monomial->kind == Kind::min ? arena_.le(monomial, operand)
                                                    : arena_.ge(monomial, operand));
      }
    }
  }
  for (const Expr comparison : known) {
    if (comparison->kind != Kind::ge && comparison->kind != Kind::eq) continue;
    for (const Expr multiplier : multipliers_of(comparison->operand(0), 0)) {
      if (context.stated.size() < kMaxScaled) state_scaled(context, comparison, multiplier);
    }
  }
}

/// The polynomials whose sign may settle a product: those that a choice or a `min` compares with 0,
/// what multiplies one factor in a comparison, and the difference of two quotients.
std::vector<Expr> Search::pivotal_polynomials() {
  std::vector<Expr> result = polynomials_;
  budget_->charge(comparisons_.size() * (result.size() + comparisons_.size()) / 16);
  for (const Expr comparison : comparisons_) add_once(result, comparison->operand(0));
  for (std::size_t i = 0, count = std::min(result.size(), kMaxScaled); i < count; ++i) {
    const Expr p = result[i];
    if (p->kind != Kind::sum || p->size > kMaxTermsScaled) continue;
    std::vector<Expr> shared;
    for (const Expr monomial : p->operands()) {
      if (monomial->kind != Kind::product) continue;
      for (const Expr factor : monomial->operands()) add_once(shared, factor);
    }
    for (const Expr factor : shared) {
      std::vector<Term> cofactor;
      for (std::size_t j = 0; j < p->size; ++j) {
        if (p->operand(j) == factor || !has_factor(p->operands()[j], factor)) continue;
        const Expr rest = arena_.exact_quotient(p->operand(j), factor);
        if (rest) cofactor.push_back({p->coefficient(j), rest});
      }
      if (cofactor.size() > 1) add_once(result, arena_.sum(cofactor));
    }
  }
  std::vector<Expr> quotients;
  for (const Expr monomial : monomials_) {
    if (monomial->kind == Kind::min || monomial->kind == Kind::max) {
      for (const Expr operand : monomial->operands())
        result.push_back(arena_.sub(monomial, operand));
    } else if (is_symbolic_quotient(monomial) && quotients.size() < kMaxTermsScaled) {
      for (const Expr other : quotients) {
        if (other->operand(1) != monomial->operand(1)) continue;
        add_once(result, arena_.sub(monomial, other));
        add_once(result, arena_.add(monomial, other));
      }
      quotients.push_back(monomial);
    }
  }
  return result;
}

// `d*q1` and `d*q2` are equal or at least `d` apart.
void Search::state_sign_cases(LemmaContext& context) {
  for (const Expr p : pivotal_polynomials()) {
    const Terms terms(p);
    if (terms.size() < 2 || context.stated.size() >= kMaxScaled) continue;
    const bool relates_quotients = terms.size() == 2 && is_symbolic_quotient(terms.monomial(0)) &&
                                   is_symbolic_quotient(terms.monomial(1));
    const std::vector<Expr> multipliers = multipliers_of(p, relates_quotients ? 1 : 0);
    if (!multipliers.empty()) context.stated.push_back(cases_of_sign(context, p, multipliers));
  }
}

/// Splits the factor with the fewest values, of the products whose value is wrong.
Cases Search::cases_of_wrong_product() {
  Expr best = nullptr;
  const auto rank = [&](Expr factor) {
    const Range& range = ranges_.of(factor);
    return std::pair(std::min<Wide>(range.max - range.min, 64), !is_symbolic_quotient(factor));
  };
  for (const Expr product : monomials_) {
    if (product->kind != Kind::product) continue;
    Integer expected = 1;
    for (const Expr factor : product->operands()) expected *= to_integer(value(factor));
    if (saturate(expected) == value(product)) continue;
    for (const Expr factor : product->operands()) {
      if (!spend(0)) return {};
      // If the product is this factor times the rest, the fault is in the rest.
      const Expr rest = arena_.exact_quotient(product, factor);
      const bool is_known = rest && rest->kind != Kind::sum && has_variable(rest);
      if (is_known &&
          saturate(to_integer(value(rest)) * to_integer(value(factor))) == value(product)) {
        continue;
      }
      if (!best || rank(factor) < rank(best)) best = factor;
    }
  }
  if (!best) return {};
  std::vector<Expr> rests;
  for (const Expr& product : monomials_) {
    if (product->kind != Kind::product || !has_factor(product, best)) continue;
    if (const Expr rest = arena_.exact_quotient(product, best)) rests.push_back(rest);
  }
  if (!spend(3 * kStepsPerLemma * rests.size())) return {};
  LemmaContext context = lemma_context();
  return cases_of_sign(context, arena_.add(best, -to_integer(value(best))), rests);
}

/// For any other operation whose value is wrong: either its symbols have their present values and
/// it has the right one, or one of them differs.
Cases Search::cases_of_wrong_operation() {
  for (const Expr monomial : monomials_) {
    const bool is_opaque = monomial->kind >= Kind::pow;
    if (!is_opaque) continue;
    if (!spend(0)) return {};
    budget_->charge(64);
    std::vector<Expr> symbols;
    collect_symbols(monomial, symbols);
    if (std::any_of(symbols.begin(), symbols.end(),
                    [&](Expr symbol) { return symbol->type == Type::real; })) {
      continue;
    }
    for (const Expr symbol : symbols) evaluator_.assign(symbol, to_integer(value(symbol)));
    Expr right = nullptr;
    if (monomial->type == Type::boolean) {
      const std::optional<bool> truth = evaluator_.truth(monomial);
      if (truth && *truth != holds(monomial))
        right = *truth ? monomial : arena_.logical_not(monomial);
    } else if (const std::optional<Integer> exact = evaluator_.integer(monomial)) {
      if (saturate(*exact) != value(monomial)) right = arena_.eq(monomial, arena_.integer(*exact));
    }
    if (!right) continue;
    Cases cases{right};
    for (const Expr symbol : symbols) {
      const Expr present = arena_.integer(to_integer(value(symbol)));
      cases[0] = arena_.logical_and(cases[0], arena_.eq(symbol, present));
      cases.push_back(arena_.gt(symbol, present));
      cases.push_back(arena_.lt(symbol, present));
    }
    return cases;
  }
  return {};
}

bool Search::was_linear() const {
  return std::none_of(monomials_.begin(), monomials_.end(), [](Expr monomial) {
    return monomial->kind == Kind::product || monomial->kind == Kind::mod ||
           is_symbolic_quotient(monomial);
  });
}

}  // namespace symshape::detail
