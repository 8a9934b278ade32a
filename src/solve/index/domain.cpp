#include "solve/index/domain.hpp"

#include <algorithm>

#include "expr/substitute.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail::indexing {

Domain::Domain(Solver& solver, const Nest& nest, Expr subject)
    : solver_(solver), nest_(nest), scope_(solver), roots_{subject} {
  for (std::size_t place = 0; place < nest.loops.size(); ++place) {
    symbol_mask_ |= loop(place).variable->symbol_mask;
    named_.emplace(loop(place).variable, LoopSet{1} << place);
  }
  running_ = involved(subject);
  for (const Expr condition : nest.conditions) {
    running_ |= involved(condition);
    add_premise(condition);
  }
  for (std::size_t place = 0; place < nest.loops.size(); ++place) {
    if ((running_ >> place & 1) == 0) continue;
    const auto [variable, begin, end] = loop(place);
    if (begin) roots_.push_back(begin);
    if (end) roots_.push_back(end);
    if (begin && end) add_premise(arena().lt(begin, end));
  }
  for (const Expr root : roots_) {
    if (root->partial) assume_size_conditions(definedness(arena(), root));
  }
}

void Domain::add_premise(Expr condition) {
  if (named(condition) != 0 || solver_.implies(condition, Effort::ranges)) return;
  premises_.push_back(condition);
  is_empty_ |= !solver_.assume(condition);
}

void Domain::assume_size_conditions(Expr condition) {
  if (condition->kind == Kind::logical_and) {
    for (const Expr part : condition->operands()) assume_size_conditions(part);
  } else if (named(condition) == 0 && !solver_.implies(condition, Effort::ranges)) {
    is_empty_ |= !solver_.assume(condition);
  }
}

LoopSet Domain::named_by_walk(Expr expr) {
  if (const auto found = named_.find(expr); found != named_.end()) return found->second;
  LoopSet loops = 0;
  for (const Expr operand : expr->operands()) loops |= named(operand);
  return named_[expr] = loops;
}

LoopSet Domain::involved(Expr expr) {
  LoopSet loops = named(expr);
  for (std::size_t place = nest_.loops.size(); place-- > 0;) {
    if ((loops >> place & 1) == 0) continue;
    for (const Expr end : {loop(place).begin, loop(place).end}) loops |= end ? named(end) : 0;
  }
  return loops;
}

Expr Domain::terms_naming(Expr p, LoopSet loops) {
  const Terms terms(p);
  SumBuilder total(arena());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if ((named(terms.monomial(i)) & loops) != 0) total.add(terms.coefficient(i), terms.monomial(i));
  }
  return total.finish();
}

std::vector<Expr> Domain::independent_parts(Expr p, LoopSet loops) {
  const Terms terms(p);
  std::vector<LoopSet> groups;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if ((named(terms.monomial(i)) & loops) == 0) continue;
    const LoopSet own = involved(terms.monomial(i)) & loops;
    LoopSet joined = own;
    for (const LoopSet group : groups) joined |= (group & own) != 0 ? group : 0;
    std::erase_if(groups, [&](LoopSet group) { return (group & own) != 0; });
    groups.push_back(joined);
  }
  std::vector<Expr> parts(groups.size());
  std::transform(groups.begin(), groups.end(), parts.begin(),
                 [&](LoopSet group) { return terms_naming(p, group); });
  return parts;
}

bool Domain::assume_body() {
  for (std::size_t place = 0; place < nest_.loops.size(); ++place) {
    if ((running_ >> place & 1) == 0) continue;
    const auto [variable, begin, end] = loop(place);
    if (begin && !solver_.assume(arena().le(begin, variable))) return false;
    if (end && !solver_.assume(arena().lt(variable, end))) return false;
  }
  return std::all_of(nest_.conditions.begin(), nest_.conditions.end(),
                     [&](Expr condition) { return solver_.assume(condition); });
}

Truth Domain::decide(Expr condition, Effort effort) {
  if (named(condition) == 0) return solver_.decide(condition, effort);
  const Solver::Scope body(solver_);
  return assume_body() ? solver_.decide(condition, effort) : Truth::unknown;
}

Range Domain::range(Expr integer) {
  const Solver::Scope body(solver_);
  return assume_body() ? solver_.range(integer) : Range();
}

}  // namespace symshape::detail::indexing
