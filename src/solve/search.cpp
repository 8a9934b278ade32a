#include "solve/search.hpp"

#include <algorithm>
#include <utility>

namespace symshape::detail {
namespace {

constexpr unsigned kMaxLevels = 160;
/// The levels from this one on share a bit of the reasons, and so are never skipped.
constexpr unsigned kLastOwnLevel = 63;
/// Splits around a value need not end, so only this many are nested.
constexpr unsigned kMaxValueSplits = 10;
constexpr std::size_t kStepsPerLemma = 12;
constexpr std::size_t kMaxScaledPairs = 400;

double some_member(const RealRange& range) { return std::clamp(0.0, range.min, range.max); }

}  // namespace

Finding Search::solve(const Problem& problem, Budget& budget) {
  ++round_;
  problem_ = &problem;
  budget_ = &budget;
  eliminator_.clear();
  monomials_.clear();
  comparisons_.clear();
  lasting_choices_.clear();
  assumed_choices_.clear();
  lemmas_up_to_ = 0;
  scaled_facts_ = false;
  value_splits_ = 0;
  for (const Expr symbol : problem.symbols) {
    if (symbol->type == Type::integer) variable(symbol);
  }
  for (const Expr condition : problem.conditions) require(condition, 0);
  const Outcome outcome = explore(0);
  if (outcome == Outcome::unknown) return {outcome, {}, Exhausted::built_in};
  return {outcome, outcome == Outcome::found ? model_ : Model()};
}

Outcome Search::explore(unsigned level) {
  if (level > kMaxLevels) return Outcome::unknown;
  do {
    const Outcome outcome = eliminator_.solve(*budget_);
    conflict_ = eliminator_.conflict();
    if (outcome != Outcome::found) return outcome;
    if (is_true_solution()) return outcome;
    if (!budget_->spend(monomials_.size())) return Outcome::unknown;
    if (const std::optional<Outcome> settled = split_linear(level)) return *settled;
  } while (add_lemmas() || add_scaled_facts());

  if (value_splits_ == kMaxValueSplits) return Outcome::unknown;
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
  return std::all_of(problem_->conditions.begin(), problem_->conditions.end(),
                     [&](Expr condition) { return evaluator_.truth(condition) == true; });
}

template <class Assume>
Outcome Search::split(std::size_t count, Reasons reasons, unsigned level, Assume assume) {
  const Reasons own = Reasons{1} << std::min(level, kLastOwnLevel);
  const std::size_t rows = eliminator_.mark();
  const std::size_t choices = assumed_choices_.size();
  Outcome result = Outcome::impossible;
  for (std::size_t i = 0; i < count; ++i) {
    assume(i, own);
    const Outcome outcome = explore(level + 1);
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

LemmaContext Search::lemma_context() {
  return {arena_, ranges_, [this](Expr monomial) { return has_variable(monomial); }, {}};
}

/// For the monomials that have had none yet. Those that this brings in wait for the next call.
bool Search::add_lemmas() {
  while (lemmas_up_to_ < monomials_.size()) {
    LemmaContext context = lemma_context();
    for (; lemmas_up_to_ < monomials_.size(); ++lemmas_up_to_) {
      const Expr monomial = monomials_[lemmas_up_to_];
      for (const Lemma& lemma : lemmas()) {
        if (lemma.kind == monomial->kind) lemma.state(context, monomial);
      }
    }
    if (!budget_->spend(kStepsPerLemma * context.stated.size())) return false;
    for (Cases& cases : context.stated) {
      const bool is_bound = cases.size() == 1 && cases[0]->kind == Kind::ge;
      const std::size_t before = comparisons_.size();
      require_one_of(std::move(cases), 0);
      // Scaling the bounds of products again gives many rows and little strength.
      if (is_bound) comparisons_.resize(before);
    }
    if (!context.stated.empty()) return true;
  }
  return false;
}

// From `i < n` follows `i*s < n*s`, if `s` is positive.
bool Search::add_scaled_facts() {
  if (std::exchange(scaled_facts_, true)) return false;
  std::vector<Expr> atoms;
  std::vector<Expr> known = comparisons_;
  for (const Expr monomial : monomials_) {
    if (monomial->is_constant_division()) {
      const Expr rest = arena_.sub(monomial->operand(0), arena_.mul(monomial, monomial->operand(1)));
      known.push_back(arena_.compare_to_zero(Kind::ge, rest));
      known.push_back(arena_.lt(rest, monomial->operand(1)));
    } else if (monomial->kind == Kind::min || monomial->kind == Kind::max) {
      for (const Expr operand : monomial->operands()) {
        known.push_back(monomial->kind == Kind::min ? arena_.le(monomial, operand)
                                                    : arena_.ge(monomial, operand));
      }
    } else if (monomial->kind == Kind::product) {
      for (const Expr factor : monomial->operands()) {
        if (std::find(atoms.begin(), atoms.end(), factor) == atoms.end()) atoms.push_back(factor);
      }
    }
  }
  LemmaContext context = lemma_context();
  std::size_t pairs = 0;
  for (const Expr comparison : known) {
    if (comparison->kind != Kind::ge && comparison->kind != Kind::eq) continue;
    if ((pairs += atoms.size()) > kMaxScaledPairs || !budget_->spend(2 * atoms.size())) break;
    for (const Expr atom : atoms) state_scaled(context, comparison, atom);
  }
  for (Cases& cases : context.stated) require_one_of(std::move(cases), 0);
  return !context.stated.empty();
}

/// Splits the factor with the fewest values, of the products whose value is wrong.
Cases Search::cases_of_wrong_product() {
  Expr best = nullptr;
  const auto rank = [&](Expr factor) {
    const Range& range = ranges_.of(factor);
    const bool is_quotient = factor->kind == Kind::floordiv && !factor->is_constant_division();
    return std::pair(std::min<Wide>(range.max - range.min, 64), !is_quotient);
  };
  for (const Expr product : monomials_) {
    if (product->kind != Kind::product) continue;
    Integer expected = 1;
    for (const Expr factor : product->operands()) expected *= to_integer(value(factor));
    if (saturate(expected) == value(product)) continue;
    for (const Expr factor : product->operands()) {
      // If the product is this factor times the rest, the fault is in the rest.
      const Expr rest = arena_.exact_quotient(product, factor);
      const bool is_known = rest && rest->kind != Kind::sum && has_variable(rest);
      if (is_known && saturate(to_integer(value(rest)) * to_integer(value(factor))) == value(product)) {
        continue;
      }
      if (!best || rank(factor) < rank(best)) best = factor;
    }
  }
  if (!best) return {};
  std::vector<Expr> products;
  for (const Expr product : monomials_) {
    const std::span<const Expr> parts = product->operands();
    if (product->kind == Kind::product && std::find(parts.begin(), parts.end(), best) != parts.end()) {
      products.push_back(product);
    }
  }
  if (!budget_->spend(3 * kStepsPerLemma * products.size())) return {};
  LemmaContext context = lemma_context();
  return cases_around(context, best, to_integer(value(best)), products);
}

/// For any other operation whose value is wrong: either its symbols have their present values and
/// it has the right one, or one of them differs.
Cases Search::cases_of_wrong_operation() {
  for (const Expr monomial : monomials_) {
    const bool is_opaque = monomial->kind >= Kind::pow;
    if (!is_opaque) continue;
    std::vector<Expr> symbols;
    collect_symbols(monomial, symbols);
    if (std::any_of(symbols.begin(), symbols.end(),
                    [&](Expr symbol) { return symbol->type == Type::real; })) {
      continue;
    }
    for (const Expr symbol : symbols) evaluator_.assign(symbol, to_integer(value(symbol)));
    Expr right = nullptr;
    if (monomial->type == Type::boolean) {
      const std::optional<bool> truth = evaluator_.truth(monomial);
      if (truth && *truth != holds(monomial)) right = *truth ? monomial : arena_.logical_not(monomial);
    } else if (const std::optional<Integer> exact = evaluator_.integer(monomial)) {
      if (saturate(*exact) != value(monomial)) right = arena_.eq(monomial, arena_.integer(*exact));
    }
    if (!right) continue;
    Cases cases{right};
    for (const Expr symbol : symbols) {
      const Expr present = arena_.integer(to_integer(value(symbol)));
      cases[0] = arena_.logical_and(cases[0], arena_.eq(symbol, present));
      cases.push_back(arena_.gt(symbol, present));
      cases.push_back(arena_.lt(symbol, present));
    }
    return cases;
  }
  return {};
}

}  // namespace symshape::detail
