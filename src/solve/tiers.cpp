#include "solve/tiers.hpp"

#include <algorithm>
#include <symshape/error.hpp>

#include "expr/substitute.hpp"
#include "solve/audit.hpp"
#include "solve/descent.hpp"
#include "solve/enumeration.hpp"
#include "solve/monotone.hpp"
#include "solve/z3_check.hpp"

namespace symshape::detail {
namespace {

// A step is about one row of one round of elimination, or eight operations of an evaluation.
constexpr std::int64_t kBuiltInSteps = 8'000;
constexpr std::int64_t kFullSteps = 60'000;
constexpr std::int64_t kStepsPerCondition = 100;
constexpr std::int64_t kFirstTrySteps = 1'000;
constexpr std::int64_t kBuiltInMonotoneSteps = 4'000;
constexpr std::int64_t kFullMonotoneSteps = 16'000;
constexpr std::int64_t kBuiltInEnumerationSteps = 1'000;
constexpr std::int64_t kFullEnumerationSteps = 300'000;
/// Below full effort a question costs the same however many facts are connected to it.
constexpr std::size_t kNearStatements = 32;
/// Among this many facts, full effort tries the near ones first.
constexpr std::size_t kManyChanges = 256;
constexpr std::uint32_t kHeavyFact = 1'000;

bool is_about_equality(Expr goal) {
  if (goal->kind == Kind::ne) return true;
  const auto is_equation = [](Expr part) { return part->kind == Kind::eq; };
  return goal->kind == Kind::logical_and ? std::ranges::all_of(goal->operands(), is_equation)
                                         : is_equation(goal);
}

Truth truth_of(bool value) { return value ? Truth::yes : Truth::no; }

}  // namespace

bool Solver::Tiers::assume(Expr fact) {
  const Reserve::Question question(reserve);
  const std::size_t mark = facts.mark();
  try {
    facts.add_given(fact);
    if (learn_domain(fact) && learner_.learn(fact)) {
      return true;
    }
  } catch (...) {
    facts.roll_back(mark);
    throw;
  }
  facts.roll_back(mark);
  validate(fact, Truth::no);
  return false;
}

/// Where a long `or` of divisions has a value is far longer than the `or` itself. The solver only
/// knows less without it, so it comes part by part while the reserve lasts.
bool Solver::Tiers::learn_domain(Expr fact) {
  if (!fact->partial || reserve.is_spent()) return true;
  if (fact->kind != Kind::logical_and || fact->weight <= kHeavyFact) {
    return learner_.learn(definedness(arena, fact));
  }
  return std::ranges::all_of(fact->operands(), [&](Expr part) { return learn_domain(part); });
}

void Solver::Tiers::validate(Expr condition, Truth truth) {
  if (!options.validate || truth == Truth::unknown) return;
  confirm_impossible(arena, facts, truth == Truth::yes ? arena.logical_not(condition) : condition,
                     options.cancellation);
}

Truth Solver::Tiers::decide(Expr condition, Effort effort, bool only_yes) {
  if (condition->is_constant()) {
    ++counts.canonical;
    return truth_of(condition->is_true());
  }
  const Answer& known = answers_[condition];
  if (known.truth != Truth::unknown ? facts.still_holds({known.time, known.mark})
                                    : known.effort >= effort && (only_yes || !known.only_yes) &&
                                          facts.unchanged_since(known.time, known.connected)) {
    ++counts.memo;
    return known.truth;
  }
  return decide_afresh(condition, effort, only_yes);
}

Truth Solver::Tiers::decide_afresh(Expr condition, Effort effort, bool only_yes) {
  options.throw_if_cancelled();
  const Reserve::Question question(reserve);
  const Expr simple = simplifier.simplify(condition);
  Truth truth = Truth::unknown;
  tier_ = &TierCounts::unknown;
  if (simple->is_constant()) {
    truth = truth_of(simple->is_true());
    tier_ = &TierCounts::ranges;
  } else if (effort != Effort::ranges && !reserve.is_spent()) {
    const bool starts_near = effort == Effort::full && facts.mark() > kManyChanges;
    truth = decide_simple(simple, starts_near ? Effort::built_in : effort, only_yes);
    if (starts_near && tier_ == &TierCounts::unknown)
      truth = decide_simple(simple, effort, only_yes);
  }
  validate(condition, truth);
  ++(counts.*tier_);
  const bool unproved = only_yes && truth == Truth::unknown;
  // What took no search is quicker to ask again than to remember.
  if (unproved && (effort == Effort::ranges || tier_ == &TierCounts::probing)) return truth;
  if (truth == Truth::unknown && reserve.is_spent()) return truth;
  if (tier_ == &TierCounts::linear && !unproved) reserve.reward();
  // No effort settles what is contingent.
  const bool contingent = truth == Truth::unknown && tier_ != &TierCounts::unknown;
  answers_[condition] = {facts.now(),
                         truth == Truth::unknown ? facts.connected(condition->symbol_mask) : 0,
                         static_cast<std::uint32_t>(facts.mark()),
                         truth,
                         contingent ? Effort::full : effort,
                         unproved};
  return truth;
}

Truth Solver::Tiers::decide_simple(Expr simple, Effort effort, bool only_yes) {
  const bool settled = settle(std::min(reach_of(effort), Reach::whole));
  const std::optional<bool> seen = settled ? prober_.truth(simple) : std::nullopt;
  tier_ = &TierCounts::probing;
  if (only_yes && seen == false) return Truth::unknown;
  bool both_occur = true;
  for (const bool value : {true, false}) {
    // Is it always `value`? Then the other value must be impossible.
    if (seen == !value || (only_yes && !value)) continue;
    if (holds_by_descent(simple, value, ranges)) {
      tier_ = &TierCounts::linear;
      return truth_of(value);
    }
    // A search of the near statements would find no more than a probe that meets those.
    const Prober::Probe probe =
        settled ? prober_.probe(simple, !value, effort == Effort::full ? SIZE_MAX : kNearStatements)
                : Prober::Probe::missed;
    both_occur &= probe != Prober::Probe::met_some;
    if (probe != Prober::Probe::missed) continue;
    const Outcome other = pursue(goal_of(simple, !value), reach_of(effort), settled).outcome;
    if (other == Outcome::impossible) return truth_of(value);
    both_occur &= other == Outcome::found;
  }
  if (!both_occur) tier_ = &TierCounts::unknown;
  return Truth::unknown;
}

Truth Solver::Tiers::by_descent(Expr condition) {
  if (holds_by_descent(condition, true, ranges)) return Truth::yes;
  return holds_by_descent(condition, false, ranges) ? Truth::no : Truth::unknown;
}

Solver::Tiers::Reach Solver::Tiers::reach_of(Effort effort) const {
  if (effort == Effort::full) return options.use_smt && has_z3() ? Reach::smt : Reach::whole;
  return effort == Effort::built_in ? Reach::near : Reach::none;
}

/// Whether the prober has a point at which the facts hold.
bool Solver::Tiers::settle(Reach reach) {
  if (unsettled_at_ == facts.now() && (contradictory_ || unsettled_reach_ >= reach)) return false;
  contradictory_ = false;
  for (const Statement* last = nullptr; const Statement* unmet = prober_.settle(); last = unmet) {
    const Finding repair =
        unmet == last ? Finding() : solve(as_condition(arena, *unmet), reach, false);
    if (repair.outcome != Outcome::found) {
      contradictory_ = repair.outcome == Outcome::impossible;
      unsettled_at_ = reserve.is_spent() ? 0 : facts.now();
      unsettled_reach_ = reach;
      return false;
    }
    prober_.move_to(repair.model);
  }
  return true;
}

Expr Solver::Tiers::goal_of(Expr simple, bool value) {
  const Expr goal = value ? simple : arena.logical_not(simple);
  return within_domain(simple, goal);
}

/// That `original` has a value and `goal` holds. If that is too large, a weaker goal only finds
/// more points, and a witness is checked.
Expr Solver::Tiers::within_domain(Expr original, Expr goal) {
  if (!original->partial) return goal;
  try {
    return arena.logical_and(simplifier.simplify(definedness(arena, original)), goal);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit) throw;
    return goal;
  }
}

