#include "env/env.hpp"

#include "env/access.hpp"
#include "env/source_names.hpp"
#include "expr/abbreviate.hpp"

namespace symshape::detail {

void throw_mixed_environments() {
  throw Error(ErrorKind::misuse, "a symbolic value belongs to another ShapeEnv");
}

Env::Env(const EnvOptions& options) : options_(options), solver_(arena_, solver_options()) {}

SolverOptions Env::solver_options() {
  return {
      .use_smt = options_.use_smt, .validate = options_.validate, .cancellation = &cancellation_};
}

Counters Env::counters() const {
  Counters all = counters_;
  const TierCounts& tiers = solver_.counts();
  all.canonical += tiers.canonical;
  all.memo += tiers.memo;
  all.ranges += tiers.ranges;
  all.probing += tiers.probing;
  all.linear += tiers.linear;
  all.enumeration += tiers.enumeration;
  all.smt += tiers.smt;
  all.unknown += tiers.unknown;
  return all;
}

NameLookup Env::name_lookup() {
  return [this](std::string_view name) {
    const SymbolEntry* entry = symbols_.find(name);
    return entry != nullptr ? entry->node : value_named(*this, name);
  };
}

Parsed Env::parse(std::string_view text, std::optional<Type> wanted) {
  return detail::parse(arena_, text, name_lookup(), wanted);
}

SymbolNamer Env::namer(Naming naming) const {
  if (naming == Naming::by_name) return {};
  return [this](Expr symbol) {
    const SymbolEntry* entry = symbols_.find(symbol);
    return entry != nullptr && entry->source() ? entry->source().str()
                                               : std::string(symbol->name());
  };
}

std::string Env::print(Expr expr, Naming naming) const {
  return print_at_any_length(arena_, expr, namer(naming));
}

std::string Env::origin() const {
  std::string text;
  for (auto scope = origins_.rbegin(); scope != origins_.rend(); ++scope) {
    if (!text.empty() && !scope->what.empty()) text += " at ";
    text += scope->what;
  }
  return text;
}

Env::Checkpoint Env::checkpoint() const {
  const auto count = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
  return {solver_.mark(),   count(settled_ids_), count(records_),    count(symbols_.entries()),
          count(bindings_), count(aliased_),     count(assumptions_)};
}

void Env::restore_facts(const Checkpoint& to) noexcept {
  solver_.roll_back(to.solver_mark);
  for (; settled_ids_.size() > to.settled; settled_ids_.pop_back()) {
    settled_[settled_ids_.back()] = Truth::unknown;
  }
}

void Env::restore(const Checkpoint& to) noexcept {
  restore_facts(to);
  if (records_.size() > to.records || aliased_.size() > to.aliases) final_lists_ = {};
  forget_layouts_from(to.records);
  records_.resize(to.records);
  for (; bindings_.size() > to.bindings; bindings_.pop_back()) {
    binding_places_.erase(bindings_.back().source);
  }
  if (aliased_.size() > to.aliases) flat_aliases_.clear();
  for (; aliased_.size() > to.aliases; aliased_.pop_back()) aliases_.erase(aliased_.back());
  symbols_.truncate(to.symbols);
}

void Env::recover(const Checkpoint& to) noexcept {
  restore(to);
  try {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) cancellation_.clear();
  } catch (...) {
    // Any other exception leaves a pending cancellation pending.
  }
}

std::size_t Env::begin_transaction() {
  transactions_.push_back({checkpoint(), solver_.facts().size(), handles_.mark()});
  return transactions_.size() - 1;
}

void Env::roll_back_transaction(std::size_t index) {
  if (index + 1 != transactions_.size() ||
      transactions_[index].before.assumptions != assumptions_.size()) {
    throw Error(ErrorKind::misuse,
                "a transaction cannot roll back while a scope inside it is open");
  }
  restore(transactions_[index].before);
  handles_.undo(transactions_[index].handles);
}

void Env::end_transaction(std::size_t index, bool committed) noexcept {
  if (index >= transactions_.size()) return;  // One around it has ended first.
  if (!committed) {
    restore(transactions_[index].before);
    handles_.undo(transactions_[index].handles);
  }
  transactions_.resize(index);
}

