#include "expr/node.hpp"

#include <algorithm>
#include <unordered_set>

namespace symshape::detail {
namespace {

// Below this weight, walking a shared node again is cheaper than remembering it.
constexpr std::uint32_t kSmallWeight = 64;

bool by_creation(Expr a, Expr b) { return a->id < b->id; }

bool first_visit(Expr expr, std::unordered_set<Expr>& seen) {
  return expr->weight < kSmallWeight || seen.insert(expr).second;
}

void add_symbols(Expr expr, std::vector<Expr>& symbols, std::unordered_set<Expr>& seen) {
  if (const Expr symbol = expr->sole_symbol) {
    if (symbols.empty() || symbols.back()->id < symbol->id) return symbols.push_back(symbol);
    const auto place = std::lower_bound(symbols.begin(), symbols.end(), symbol, by_creation);
    if (*place != symbol) symbols.insert(place, symbol);
  } else if (first_visit(expr, seen)) {
    for (const Expr operand : expr->operands()) add_symbols(operand, symbols, seen);
  }
}

bool search(Expr expr, Expr part, std::unordered_set<Expr>& seen) {
  if (expr == part) return true;
  if (expr->depth <= part->depth || (part->symbol_mask & ~expr->symbol_mask) != 0) return false;
  if (!first_visit(expr, seen)) return false;
  const auto operands = expr->operands();
  return std::any_of(operands.begin(), operands.end(),
                     [&](Expr operand) { return search(operand, part, seen); });
}

}  // namespace

Integer Terms::coefficient_of(Expr monomial) const {
  if (node_->kind != Kind::sum) return node_ == monomial ? 1 : 0;
  const auto monomials = node_->operands();
  const auto found = std::lower_bound(monomials.begin(), monomials.end(), monomial, by_creation);
  if (found == monomials.end() || *found != monomial) return 0;
  return node_->coefficient(static_cast<std::size_t>(found - monomials.begin()));
}

Integer Terms::content() const {
  Integer result;
  for (std::size_t i = 0; i < size() && result != 1; ++i) result = gcd(result, coefficient(i));
  return result;
}

void collect_symbols(Expr expr, std::vector<Expr>& symbols) {
  std::unordered_set<Expr> seen;
  add_symbols(expr, symbols, seen);
}

bool contains(Expr expr, Expr part) {
  std::unordered_set<Expr> seen;
  return search(expr, part, seen);
}

}  // namespace symshape::detail
