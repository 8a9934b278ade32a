#include "solve/clamps.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <vector>

#include "solve/linear_pieces.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxCollapsedParts = 4;
constexpr std::size_t kMaxCollapsedTerms = 64;
/// Enough to see through a division and the sums on both sides of it.
constexpr int kClampLevels = 4;
constexpr int kMaxClampVisits = 64;

bool holds_extremum(Expr node, int levels, int& visits) {
  for (const Expr operand : node->operands()) {
    if (is_extremum(operand)) return true;
    if (--visits < 0) return false;
    if (levels > 1 && operand->depth > 2 && holds_extremum(operand, levels - 1, visits))
      return true;
  }
  return false;
}

bool is_nested_clamp(Expr atom) {
  int visits = kMaxClampVisits;
  return is_extremum(atom) && holds_extremum(atom, kClampLevels, visits);
}

}  // namespace

bool has_nested_clamp(Expr integer) {
  const Terms terms(integer);
  if (terms.size() > kMaxCollapsedTerms) return false;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    if (std::ranges::any_of(factors(monomial), is_nested_clamp)) return true;
  }
  return false;
}

Expr Clamps::collapse(Expr integer) {
  Expr& known = results_[integer];
  if (known) return known;
  const Reserve::Call call(reserve_);
  declare_symbols(integer);
  Expr result = integer;
  std::size_t parts = 0;
  const Terms terms(integer);
  try {
    for (std::size_t i = terms.size(); i-- > 0;) {
      const Expr monomial = terms.monomial(i);
      for (const Expr factor : factors(monomial)) {
        if (!is_nested_clamp(factor) || Terms(result).coefficient_of(monomial).is_zero()) continue;
        const Expr cofactor = arena_.exact_quotient(monomial, factor);
        if (cofactor && parts++ < kMaxCollapsedParts) {
          result = collapse_part(result, factor, cofactor);
        }
      }
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit) throw;
  }
  return known = result;
}

/// Collapses the terms that are `cofactor` times something akin to `clamp`. The offset of a slice
/// has a stride for its cofactor.
Expr Clamps::collapse_part(Expr integer, Expr clamp, Expr cofactor) {
  const Terms terms(integer);
  std::vector<Term> akin;
  Integer constant = cofactor->is(1) ? terms.constant() : 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr rest = arena_.exact_quotient(terms.monomial(i), cofactor);
    if (!rest) continue;
    if (rest->is(1)) {
      constant = terms.coefficient(i);
    } else if (is_extremum(rest) ? (rest->symbol_mask & clamp->symbol_mask) != 0
                                 : contains(clamp, rest)) {
      akin.push_back({terms.coefficient(i), rest});
    }
  }
  Integer scale;
  for (const Term& term : akin) scale = gcd(scale, term.coefficient);
  if (scale.is_zero()) return integer;
  const Expr part = arena_.floordiv(arena_.sum(akin, constant), scale);
  const Expr shorter = from_linear_pieces(arena_, ranges_, part);
  if (!shorter || shorter->weight >= part->weight) return integer;
  return arena_.add(integer, arena_.mul(arena_.mul(cofactor, scale), arena_.sub(shorter, part)));
}

void Clamps::declare_symbols(Expr integer) {
  std::vector<Expr> symbols;
  collect_symbols(integer, symbols);
  for (const Expr symbol : symbols) {
    if (declared_.insert(symbol).second) bounds_.declare(symbol, facts_.declaration(symbol));
  }
}

}  // namespace symshape::detail
