#include "solve/search.hpp"

#include <algorithm>

namespace symshape::detail {
namespace {

constexpr unsigned kMaxLevels = 160;
/// The levels from this one on share a bit of the reasons, and so are never skipped.
constexpr unsigned kLastOwnLevel = 63;
/// Splits around a value need not end, so only this many are nested.
constexpr unsigned kMaxValueSplits = 10;
constexpr std::uint64_t kWorkPerStep = 256;

double some_member(const RealRange& range) { return std::clamp(0.0, range.min, range.max); }

}  // namespace

Finding Search::solve(const Problem& problem, Budget& budget) {
  ++round_;
  problem_ = &problem;
  budget_ = &budget;
  paid_work_ = arena_.work();
  eliminator_.clear();
  monomials_.clear();
  comparisons_.clear();
  lasting_choices_.clear();
  assumed_choices_.clear();
  lemmas_up_to_ = 0;
  polynomials_.clear();
  scalings_ = 0;
  value_splits_ = 0;
  for (const Expr symbol : problem.symbols) {
    if (symbol->type == Type::integer) variable(symbol);
  }
  for (const Expr condition : problem.conditions) require(condition, 0);
  const Outcome outcome = explore(0);
  if (outcome == Outcome::unknown) return {outcome, {}, Exhausted::built_in};
  return {outcome, outcome == Outcome::found ? model_ : Model()};
}

/// Also charges for the expressions that were built, as a lemma on a large one is costly.
bool Search::spend(std::size_t steps) {
  const std::uint64_t built = (arena_.work() - paid_work_) / kWorkPerStep;
  paid_work_ += built * kWorkPerStep;
  return budget_->spend(steps + built);
}

Outcome Search::explore(unsigned level) {
  if (level > kMaxLevels) return Outcome::unknown;
  do {
    const Outcome outcome = eliminator_.solve(*budget_);
    conflict_ = eliminator_.conflict();
    if (outcome != Outcome::found) return outcome;
    if (is_true_solution()) return outcome;
    if (!spend(monomials_.size())) return Outcome::unknown;
    if (const std::optional<Outcome> settled = split_linear(level)) return *settled;
  } while (add_lemmas());

  if (value_splits_ == kMaxValueSplits || budget_->left() <= 0) return Outcome::unknown;
  Cases cases = cases_of_wrong_product();
  if (cases.empty()) cases = cases_of_wrong_operation();
  if (cases.empty()) return Outcome::unknown;
  ++value_splits_;
  const Outcome outcome = split(cases, 0, level);
  --value_splits_;
  return outcome;
}

bool Search::is_true_solution() {
  model_.clear();
  for (const Expr symbol : problem_->symbols) {
    Binding& binding = model_.emplace_back();
    binding.symbol = symbol;
    if (symbol->type == Type::real) {
      binding.real = some_member(ranges_.of_real(symbol));
      evaluator_.assign_real(symbol, binding.real);
      continue;
    }
    if (!ranges_.of(symbol).contains(value(symbol))) return false;
    binding.integer = to_integer(value(symbol));
    evaluator_.assign(symbol, binding.integer);
  }
  const std::uint64_t before = evaluator_.work();
  const bool holds =
      std::all_of(problem_->conditions.begin(), problem_->conditions.end(),
                  [&](Expr condition) { return evaluator_.truth(condition) == true; });
  budget_->charge(evaluator_.work() - before);
  return holds;
}

template <class Assume>
Outcome Search::split(std::size_t count, Reasons reasons, unsigned level, Assume assume) {
  const Reasons own = Reasons{1} << std::min(level, kLastOwnLevel);
  const std::size_t rows = eliminator_.mark();
  const std::size_t choices = assumed_choices_.size();
  Outcome result = Outcome::impossible;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t dropped = eliminator_.dropped();
    assume(i, own);
    // Without its rows, the case would only come to the same split again.
    const Outcome outcome =
        eliminator_.dropped() == dropped ? explore(level + 1) : Outcome::unknown;
    eliminator_.retract(rows);
    assumed_choices_.resize(choices);
    if (outcome == Outcome::found) return outcome;
    if (outcome == Outcome::unknown) {
      if (budget_->left() <= 0) return outcome;
      result = outcome;
    } else if ((conflict_ & own) == 0) {
      return outcome;  // The case played no part, so the others fail alike.
    } else {
      reasons |= level < kLastOwnLevel ? conflict_ & ~own : conflict_;
    }
  }
  conflict_ = reasons;
  return result;
}

Outcome Search::split(const Cases& cases, Reasons reasons, unsigned level) {
  return split(cases.size(), reasons, level,
               [&](std::size_t i, Reasons own) { require(cases[i], own); });
}

Outcome Search::split_choice(Choice choice, unsigned level) {
  if (!choice.condition) return split(choice.cases, choice.reasons, level);
  const std::span<const Expr> parts = choice.condition->operands();
  if (choice.condition->kind == Kind::logical_or) {
    return split(Cases(parts.begin(), parts.end()), choice.reasons, level);
  }
  return split(2, choice.reasons, level, [&](std::size_t i, Reasons own) {
    add_row(parts[0], i == 0 ? 1 : -1, -1, false, own);
  });
}

Outcome Search::split_extremum(Expr atom, unsigned level) {
  return split(atom->size, 0, level, [&](std::size_t i, Reasons own) {
    add_row(atom->operand(i), 1, 0, true, own, atom, -1);
  });
}

/// Nothing if the solution meets every choice, `min` and `max`. What the goal brought comes first.
std::optional<Outcome> Search::split_linear(unsigned level) {
  for (const Choice& choice : assumed_choices_) {
    if (!is_met(choice)) return split_choice(choice, level);
  }
  const Expr goal = problem_->conditions[0];
  if (!holds(goal)) {
    for (const Choice& choice : lasting_choices_) {
      if (!is_met(choice)) return split_choice(choice, level);
    }
  }
  for (const Expr atom : monomials_) {
    if (atom->kind != Kind::min && atom->kind != Kind::max) continue;
    const Wide taken = value(atom);
    if (std::none_of(atom->operands().begin(), atom->operands().end(),
                     [&](Expr operand) { return value(operand) == taken; })) {
      return split_extremum(atom, level);
    }
  }
  for (const Choice& choice : lasting_choices_) {
    if (!is_met(choice)) return split_choice(choice, level);
  }
  return std::nullopt;
}

}  // namespace symshape::detail