Finding Solver::Tiers::pursue(Expr goal, Reach reach, bool settled) {
  if (reach == Reach::none) return {Outcome::unknown, {}, Exhausted::built_in};
  Finding finding = solve(goal, reach, settled);
  if (finding.outcome != Outcome::unknown || !is_refuted_for_each_sign(goal, reach)) return finding;
  return {Outcome::impossible};
}

bool Solver::Tiers::is_refuted_for_each_sign(Expr goal, Reach reach) {
  const Expr divisor = reserve.is_spent() ? nullptr : divisor_of_either_sign(goal, ranges);
  if (!divisor) return false;
  const Expr zero = arena.integer(0);
  const std::size_t mark = facts.mark();
  bool refuted = true;
  for (const Expr sign :
       {arena.gt(divisor, zero), arena.lt(divisor, zero), arena.eq(divisor, zero)}) {
    try {
      if (refuted && assume(sign)) {
        const Expr simple = simplifier.simplify(goal);
        refuted = simple->is_false() || is_refuted_by_monotony(simple, reach, !prober_.settle());
      }
    } catch (...) {
      facts.roll_back(mark);
      throw;
    }
    facts.roll_back(mark);
  }
  return refuted;
}

bool Solver::Tiers::is_refuted_by_monotony(Expr goal, Reach reach, bool settled) {
  Budget budget(reach == Reach::near ? kBuiltInMonotoneSteps : kFullMonotoneSteps, options,
                reserve);
  const auto seems_false = [this, settled](Expr claim) {
    return settled && (prober_.fails_at_corner(claim, kNearStatements) ||
                       prober_.probe(claim, false, kNearStatements) != Prober::Probe::missed);
  };
  try {
    if (!holds_by_monotony(goal, false, {arena, facts, ranges, budget, seems_false})) return false;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit && error.kind() != ErrorKind::arithmetic) throw;
    return false;
  }
  tier_ = &TierCounts::linear;
  return true;
}

