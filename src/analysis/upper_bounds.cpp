#include "analysis/upper_bounds.hpp"

#include <symshape/inspect.hpp>
#include <symshape/loops.hpp>

#include "env/access.hpp"
#include "env/quick_form.hpp"

namespace symshape::analysis {
namespace {

using detail::Expr;
using detail::SymAccess;

/// Calls `visit` on each upper bound that `fact` puts on `symbol` in terms of older symbols.
template <class Visit>
void for_each_stated_bound(detail::Arena& arena, Expr fact, Expr symbol, const Visit& visit) {
  if ((fact->symbol_mask & symbol->symbol_mask) == 0) return;
  if (fact->kind == detail::Kind::logical_and) {
    for (const Expr part : fact->operands()) for_each_stated_bound(arena, part, symbol, visit);
  }
  if (fact->kind != detail::Kind::ge) return;
  const detail::Integer times = -detail::Terms(fact->operand(0)).coefficient_of(symbol);
  if (times.sign() <= 0) return;
  const Expr rest = arena.add(fact->operand(0), arena.mul(symbol, times));
  std::vector<Expr> others;
  collect_symbols(rest, others);
  if (others.empty() || others.back()->index < symbol->index) visit(arena.floordiv(rest, times));
}

/// Whether `amount` is a polynomial in `symbol` whose terms all rise with it.
bool plainly_grows(detail::Solver& solver, Expr amount, Expr symbol) {
  const detail::Terms terms(amount);
  const auto is_harmless = [&](Expr factor) {
    return (factor == symbol || !contains(factor, symbol)) && solver.range(factor).min >= 0;
  };
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    if (!contains(monomial, symbol)) continue;
    if (terms.coefficient(i).sign() < 0 ||
        !std::ranges::all_of(detail::factors(monomial), is_harmless))
      return false;
  }
  return true;
}

}  // namespace

Amount UpperBounds::of(SymInt amount) {
  if (amount.is_concrete()) return amount;
  const auto [entry, is_new] = found_.try_emplace(amount);
  Amount& bound = entry->second;
  if (is_new) bound = eliminate(detail::quick_form(amount));
  return bound;
}

Amount UpperBounds::where(SymBool condition, const Amount& amount) {
  if (!amount) return amount;
  const Amount bound = of(*amount);
  if (!bound || bound->is(0) || condition.is(true)) return bound;
  if (env_.dependence(condition) != Dependence::data)
    return detail::quick_form(select(env_.simplify(condition), *bound, 0));
  return max(*bound, 0);
}

Amount UpperBounds::most_of(const SymbolInfo& symbol) const {
  detail::Env& env = SymAccess::env(env_);
  Amount most = symbol.spec.max;
  const auto lower_to = [&](SymInt bound) { most = most ? min(*most, bound) : bound; };
  if (const std::optional<std::int64_t> number = env_.bounds(symbol.value).max) lower_to(*number);
  for (const Expr fact : env.solver().facts()) {
    for_each_stated_bound(env.arena(), fact, SymAccess::node(env, symbol.value),
                          [&](Expr bound) { lower_to(SymAccess::make_int(env, bound)); });
  }
  return most;
}

Amount UpperBounds::highest_over(SymInt amount, const SymbolInfo& symbol) const {
  detail::Env& env = SymAccess::env(env_);
  const Amount most = most_of(symbol);
  if (plainly_grows(env.solver(), SymAccess::node(env, amount), SymAccess::node(env, symbol.value)))
    return most ? substitute(amount, {{symbol.value, *most}}) : most;
  LoopNest values(env_);
  const SymInt any = values.loop("any_value_of_data", env_.bounds(symbol.value).min, sum(most, 1));
  return values.bounds(substitute(amount, {{symbol.value, any}})).max;
}

// The newest symbol goes first, since its bound may name older ones.
Amount UpperBounds::eliminate(SymInt amount) {
  detail::Env& env = SymAccess::env(env_);
  while (env.depends_on_data(SymAccess::node(env, amount))) {
    std::optional<SymbolInfo> symbol;
    for (const std::string& name : free_symbols(amount)) {
      std::optional<SymbolInfo> found = env_.find_symbol(name);
      if (found && found->depends_on_data) symbol = std::move(found);
    }
    if (!symbol) return std::nullopt;
    Amount bound = symbol->is_float ? std::nullopt : highest_over(amount, *symbol);
    if (!bound) bound = env_.bounds(amount).max;
    const char* outcome = bound ? "counts at its upper bound" : "has no known upper bound";
    notes_.add(symbol->name + " depends on data, and " + outcome, graph_.node(symbol->node));
    if (!bound) return bound;
    amount = max(*bound, 0);
  }
  return amount;
}

}  // namespace symshape::analysis
