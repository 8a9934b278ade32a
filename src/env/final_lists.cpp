#include "env/final_lists.hpp"

#include <algorithm>

#include "env/access.hpp"
#include "expr/print.hpp"
#include "expr/substitute.hpp"
#include "expr/sum_builder.hpp"
#include "solve/minimise/minimise.hpp"

namespace symshape::detail {
namespace {

/// Each of many guards can share one expression that prints at great length.
constexpr std::size_t kMaxListLength = 64 * kMaxPrintedLength;

Conditions conditions_of(Env& env, List list) {
  Conditions found;
  for (const Record& record : env.records()) {
    const Expr condition = env.resolve_aliases(record.condition);
    List home = env.depends_on_data(condition) ? List::asserts : List::guards;
    if (record.reason == Reason::promise) home = List::promises;
    if (home != list || condition->is_true()) continue;
    const bool layout_only = home == List::guards && record.reason == Reason::layout;
    found.push_back({condition, record.origin, layout_only, record.node});
  }
  return found;
}

Conditions conditions_of(Env& env, const std::vector<Guard>& guards) {
  Conditions found;
  for (const Guard& guard : guards) {
    found.push_back({env.resolve_aliases(SymAccess::holds(env, guard.condition)), guard.origin,
                     guard.layout_only, guard.node});
  }
  return found;
}

std::vector<Guard> to_guards(Env& env, const Conditions& conditions) {
  std::vector<Guard> guards;
  guards.reserve(conditions.size());
  std::size_t length = 0;
  for (const auto& [expr, origin, layout_only, node] : conditions) {
    // A minimised guard may reject by having no value, as its text does when it is parsed.
    const SymBool condition = SymAccess::make_bool(env, expr, definedness(env.arena(), expr));
    guards.push_back({condition, env.print(expr), std::string(origin), layout_only, node});
    check_count(length += guards.back().text.size(), kMaxListLength, "a list of guards",
                "characters");
  }
  return guards;
}

/// Accepts what `conditions` do, wherever the declared bounds and `context` hold.
Conditions minimised(Env& env, const Conditions& conditions, const Conditions& context) {
  if (conditions.empty()) return {};
  std::vector<Expr> symbols;
  for (const Conditions* list : {&conditions, &context}) {
    for (const Condition& condition : *list) collect_symbols(condition.expr, symbols);
  }
  Solver solver(env.arena(), env.solver_options());
  copy_declarations(env, symbols, solver);
  for (const Condition& fact : context) solver.assume(fact.expr);

  return minimised(solver, conditions);
}

/// Runs `action` with the ephemeral symbols settled, and then leaves them open again.
template <class Action>
auto with_ephemerals_settled(Env& env, Action action) {
  return env.tentatively([&] {
    env.settle_ephemerals();
    return action();
  });
}

/// Adds those before the first assertion. A later one may hold only because of an assertion, so it
/// cannot stand in for one.
void add_first_promises(Env& env, Conditions& context) {
  for (const Record& record : env.records()) {
    const Expr condition = env.resolve_aliases(record.condition);
    if (record.reason == Reason::promise) {
      context.push_back({condition, record.origin});
    } else if (env.depends_on_data(condition)) {
      return;
    }
  }
}

Conditions without_layout_guards(Conditions conditions) {
  std::erase_if(conditions, [](const Condition& condition) { return condition.layout_only; });
  return conditions;
}

bool any_is_layout_only(const Conditions& conditions) {
  return std::ranges::any_of(conditions, &Condition::layout_only);
}

/// A layout guard may have stood in for a weaker guard that sizes need. Takes the mark from layout
/// guards in `kept` until those without it imply all that lack it in `given`.
void unmark_needed(Solver& solver, const Conditions& given, Conditions& kept) {
  const Solver::Scope scope(solver);
  for (const Condition& guard : without_layout_guards(kept)) solver.assume(guard.expr);
  for (const Condition& needed : without_layout_guards(given)) {
    if (!any_is_layout_only(kept)) return;
    Arena& arena = solver.arena();
    const Expr accepts = arena.logical_and(definedness(arena, needed.expr), needed.expr);
    const auto is_same = [&](const Condition& guard) {
      return !guard.layout_only && guard.expr == needed.expr;
    };
    const auto follows = [&] { return solver.implies(accepts, Effort::built_in); };
    const auto suffices = [&](const Condition& guard) {
      const Solver::Scope trial(solver);
      return guard.layout_only && solver.assume(guard.expr) && follows();
    };
    if (std::any_of(kept.begin(), kept.end(), is_same) || follows()) continue;
    if (const auto one = std::find_if(kept.begin(), kept.end(), suffices); one != kept.end()) {
      one->layout_only = false;
      solver.assume(one->expr);
    } else {
      for (Condition& guard : kept) guard.layout_only = false;
      return;
    }
  }
}

}  // namespace

Source input_source(const SymbolEntry& entry) {
  return entry.source() ? entry.source() : Source::named(entry.info.name);
}

std::vector<Expr> declared_bounds(Env& env, Expr symbol) {
  Arena& arena = env.arena();
  const Declaration& declared = env.solver().declaration(symbol);
  std::vector<Expr> bounds;
  if (declared.min) bounds.push_back(arena.ge(symbol, arena.integer(*declared.min)));
  if (declared.max) bounds.push_back(arena.le(symbol, arena.integer(*declared.max)));
  if (declared.real_min) bounds.push_back(arena.ge(symbol, arena.real(*declared.real_min)));
  if (declared.real_max) bounds.push_back(arena.le(symbol, arena.real(*declared.real_max)));
  return bounds;
}

void copy_declarations(Env& env, std::span<const Expr> symbols, Solver& solver) {
  for (const Expr symbol : symbols) solver.declare(symbol, env.solver().declaration(symbol));
}

Conditions minimised(Solver& solver, const Conditions& conditions) {
  std::vector<Expr> nodes;
  nodes.reserve(conditions.size());
  for (const Condition& condition : conditions) nodes.push_back(condition.expr);
  Conditions kept;
  for (const MinimalGuard& guard : minimise(solver, nodes)) {
    kept.emplace_back(conditions[guard.inputs[0]]).expr = guard.condition;
  }
  if (any_is_layout_only(kept)) unmark_needed(solver, conditions, kept);
  return kept;
}

std::vector<Guard> recorded(Env& env, List list) {
  return with_ephemerals_settled(env, [&] { return to_guards(env, conditions_of(env, list)); });
}

const std::vector<Guard>& final_guards(Env& env) {
  if (!env.final_lists().guards) {
    std::vector<Guard> guards = with_ephemerals_settled(
        env, [&] { return to_guards(env, minimised(env, conditions_of(env, List::guards), {})); });
    env.final_lists().guards = std::move(guards);
  }
  return *env.final_lists().guards;
}

std::vector<Guard> final_size_guards(Env& env) {
  if (!env.has_layout_guards()) return final_guards(env);
  return with_ephemerals_settled(env, [&] {
    const Conditions needed = without_layout_guards(conditions_of(env, List::guards));
    return to_guards(env, minimised(env, needed, {}));
  });
}

const std::vector<Guard>& final_asserts(Env& env) {
  if (!env.final_lists().asserts) {
    std::vector<Guard> guards = final_guards(env);
    std::vector<Guard> asserts = with_ephemerals_settled(env, [&] {
      const Conditions wanted = conditions_of(env, List::asserts);
      if (wanted.empty()) return std::vector<Guard>();
      // The assertions must also do where only the guards of sizes hold.
      Conditions context = env.has_layout_guards()
                               ? without_layout_guards(conditions_of(env, List::guards))
                               : conditions_of(env, guards);
      add_first_promises(env, context);
      return to_guards(env, minimised(env, wanted, context));
    });
    env.final_lists() = {std::move(guards), std::move(asserts)};
  }
  return *env.final_lists().asserts;
}

std::vector<Guard> minimised(Env& env, const std::vector<Guard>& conditions) {
  return env.atomically(
      [&] { return to_guards(env, minimised(env, conditions_of(env, conditions), {})); });
}

std::vector<Guard> final_guards_with(Env& env, const std::vector<Guard>& extra) {
  std::vector<Guard> guards = final_guards(env);
  if (extra.empty()) return guards;
  for (const Guard& guard : extra) {
    const Expr condition = SymAccess::holds(env, guard.condition);
    if (!env.depends_on_data(condition)) continue;
    throw Error(ErrorKind::invalid_argument,
                "`" + env.print(condition) + "` is no guard: it has an unbacked symbol");
  }
  guards.insert(guards.end(), extra.begin(), extra.end());
  return minimised(env, guards);
}

std::vector<FinalBinding> final_bindings(Env& env) {
  return with_ephemerals_settled(env, [&] {
    std::vector<FinalBinding> bindings;
    bindings.reserve(env.bindings().size());
    for (const auto& [source, bound] : env.bindings()) {
      const Expr value = env.resolve_aliases(SymAccess::node(env, bound));
      const SymbolEntry* entry = value->kind == Kind::symbol ? env.symbols().find(value) : nullptr;
      if (entry == nullptr || entry->source() != source) bindings.push_back({source, value});
    }
    return bindings;
  });
}

std::vector<std::string> source_guards(Env& env) {
  std::vector<std::string> lines;
  for (const auto& [source, value] : final_bindings(env)) {
    // Only a plain expression can stand in a comparison.
    const std::string text = print(value, env.namer(Naming::by_source));
    // Only a conditional binds less tightly than `==`.
    lines.push_back(source.str() +
                    " == " + (value->kind == Kind::select ? "(" + text + ")" : text));
  }
  for (const Guard& guard : final_guards(env)) {
    lines.push_back(env.print(SymAccess::node(env, guard.condition), Naming::by_source));
  }
  return lines;
}

}  // namespace symshape::detail