Finding Solver::Tiers::search(const Problem& problem, Budget& budget) {
  if (!search_) search_ = std::make_unique<Search>(arena, ranges, simplifier);
  tier_ = &TierCounts::linear;
  try {
    return search_->solve(problem, budget);
  } catch (const Error& error) {
    // A lemma may be too large to build.
    if (error.kind() != ErrorKind::limit && error.kind() != ErrorKind::arithmetic) throw;
    return {};
  }
}

Finding Solver::Tiers::solve(Expr goal, Reach reach, bool settled) {
  if (reach == Reach::none || reserve.is_spent())
    return {Outcome::unknown, {}, Exhausted::built_in};
  const bool full = reach >= Reach::whole;
  const Problem& problem = problems_.around(goal, full ? SIZE_MAX : kNearStatements);
  reserve.charge(8 * (problem.conditions.size() + problem.symbols.size()));
  Finding finding;
  // Rules ask all the time whether a product is 0, 1 or another product, and monotony seldom helps.
  if ((full || !is_about_equality(goal)) && compares_products(goal)) {
    // A search is quick to find a point, and monotony to find a proof. Each is slow at the other.
    Budget first_try(kFirstTrySteps, options, reserve);
    finding = search(problem, first_try);
    if (finding.outcome == Outcome::unknown && is_refuted_by_monotony(goal, reach, settled)) {
      return {Outcome::impossible};
    }
  }
  Budget budget((full ? kFullSteps : kBuiltInSteps) +
                    kStepsPerCondition * static_cast<std::int64_t>(problem.conditions.size()),
                options, reserve);
  if (finding.outcome == Outcome::unknown) finding = search(problem, budget);
  if (!problem.is_whole && finding.outcome != Outcome::impossible) {
    return {Outcome::unknown, {}, Exhausted::built_in};
  }
  if (finding.outcome != Outcome::unknown) return finding;
  if (reserve.is_spent()) return {Outcome::unknown, {}, Exhausted::built_in};
  // What stopped a linear search within its budget is as opaque to Z3.
  const bool z3_may_help = !search_->was_linear() || budget.left() <= 0;
  tier_ = &TierCounts::enumeration;
  budget = Budget(full ? kFullEnumerationSteps : kBuiltInEnumerationSteps, options, reserve);
  finding = enumerate(problem, ranges, enumerated_, budget);
  if (finding.outcome != Outcome::unknown || reach != Reach::smt || !z3_may_help) return finding;
  tier_ = &TierCounts::smt;
  return solve_with_z3(problem);
}

Finding Solver::Tiers::solve_with_z3(const Problem& problem) {
  SmtScript script;
  for (const Expr condition : problem.conditions) script.require(condition);
  for (std::size_t i = 0; i < script.opaque().size(); ++i) {
    const Expr node = script.opaque()[i];
    script.require(membership(arena, node, ranges.of(node)));
  }
  for (const Expr symbol : problem.symbols) {
    if (symbol->type != Type::integer) continue;
    const Range& range = ranges.of(symbol);
    script.require(membership(arena, symbol, {range.min, range.max}));
    const Declaration& declared = facts.declaration(symbol);
    if (declared.min) script.require(arena.ge(symbol, arena.integer(*declared.min)));
    if (declared.max) script.require(arena.le(symbol, arena.integer(*declared.max)));
  }
  reserve.charge(2 * script.text().size());
  Finding finding = check_with_z3(script, options.cancellation, &reserve);
  if (finding.outcome == Outcome::found && !holds_at(finding.model, problem.conditions)) {
    return {Outcome::unknown, {}, Exhausted::smt};
  }
  return finding;
}

