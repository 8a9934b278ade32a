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

/// Whether `amount` is made of parts that all rise with `symbol`, or do not name it.
bool plainly_grows(detail::Solver& solver, Expr amount, Expr symbol) {
  constexpr std::uint32_t kHeaviest = 1000;
  if (amount == symbol || !contains(amount, symbol)) return true;
  if (amount->weight > kHeaviest) return false;
  const auto grows = [&](Expr part) { return plainly_grows(solver, part, symbol); };
  if (amount->kind == detail::Kind::min || amount->kind == detail::Kind::max ||
      amount->is_constant_division())
    return std::ranges::all_of(amount->operands(), grows);
  if (amount->kind == detail::Kind::product) {
    return std::ranges::all_of(amount->operands(), [&](Expr factor) {
      return solver.range(factor).min >= 0 && grows(factor);
    });
  }
  if (amount->kind != detail::Kind::sum) return false;
  for (std::size_t i = 0; i < amount->size; ++i) {
    const Expr term = amount->operand(i);
    if (amount->coefficient(i).sign() < 0 ? contains(term, symbol) : !grows(term)) return false;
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

Amount UpperBounds::most_of(const SymbolInfo& symbol) {
  const auto [entry, is_new] = most_of_symbols_.try_emplace(symbol.value);
  if (!is_new) return entry->second;
  detail::Env& env = SymAccess::env(env_);
  detail::Arena& arena = env.arena();
  const Expr itself = SymAccess::node(env, symbol.value);
  std::vector<Expr> bounds;
  if (symbol.spec.max) bounds.push_back(SymAccess::node(env, *symbol.spec.max));
  if (const detail::Range range = env.solver().range(itself); range.has_max())
    bounds.push_back(arena.integer(detail::to_integer(range.max)));
  for (const Expr fact : env.solver().facts()) {
    for_each_stated_bound(arena, fact, itself, [&](Expr bound) { bounds.push_back(bound); });
  }
  if (!bounds.empty())
    entry->second =
        SymAccess::make_int(env, env.simplify(arena.extremum(detail::Kind::min, bounds)));
  return entry->second;
}

Amount UpperBounds::highest_over(SymInt amount, const SymbolInfo& symbol) {
  detail::Env& env = SymAccess::env(env_);
  const Amount most = most_of(symbol);
  if (most &&
      plainly_grows(env.solver(), SymAccess::node(env, amount), SymAccess::node(env, symbol.value)))
    return substitute(amount, {{symbol.value, *most}});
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
    amount = env_.bounds(*bound).min >= 0 ? detail::quick_form(*bound) : max(*bound, 0);
  }
  return amount;
}

}  // namespace symshape::analysis
