// An environment is copied, and gives memory back, in one way: what is still in use moves to a new
// arena, and a new solver learns the facts again. So no cache needs to know how to shrink.
#include <algorithm>
#include <tuple>
#include <utility>

#include "env/access.hpp"
#include "env/env.hpp"
#include "expr/relocation.hpp"

namespace symshape::detail {
namespace {

/// Of the values that transactions have undone, the latest are kept up to this size.
constexpr std::size_t kUndoneBytesKept = std::size_t{3} << 20;

void keep_latest_undone(const Handles& handles, const SymbolTable& symbols, Relocation& moved) {
  std::vector<bool> has_undone_symbol(moved.nodes().size());
  const auto is_spoilt = [&](Expr node) -> bool { return has_undone_symbol[node->id]; };
  for (const Expr node : moved.nodes()) {
    has_undone_symbol[node->id] =
        node->kind == Kind::symbol
            ? symbols.find(node) == nullptr
            : std::any_of(node->operands().begin(), node->operands().end(), is_spoilt);
  }
  std::size_t bytes = 0;
  for (const Expr node : handles.undone()) {
    if (!is_spoilt(node)) bytes += moved.keep(node);
    if (bytes > kUndoneBytesKept) break;
  }
}

}  // namespace

void Env::keep_what_is_used(Relocation& moved) {
  final_lists();  // This counts as a use of their values.
  for (const SymbolEntry& entry : symbols_.entries()) moved.keep(entry.node);
  for (const Expr fact : solver_.facts()) moved.keep(fact);
  for (const Record& record : records_) moved.keep(record.condition);
  for (const Assumption& assumption : assumptions_) moved.keep(assumption.condition);
  for (const Expr symbol : aliased_) {
    moved.keep(symbol);
    moved.keep(aliases_.at(symbol));
  }
  for (const Expr node : handles_.live()) moved.keep(node);
  keep_latest_undone(handles_, symbols_, moved);
}

/// `source` may be this environment. If it throws, nothing has changed.
void Env::take_over(Env& source) {
  Relocation moved(source.arena_);
  source.keep_what_is_used(moved);
  Arena other;
  moved.copy_to(other);

  Handles handles = source.handles_.relocated(moved);
  SymbolTable symbols = source.symbols_.relocated(moved, source.arena_.symbols());
  std::vector<Record> records = source.records_;
  for (Record& record : records) {
    record.condition = moved(record.condition);
    other.charge(record.charge());
  }
  std::unordered_map<Expr, std::size_t> layout_places;
  for (std::size_t place = 0; place < source.layout_records_.size(); ++place) {
    layout_places.emplace(records[source.layout_records_[place]].condition, place);
  }
  std::vector<Expr> aliased;
  std::unordered_map<Expr, Expr> aliases;
  for (const Expr symbol : source.aliased_) {
    aliases.emplace(aliased.emplace_back(moved(symbol)), moved(source.aliases_.at(symbol)));
  }

  // The new solver must see the new nodes at the arena's lasting address.
  const std::span<const Expr> old_symbols = source.arena_.symbols();
  std::swap(arena_, other);
  try {
    Solver solver(arena_, solver_options());
    Evaluator hints;
    for (const Expr old : old_symbols) {
      const Expr symbol = moved(old);
      if (symbol == nullptr) continue;
      const Declaration& declared = source.solver_.declaration(old);
      solver.declare(symbol, declared);
      if (declared.hint) hints.assign(symbol, *declared.hint);
      if (declared.real_hint) hints.assign_real(symbol, *declared.real_hint);
    }
    // A fact that is now seen to contradict the others is left out. The solver only knows less.
    std::vector<std::pair<std::size_t, std::size_t>> states{{solver.mark(), 0}};
    for (const Expr fact : source.solver_.facts()) {
      solver.assume(moved(fact));
      states.emplace_back(solver.mark(), solver.facts().size());
    }

    const auto update = [&](auto& scope) {
      std::tie(scope.before.solver_mark, scope.facts) =
          states[std::min(scope.facts, states.size() - 1)];
      scope.before.settled = 0;
    };
    std::for_each(transactions_.begin(), transactions_.end(), update);
    std::for_each(assumptions_.begin(), assumptions_.end(), update);
    for (Assumption& assumption : assumptions_) assumption.condition = moved(assumption.condition);
    counters_ = counters();
    solver_ = std::move(solver);
    hints_ = std::move(hints);
  } catch (...) {
    std::swap(arena_, other);
    throw;
  }
  handles_ = std::move(handles);
  symbols_ = std::move(symbols);
  records_ = std::move(records);
  layout_places_ = std::move(layout_places);
  aliased_ = std::move(aliased);
  aliases_ = std::move(aliases);
  flat_aliases_.clear();
  scratch_ = Evaluator();
  settled_ = std::vector<Truth>();
  settled_ids_.clear();
  plan_collection();
}

// Waiting until the arena has doubled makes the cost of moving a constant for each node.
void Env::plan_collection() {
  const std::size_t used = arena_.bytes();
  const std::size_t room = kMaxStoreBytes - std::min(used, kMaxStoreBytes);
  const std::size_t growth = std::max(std::min(used, room / 2), kFirstCollection / 8);
  next_collection_ = std::max(kFirstCollection, used + growth);
}

void Env::collect() noexcept {
  try {
    take_over(*this);
  } catch (const std::exception&) {
    plan_collection();  // The memory stays in use until the next try.
  }
}

void Env::become_copy_of(Env& source) {
  if (!source.assumptions_.empty()) {
    throw Error(ErrorKind::misuse, "a ShapeEnv cannot be copied while an assumption is open");
  }
  take_over(source);
  layout_records_ = source.layout_records_;
  bindings_ = source.bindings_;
  binding_places_ = source.binding_places_;
  final_lists_ = source.final_lists_;
  lineage_ = source.lineage_.branch(source.handles_.serial());

  // The keys are the same in both.
  symbols_.for_each_value([&](auto& value) { SymAccess::rehome(*this, value); });
  for (SourceBinding& binding : bindings_) SymAccess::rehome(*this, binding.value);
  for (auto* list : final_lists_.all()) {
    if (!*list) continue;
    for (Guard& guard : **list) SymAccess::rehome(*this, guard.condition);
  }
}

Env::FinalLists& Env::final_lists() {
  // They may have been made in a transaction that was rolled back since.
  for (auto* list : final_lists_.all()) {
    if (!*list) continue;
    for (const Guard& guard : **list) {
      if (!guard.condition.is_concrete()) SymAccess::node(*this, guard.condition);
      SymAccess::defined(guard.condition);
    }
  }
  return final_lists_;
}

}  // namespace symshape::detail
