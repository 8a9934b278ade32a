#include <algorithm>

#include "env/env.hpp"
#include "env/undecided.hpp"
#include "env/witness.hpp"

// A question on hinted symbols never reaches Z3. If the built-in tiers do not prove its answer, it
// is recorded, which is always sound, and the minimiser may drop it later.

namespace symshape::detail {

Expr Env::simplify(Expr expr) { return resolve_aliases(solver_.simplify(expr)); }

Expr Env::backed_form(Expr expr) {
  if (is_backed(expr)) return expr;
  const Expr simple = simplify(expr);
  return is_backed(simple) ? simple : nullptr;
}

Dependence Env::dependence(Expr expr) {
  const Dependence own = symbols_.dependence(expr);
  return own == Dependence::hinted ? own : std::min(own, symbols_.dependence(simplify(expr)));
}

std::optional<bool> Env::truth_at_hints(Expr condition) {
  const std::optional<bool> truth = hints_.truth(condition);
  if (!truth && hints_.failure() == Evaluator::Failure::too_large) {
    throw Error(ErrorKind::limit,
                "`" + print(condition) + "` is too large to compute at the hints");
  }
  return truth;
}

bool Env::record_branch(Expr taken) {
  if (layout_scopes_ == 0) return record(taken, Reason::branch);
  record_layout(taken);
  return true;
}

bool Env::take_backed_branch(Expr condition) {
  const std::optional<bool> hint = truth_at_hints(condition);
  if (off_hints()) {
    const Truth truth = solver_.decide(condition, Effort::built_in);
    if (truth != Truth::unknown) return remember(condition, truth == Truth::yes);
  } else if (!hint) {
    throw Error(ErrorKind::arithmetic, "`" + print(condition) + "` has no value at the hints");
  }
  // Away from the hints either side will do, since it is recorded under the assumption.
  const bool value = hint.value_or(true);
  if (suppressions_ > 0) return value;
  const Expr taken = value ? condition : arena_.logical_not(condition);
  if (solver_.implies(taken, Effort::built_in)) return remember(condition, value);
  const bool holds = record_branch(taken);
  if (layout_scopes_ > 0) return value;
  // It fails only if run-time assertions rule the hints out, and then the facts decide.
  return remember(condition, holds ? value : !value);
}

/// An `and` or `or` that the facts leave open may still be settled by guards on its hinted parts.
std::optional<bool> Env::take_mixed_branch(Expr connective) {
  const bool dominant = connective->kind == Kind::logical_or;
  for (const Expr part : connective->operands()) {
    if (!is_backed(part) || hints_.truth(part) != dominant) continue;
    if (take_backed_branch(part) == dominant) return dominant;
  }
  const Checkpoint before = checkpoint();
  for (const Expr part : connective->operands()) {
    const std::optional<bool> value = take_branch(part);
    if (value == dominant) return dominant;
    if (!value) {
      restore(before);
      return std::nullopt;
    }
  }
  return !dominant;
}

std::optional<bool> Env::take_branch(Expr condition) {
  if (is_backed(condition)) return take_backed_branch(condition);
  const Expr simple = simplify(condition);
  std::optional<bool> value;
  if (simple->is_constant()) {
    value = simple->is_true();
  } else if (is_backed(simple)) {
    value = take_backed_branch(simple);
  } else if (const Truth truth = solver_.decide(condition); truth != Truth::unknown) {
    return remember(condition, truth == Truth::yes);
  } else if (simple->kind == Kind::logical_and || simple->kind == Kind::logical_or) {
    value = take_mixed_branch(simple);
  }
  if (value && suppressions_ == 0 && layout_scopes_ == 0) remember(condition, *value);
  return value;
}

bool Env::guard(Expr condition) {
  if (const std::optional<bool> value = try_guard(condition)) return *value;
  throw atomically([&] { return undecided_condition(*this, condition); });
}

bool Env::guard_size_oblivious(Expr condition) {
  if (const std::optional<bool> value = try_guard(condition)) return *value;
  const Truth truth = atomically([&] {
    const Solver::Scope scope(solver_);
    std::vector<Expr> parts;
    collect_symbols(condition, parts);
    for (const Expr symbol : parts) {
      if (symbol->type != Type::integer || is_backed(symbol) || solver_.range(symbol).min < 0)
        continue;
      const Expr general = arena_.ge(symbol, arena_.integer(2));
      if (solver_.decide(general, Effort::built_in) == Truth::unknown) solver_.assume(general);
    }
    return solver_.decide(condition);
  });
  return truth != Truth::unknown ? truth == Truth::yes : guard(condition);
}

/// The constant that `value` is at the hints, or else at some point that meets the facts.
Expr Env::example_value(Expr value) {
  const auto constant_at = [&](Evaluator& point) -> Expr {
    if (value->type == Type::real) {
      const std::optional<double> real = point.real(value);
      return real ? arena_.real(*real) : nullptr;
    }
    const std::optional<Integer> integer = point.integer(value);
    return integer ? arena_.integer(*integer) : nullptr;
  };
  if (is_backed(value)) {
    const Expr hint = constant_at(hints_);
    if (hint == nullptr && !off_hints()) {
      throw Error(ErrorKind::arithmetic, "`" + print(value) + "` has no value at the hints");
    }
    if (!off_hints()) return hint;
    if (hint != nullptr &&
        solver_.decide(same_value(arena_, value, hint), Effort::built_in) != Truth::no) {
      return hint;
    }
  }
  const Finding finding = solver_.find(arena_.boolean(true));
  Evaluator point = evaluator_at(finding.model);
  return finding.outcome == Outcome::found ? constant_at(point) : nullptr;
}

Expr Env::guard_constant(Expr value) {
  return atomically([&] {
    const Expr simple = simplify(value);
    if (simple->is_constant()) return simple;
    const Expr example = example_value(simple);
    if (example == nullptr) throw undecided_number(*this, simple, nullptr);
    const Expr same = same_value(arena_, simple, example);
    if (!is_backed(simple)) {
      if (!solver_.implies(same)) throw undecided_number(*this, simple, example);
    } else if (suppressions_ == 0 && !solver_.implies(same, Effort::built_in) &&
               !record_branch(same)) {
      throw Error(ErrorKind::contradiction,
                  "`" + print(same) + "` holds at the hints, but the facts rule it out");
    }
    return example;
  });
}

Truth Env::known(Expr condition, Effort effort) {
  if (const Truth truth = recall(condition); truth != Truth::unknown) return truth;
  return atomically([&] {
    const Truth truth = solver_.decide(condition, effort);
    if (truth != Truth::unknown) remember(condition, truth == Truth::yes);
    return truth;
  });
}

/// May leave a part of `condition` recorded when it returns false.
bool Env::demand(Expr condition) {
  if (condition->is_constant()) return condition->is_true();
  const Expr backed = backed_form(condition);
  if (backed != nullptr && !off_hints()) {
    if (hints_.truth(backed) != true) return false;
    return suppressions_ > 0 || solver_.implies(backed, Effort::built_in) ||
           record(backed, Reason::check);
  }
  if (backed == nullptr && condition->kind == Kind::logical_and) {
    // Its parts without data can be guards.
    for (const Expr part : condition->operands()) {
      if (!demand(part)) return false;
    }
    return true;
  }
  const Truth truth = solver_.decide(condition, Effort::built_in);
  if (truth != Truth::unknown) return truth == Truth::yes;
  if (backed != nullptr && suppressions_ > 0) return true;
  if (backed != nullptr) return record(backed, Reason::check);
  const bool becomes_a_guard =
      depends_on_data(condition) && dependence(condition) != Dependence::data;
  return record(becomes_a_guard ? simplify(condition) : condition, Reason::check);
}

bool Env::try_check(Expr condition) {
  if (const Truth truth = recall(condition); truth != Truth::unknown) return truth == Truth::yes;
  return atomically([&] {
    const Reserve::Question question(solver_.reserve());
    const Checkpoint before = checkpoint();
    if (!demand(condition)) {
      restore(before);
      return false;
    }
    return suppressions_ > 0 || remember(condition, true);
  });
}

void Env::check(Expr condition) {
  if (try_check(condition)) return;
  throw Error(ErrorKind::contradiction,
              "cannot check `" + print(condition) + "`" + why_false(*this, condition));
}

void Env::require_defined(Expr condition, std::string_view failure) {
  if (try_check(condition)) return;
  std::string message(failure);
  if (!condition->is_constant()) {
    message += ": it needs `" + print(condition) + "`" + why_false(*this, condition);
  }
  throw Error(ErrorKind::arithmetic, message);
}

}  // namespace symshape::detail
