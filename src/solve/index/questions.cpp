#include "solve/index/questions.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <vector>

#include "solve/index/polynomials.hpp"
#include "solve/index/speller.hpp"

namespace symshape::detail::indexing {
namespace {

// Gives `fallback` where the domain is empty, so that any answer is right, and where a form on the
// way is too large or has no value.
template <class Result, class Work>
Result unless_stuck(Domain& domain, Result fallback, Work work) {
  if (domain.is_empty()) return fallback;
  try {
    Algebra algebra(domain);
    return work(algebra);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::arithmetic && error.kind() != ErrorKind::limit) throw;
    return fallback;
  }
}

bool is_plain_polynomial(Expr p) {
  const Terms terms(p);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    if (std::ranges::any_of(factors(monomial), [](Expr atom) { return atom->size != 0; })) {
      return false;
    }
  }
  return true;
}

Interval bounds_over(Domain& domain, Evaluator& scratch, Expr index, LoopSet over) {
  Arena& arena = domain.arena();
  Interval found = unless_stuck(domain, Interval(), [&](Algebra& algebra) {
    const Expr p = algebra.normal(index);
    const Expr fixed = arena.sub(p, domain.terms_naming(p, over));
    Interval total{fixed, fixed};
    for (const Expr part : domain.independent_parts(p, over)) {
      Interval own{algebra.lowest(part, over), algebra.highest(part, over)};
      own = tightened_by_visit(algebra, scratch, part, over, own);
      total.min = total.min && own.min ? arena.add(total.min, own.min) : nullptr;
      total.max = total.max && own.max ? arena.add(total.max, own.max) : nullptr;
    }
    Speller speller(algebra);
    return Interval{total.min ? speller.cheapest(total.min) : nullptr,
                    total.max ? speller.cheapest(total.max) : nullptr};
  });
  if (domain.is_empty() || (found.min && found.max)) return found;
  const Range range = domain.range(index);
  if (const auto least = range.lower(); least && !found.min) found.min = arena.integer(*least);
  if (const auto most = range.upper(); most && !found.max) found.max = arena.integer(*most);
  return found;
}

}  // namespace

Truth decide_in(Solver& solver, const Nest& nest, Expr condition) {
  Domain domain(solver, nest, condition);
  if (domain.is_empty()) return Truth::unknown;
  const Expr simple =
      unless_stuck(domain, condition, [&](Algebra& algebra) { return algebra.normal(condition); });
  return domain.decide(simple->is_constant() ? simple : condition, Effort::full);
}

Expr simplify_in(Solver& solver, const Nest& nest, Expr index) {
  Domain domain(solver, nest, index);
  return unless_stuck(domain, index, [&](Algebra& algebra) {
    Speller speller(algebra);
    const Expr result = speller.cheapest(algebra.normal(index));
    const bool has_plainly_won = is_plain_polynomial(result) && result->weight <= index->weight;
    return has_plainly_won ? result : speller.cheaper(result, index);
  });
}

Interval bounds_in(Solver& solver, Evaluator& scratch, const Nest& nest, Expr index, LoopSet over) {
  Domain domain(solver, nest, index);
  return bounds_over(domain, scratch, index, over);
}

Expr stride_in(Solver& solver, const Nest& nest, Expr index, Expr variable) {
  Domain domain(solver, nest, index);
  return unless_stuck<Expr>(domain, nullptr, [&](Algebra& algebra) -> Expr {
    // In a loop of one step the normal form has no variable, but the written stride is more use.
    for (const Expr form : {index, algebra.normal(index)}) {
      const auto [stride, rest] = divide_terms(domain.arena(), form, variable);
      if (contains(stride, variable) || contains(rest, variable)) continue;
      const Expr simple = algebra.normal(stride);
      if (!contains(simple, variable)) return Speller(algebra).cheapest(simple);
    }
    return nullptr;
  });
}

Expr condition_within(Solver& solver, Evaluator& scratch, const Nest& nest, Expr index,
                      const Integer& min, const Integer& max) {
  Arena& arena = solver.arena();
  std::vector<Expr> premises;
  Expr within = arena.boolean(true);
  {
    Domain domain(solver, nest, index);
    if (domain.is_empty()) return within;
    premises = domain.premises();
    const Interval range = bounds_over(domain, scratch, index, kAllLoops);
    const Expr no = arena.boolean(false);
    for (const Expr end : {range.min ? arena.ge(range.min, arena.integer(min)) : no,
                           range.max ? arena.le(range.max, arena.integer(max)) : no}) {
      if (!solver.implies(end)) within = arena.logical_and(within, end);
    }
  }
  // A loop that does not run computes no index.
  std::vector<Expr> ways;
  for (const Expr premise : premises) {
    if (within->partial || !solver.implies(arena.logical_or(premise, within), Effort::built_in)) {
      ways.push_back(arena.logical_not(premise));
    }
  }
  ways.push_back(within);
  return arena.connective(Kind::logical_or, ways);
}

}  // namespace symshape::detail::indexing