/// The prober's point, with all symbols, if it is a witness of `condition`.
std::optional<Model> Solver::Tiers::read_model(Expr condition) {
  std::vector<Expr> symbols(facts.declared().begin(), facts.declared().end());
  if (symbols.size() < arena.symbols().size()) {
    std::sort(symbols.begin(), symbols.end(), [](Expr a, Expr b) { return a->id < b->id; });
    collect_symbols(condition, symbols);
    for (const Expr fact : facts.given()) collect_symbols(fact, symbols);
  }
  Model model;
  model.reserve(symbols.size());
  for (const Expr symbol : symbols) {
    const std::optional<Binding> binding = prober_.read(symbol, simplifier.simplify(symbol));
    if (!binding) return std::nullopt;
    model.push_back(*binding);
  }
  return is_witness(facts, model, condition) ? std::optional(std::move(model)) : std::nullopt;
}

Finding Solver::Tiers::witness(Expr original, Reach reach) {
  options.throw_if_cancelled();
  const Expr simple = simplifier.simplify(original);
  if (simple->is_false()) return {Outcome::impossible};
  const bool settled = settle(reach);
  if (contradictory_) return {Outcome::impossible};
  // Simplifying can give a value where there was none, so the original says where it has one.
  const Expr goal = within_domain(original, simple);
  if (!settled || !prober_.reach(goal)) {
    Finding finding = pursue(goal, reach, settled);
    if (finding.outcome != Outcome::found) return finding;
    prober_.move_to(finding.model);
    unsettled_at_ = 0;
  }
  if (settle(reach)) {
    prober_.shrink(goal);
    if (std::optional<Model> model = read_model(original))
      return {Outcome::found, std::move(*model)};
  }
  return {Outcome::unknown, {}, reach == Reach::smt ? Exhausted::smt : Exhausted::built_in};
}

std::optional<Integer> Solver::Tiers::example(Expr integer) {
  const Reserve::Question question(reserve);
  if (!settle(Reach::near)) return std::nullopt;
  const std::optional<Binding> binding = prober_.read(integer, simplifier.simplify(integer));
  return binding ? std::optional(binding->integer) : std::nullopt;
}

Finding Solver::Tiers::find(Expr condition, Effort effort) {
  const Reserve::Question question(reserve);
  tier_ = &TierCounts::probing;
  Finding finding = witness(condition, reach_of(effort));
  if (finding.outcome == Outcome::impossible) validate(condition, Truth::no);
  ++(counts.*(finding.outcome == Outcome::unknown ? &TierCounts::unknown : tier_));
  return finding;
}

Judgement Solver::Tiers::prove(Expr query, Effort effort) {
  Judgement judgement;
  if (!settle(reach_of(effort)) && contradictory_) {
    validate(arena.boolean(true), Truth::no);
    return {Conclusion::contradiction};
  }
  Truth truth = Truth::unknown;
  if (query->is_constant()) {
    truth = truth_of(query->is_true());
    tier_ = &TierCounts::canonical;
  } else if (facts.mark() == 0 && (truth = by_descent(query)) != Truth::unknown) {
    // With no facts to put in, this is quicker than simplifying first.
    tier_ = &TierCounts::linear;
  } else if (const Expr simple = simplifier.simplify(query); simple->is_constant()) {
    truth = truth_of(simple->is_true());
    tier_ = &TierCounts::ranges;
  } else if ((simple != query || facts.mark() != 0) &&
             (truth = by_descent(simple)) != Truth::unknown) {
    tier_ = &TierCounts::linear;
  } else {
    tier_ = &TierCounts::probing;
    Finding against = witness(arena.logical_not(query), reach_of(effort));
    Finding in_favour;
    if (against.outcome != Outcome::impossible) in_favour = witness(query, reach_of(effort));
    if (against.outcome == Outcome::impossible || in_favour.outcome == Outcome::impossible) {
      truth = truth_of(against.outcome == Outcome::impossible);
    } else if (against.outcome == Outcome::found && in_favour.outcome == Outcome::found) {
      judgement = {Conclusion::contingent, std::move(in_favour.model), std::move(against.model)};
    } else {
      judgement.exhausted = std::max(against.exhausted, in_favour.exhausted);
      tier_ = &TierCounts::unknown;
    }
  }
  validate(query, truth);
  ++(counts.*tier_);
  if (truth != Truth::unknown) {
    judgement.conclusion = truth == Truth::yes ? Conclusion::always : Conclusion::never;
  }
  return judgement;
}

}  // namespace symshape::detail