void Env::begin_assumption(Expr condition) {
  if (begin_branch(condition)) return;
  end_assumption();
  throw Error(ErrorKind::contradiction,
              "cannot assume `" + print(condition) + "`: the facts rule it out");
}

bool Env::begin_branch(Expr condition) {
  return atomically([&] {
    const bool in_dead_branch = !assumptions_.empty() && assumptions_.back().condition->is_false();
    const bool at_hints = !off_hints() && is_backed(condition) && truth_at_hints(condition) == true;
    const Checkpoint before = checkpoint();
    const std::size_t facts = solver_.facts().size();
    const bool may_run = !in_dead_branch &&
                         (at_hints || solver_.decide(condition, Effort::built_in) != Truth::no) &&
                         solver_.assume(condition);
    if (!may_run) restore_facts(before);
    // What is recorded under a false assumption is plainly true outside it.
    assumptions_.push_back(
        {may_run ? condition : arena_.boolean(false), before, facts, !(may_run && at_hints)});
    return may_run;
  });
}

void Env::end_assumption() noexcept {
  const Checkpoint before = assumptions_.back().before;
  assumptions_.pop_back();
  restore_facts(before);
  try {
    for (std::size_t i = before.records; i < records_.size(); ++i) {
      if (records_[i].reason != Reason::layout) solver_.assume(records_[i].condition);
    }
  } catch (const std::exception&) {
    // The records stand. The solver only knows less.
  }
}

Expr Env::outside_assumptions(Expr condition, Reason reason) {
  for (auto scope = assumptions_.rbegin(); scope != assumptions_.rend(); ++scope) {
    // A branch that the hints take can be guarded before the call. Under an unbacked assumption it
    // would become a run-time assertion, and fail where another compilation is due.
    const bool stays_a_guard = reason == Reason::branch && depends_on_data(scope->condition) &&
                               is_backed(condition) && hints_.truth(condition) == true;
    if (!stays_a_guard)
      condition = arena_.logical_or(arena_.logical_not(scope->condition), condition);
  }
  return condition;
}

bool Env::record(Expr condition, Reason reason) {
  const Expr lasting = outside_assumptions(condition, reason);
  refuse_loop_variables(lasting);
  if (!solver_.assume(condition)) return false;
  if (reason != Reason::promise) refuse_if_frozen(condition);
  append({lasting, reason, origin(), node()});
  return true;
}

void Env::refuse_loop_variables(Expr expr) const {
  const std::vector<Expr> variables = symbols_.loop_variables(expr);
  if (variables.empty()) return;
  throw Error(ErrorKind::misuse, "cannot guard or check `" + print(expr) + "`: `" +
                                     print(variables[0]) +
                                     "` is a loop variable. Ask its LoopNest, and divide with the "
                                     "unchecked builders");
}

void Env::refuse_if_frozen(Expr condition) const {
  if (!frozen_) return;
  throw Error(ErrorKind::misuse,
              "the ShapeEnv is frozen, so it cannot record `" + print(condition) + "`");
}

void Env::append(Record record) {
  if (record.reason != Reason::promise) {
    ++(depends_on_data(record.condition) ? counters_.asserts_recorded : counters_.guards_recorded);
  }
  arena_.charge(record.charge());
  records_.push_back(std::move(record));
  final_lists_ = {};
}

void Env::adopt(Record record) {
  if (record.reason != Reason::layout) {
    solver_.assume(record.condition);
  } else if (layout_places_.emplace(record.condition, layout_records_.size()).second) {
    layout_records_.push_back(records_.size());
  }
  arena_.charge(record.charge());
  records_.push_back(std::move(record));
  final_lists_ = {};
}

bool Env::remember(Expr condition, bool value) {
  if (condition->id >= settled_.size()) settled_.resize(arena_.size() * 2, Truth::unknown);
  if (settled_[condition->id] == Truth::unknown) {
    settled_ids_.push_back(condition->id);
    settled_[condition->id] = value ? Truth::yes : Truth::no;
  }
  return value;
}

}  // namespace symshape::detail
