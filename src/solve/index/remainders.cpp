// Finds the remainders that a normal form has spread over its terms.
#include <algorithm>

#include "expr/sum_builder.hpp"
#include "solve/index/algebra.hpp"
#include "solve/index/polynomials.hpp"

namespace symshape::detail::indexing {
namespace {

constexpr std::size_t kMaxQuotientsTried = 24;
constexpr std::size_t kMaxTermsMatched = 64;
constexpr std::size_t kMaxPivots = 4;

}  // namespace

Division Algebra::division_of(Expr quotient) {
  const Expr x = quotient->operand(0);
  const Expr d = quotient->operand(1);
  const int sign = sign_of(d);
  return sign < 0 ? Division{arena_.neg(x), arena_.neg(d), true} : Division{x, d, sign > 0};
}

// `n*i + i` is one term. Without loops, each term counts.
std::size_t Algebra::count_varying(Expr p, LoopSet loops) {
  return loops != 0 ? by_variable(domain_.terms_naming(p, loops)).size() : Terms(p).size();
}

// Whether `inner` is in the dividend of `outer`, or was before the two were fused.
bool Algebra::encloses(Expr outer, Expr inner) {
  if (outer->depth > inner->depth && contains(outer, inner)) return true;
  const auto varying = [&](Expr atom) { return domain_.terms_naming(atom->operand(0), kAllLoops); };
  return (domain_.named(inner) & ~domain_.named(outer)) == 0 && varying(outer) != varying(inner) &&
         outer->operand(1) != inner->operand(1) &&
         arena_.exact_quotient(outer->operand(1), inner->operand(1)) != nullptr;
}

// A remainder holds the terms of the remainders inside it, so outer ones come first. Among the
// digits of one number, the lowest does.
std::vector<Expr> Algebra::quotients_in(Expr p, LoopSet over) {
  std::vector<Expr> atoms;
  const Terms terms(p);
  for (std::size_t i = 0; i < terms.size() && atoms.size() < kMaxQuotientsTried; ++i) {
    const Expr monomial = terms.monomial(i);
    for (const Expr atom : factors(monomial)) {
      if (atom->kind != Kind::floordiv || std::ranges::find(atoms, atom) != atoms.end()) continue;
      const LoopSet loops = domain_.named(atom);
      // The printer restores the remainders of sizes by constants.
      if (over != 0 ? (loops & over) != 0 : loops != 0 || !atom->is_constant_division()) {
        atoms.push_back(atom);
      }
    }
  }
  if (atoms.size() < 2) return atoms;
  std::ranges::stable_sort(atoms, looks_smaller, [](Expr atom) { return atom->operand(1); });
  const std::vector<Expr> all = atoms;
  std::ranges::stable_partition(atoms, [&](Expr atom) {
    return std::ranges::none_of(all,
                                [&](Expr other) { return other != atom && encloses(other, atom); });
  });
  return atoms;
}

void Algebra::add_remainders(Expr p, Expr atom, const Division& division, LoopSet over,
                             std::vector<Remainder>& found) {
  const LoopSet loops = over != 0 ? over : domain_.named(atom) != 0 ? kAllLoops : 0;
  const Expr whole = arena_.mul(division.divisor, atom);
  const Expr remainder = arena_.sub(division.dividend, whole);
  const std::size_t terms_before = count_varying(p, loops);
  ExprList tried;
  // The factor is what `p` has of some part of the remainder.
  const auto match = [&](Expr part) {
    Expr factor = divide_terms(arena_, p, part).multiple;
    if (over != 0) factor = arena_.sub(factor, domain_.terms_naming(factor, over));
    if (factor->is(0) || std::ranges::find(tried, factor) != tried.end()) return;
    tried.push_back(factor);
    const Expr rest = arena_.sub(p, arena_.mul(factor, remainder));
    const std::size_t terms = count_varying(rest, loops);
    if (terms < terms_before) found.push_back({factor, division, atom, rest, terms});
  };
  const Terms pivots(loops != 0 ? domain_.terms_naming(division.dividend, loops)
                                : division.dividend);
  for (std::size_t i = 0; i < std::min(pivots.size(), kMaxPivots); ++i) {
    match(arena_.mul(pivots.monomial(i), pivots.coefficient(i)));
  }
  match(arena_.neg(whole));
}

std::vector<Remainder> Algebra::remainders(Expr p, LoopSet over) {
  std::vector<Remainder> found;
  if (Terms(p).size() < 2 || Terms(p).size() > kMaxTermsMatched) return found;
  const std::vector<Expr> atoms = quotients_in(p, over);
  for (const Expr atom : atoms) {
    const Step step(*this);
    if (!step.is_allowed()) break;
    const auto first = static_cast<std::ptrdiff_t>(found.size());
    const Division own = division_of(atom);
    // `x // (a*b)` is also `x // a // b`, where `x // a` is in `p`.
    ExprList inner_divisors;
    for (const Expr other : atoms) {
      const Division inner = division_of(other);
      if (!own.is_positive || !inner.is_positive || inner.divisor == own.divisor ||
          (domain_.named(other) & domain_.named(atom)) != domain_.named(other) ||
          std::ranges::find(inner_divisors, inner.divisor) != inner_divisors.end()) {
        continue;
      }
      inner_divisors.push_back(inner.divisor);
      if (const Expr outer = arena_.exact_quotient(own.divisor, inner.divisor)) {
        add_remainders(p, atom, {quotient(own.dividend, inner.divisor), outer, true}, over, found);
      }
    }
    add_remainders(p, atom, own, over, found);
    // In `i % 3 + i % 5` each remainder has a share of `i`, which only its quotient's term shows.
    const auto is_rival = [&](Expr other) {
      return (domain_.named(other) & domain_.named(atom)) != 0 && !encloses(atom, other) &&
             !arena_.exact_quotient(other->operand(1), atom->operand(1)) &&
             !arena_.exact_quotient(atom->operand(1), other->operand(1));
    };
    if (std::ranges::any_of(atoms, is_rival)) std::reverse(found.begin() + first, found.end());
    std::ranges::stable_sort(found.begin() + first, found.end(), {}, &Remainder::rest_terms);
    if (over != 0 && !found.empty()) break;
  }
  return found;
}

std::optional<Remainder> Algebra::lowest_digit(Expr p, LoopSet over) {
  const std::vector<Remainder> found = remainders(p, over);
  return !found.empty() && found[0].division.is_positive ? std::optional(found[0]) : std::nullopt;
}

}  // namespace symshape::detail::indexing
