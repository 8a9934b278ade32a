#include "solve/index/alignments.hpp"

#include "expr/sum_builder.hpp"

namespace symshape::detail::indexing {

// A symbolic `d` such that `size // d` occurs in `within`, and is exact.
Expr Alignments::symbolic_unit(Expr size, Expr within, std::unordered_set<Expr>& seen) {
  if (!within->partial || (within->symbol_mask & size->symbol_mask) == 0) return nullptr;
  if (!seen.insert(within).second) return nullptr;
  if (within->kind == Kind::floordiv && within->operand(0) == size) {
    const Expr d = within->operand(1);
    Solver& solver = domain_.solver();
    if (!d->partial && domain_.named(d) == 0 && !contains(d, size) && solver.range(d).min > 0 &&
        solver.range(arena_.mod(size, d)) == Range::point(0)) {
      return d;
    }
  }
  for (const Expr operand : within->operands()) {
    if (const Expr unit = symbolic_unit(size, operand, seen)) return unit;
  }
  return nullptr;
}

Expr Alignments::factored(Expr size) {
  const Range range = domain_.solver().range(size);
  Expr unit = range.modulus > 1 && range.residue == 0 ? arena_.integer(range.modulus) : nullptr;
  std::unordered_set<Expr> seen;
  for (const Expr root : domain_.roots()) {
    if (!unit) unit = symbolic_unit(size, root, seen);
  }
  if (!unit) return size;
  alignments_.push_back({size, unit, arena_.floordiv(size, unit)});
  return arena_.mul(unit, alignments_.back().count);
}

Expr Alignments::joined_term(const Integer& coefficient, Expr monomial) {
  Expr term = arena_.mul(monomial, coefficient);
  for (const auto& [size, unit, count] : alignments_) {
    const Expr whole = arena_.mul(unit, count);
    while (const Expr others = arena_.exact_quotient(term, whole)) term = arena_.mul(others, size);
    // `2 * (n // 8)` is `n // 4`.
    const Integer number = Terms(term).content();
    if (!unit->is_constant() || number == 1 || !(unit->value % number).is_zero()) continue;
    if (const Expr others = arena_.exact_quotient(term, arena_.mul(count, number))) {
      term = arena_.mul(others, arena_.floordiv(size, floordiv(unit->value, number)));
    }
  }
  return term;
}

Expr Alignments::joined(Expr p) {
  if (alignments_.empty()) return p;
  const Terms terms(p);
  SumBuilder total(arena_);
  total.add(terms.constant());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    total.add(1, joined_term(terms.coefficient(i), terms.monomial(i)));
  }
  return total.finish();
}

}  // namespace symshape::detail::indexing
