#include "solve/index/speller.hpp"

#include <algorithm>
#include <vector>

#include "expr/print.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail::indexing {
namespace {

constexpr std::size_t kDivisionCost = 4;
/// A heavier expression is not printed to learn its cost, nor is any after so much in all.
constexpr std::size_t kMaxPrintedWeight = 4'000;
constexpr std::size_t kMaxTotalPrintedWeight = 200'000;
constexpr int kMaxSearches = 200;

}  // namespace

std::size_t Speller::cost(Expr expr) {
  const auto [entry, is_new] = costs_.try_emplace(expr, kDivisionCost * expr->weight);
  if (is_new && expr->weight <= kMaxPrintedWeight && printed_weight_ <= kMaxTotalPrintedWeight) {
    printed_weight_ += expr->weight;
    entry->second = operator_count(expr, kDivisionCost);
  }
  return entry->second;
}

Expr Speller::cheaper(Expr a, Expr b) { return a != b && cost(b) < cost(a) ? b : a; }

Expr Speller::cheapest(Expr normal_form) {
  if (normal_form->size == 0) return normal_form;
  const auto [entry, is_new] = cheapest_.try_emplace(normal_form, normal_form);
  Expr& result = entry->second;
  if (!is_new) return result;
  const bool is_polynomial = normal_form->kind == Kind::sum || normal_form->kind == Kind::product;
  if (!is_polynomial) return result = cheapest_atom(normal_form);
  result = with_remainders(arena_.integer(0), normal_form);
  const Expr extremum = as_extremum(normal_form);
  return result = extremum ? cheaper(result, cheapest(extremum)) : result;
}

// `i + min(n - i, 8)` as `min(n, i + 8)`. Null unless just one term is such a choice.
Expr Speller::as_extremum(Expr p) {
  const auto is_choice = [](Expr atom) {
    return atom->kind == Kind::min || atom->kind == Kind::max;
  };
  if (p->kind != Kind::sum || std::ranges::count_if(p->operands(), is_choice) != 1 ||
      ++searches_ > kMaxSearches) {
    return nullptr;
  }
  const Expr choice = *std::ranges::find_if(p->operands(), is_choice);
  const Integer scale = Terms(p).coefficient_of(choice);
  ExprList operands;
  for (const Expr operand : choice->operands()) {
    operands.push_back(arena_.add(p, arena_.mul(arena_.sub(operand, choice), scale)));
  }
  const bool is_min = (choice->kind == Kind::min) == (scale.sign() > 0);
  return arena_.extremum(is_min ? Kind::min : Kind::max, as_span(operands));
}

// `taken + rest`, of which `taken` is spelt already. It follows two ways of going on: the likeliest
// digit, and the remainder that saves most at once.
Expr Speller::with_remainders(Expr taken, Expr rest) {
  Expr best = arena_.add(taken, with_cheapest_atoms(rest));
  if (++searches_ > kMaxSearches) return best;
  struct Way {
    Expr taken = nullptr;
    Expr rest = nullptr;
    Expr whole = nullptr;
  };
  Way likeliest;
  Way greediest;
  for (const Remainder& found : algebra_.remainders(rest, 0)) {
    const Expr x = cheapest(found.division.dividend);
    const Expr remainder = arena_.mod(x, cheapest(found.division.divisor));
    Way way{arena_.add(taken, arena_.mul(cheapest(found.factor), remainder)), found.rest};
    way.whole = arena_.add(way.taken, with_cheapest_atoms(way.rest));
    if (!likeliest.whole) likeliest = greediest = way;
    if (cheaper(greediest.whole, way.whole) != greediest.whole) greediest = way;
  }
  if (!likeliest.whole) return best;
  best = cheaper(best, with_remainders(likeliest.taken, likeliest.rest));
  if (greediest.whole == likeliest.whole) return best;
  return cheaper(best, with_remainders(greediest.taken, greediest.rest));
}

Expr Speller::with_cheapest_atoms(Expr p) {
  const Terms terms(p);
  SumBuilder total(arena_);
  total.add(terms.constant());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    ExprList parts;
    for (const Expr factor : factors(monomial)) parts.push_back(cheapest(factor));
    total.add(terms.coefficient(i), arena_.product(as_span(parts)));
  }
  const Expr factored = total.finish();
  return cheaper(algebra_.alignments().joined(factored), factored);
}

Expr Speller::cheapest_atom(Expr atom) {
  std::vector<Expr> operands(atom->size);
  for (std::size_t i = 0; i < atom->size; ++i) operands[i] = cheapest(atom->operand(i));
  return arena_.rebuild(atom, operands);
}

}  // namespace symshape::detail::indexing
