// Three passes, each of which keeps the set of accepted assignments, also if its budget ends it.
//  1. Admit the conditions, simplest first, rewriting each under those before it.
//  2. Offer the plain bounds and congruences that they imply together.
//  3. Weigh each guard against all the others, least wanted first: drop it, or rewrite it.
#include "solve/minimise/minimise.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "expr/print.hpp"
#include "expr/substitute.hpp"
#include "solve/minimise/consequences.hpp"
#include "solve/minimise/forms.hpp"
#include "solve/minimise/given.hpp"
#include "solve/minimise/joined_bounds.hpp"
#include "solve/minimise/overflow_guards.hpp"
#include "solve/minimise/rewrites.hpp"
#include "solve/neighbours.hpp"

namespace symshape::detail {
namespace {

constexpr int kMaxRounds = 4;
// Counting the operators of a larger guard costs more than it could save.
constexpr std::uint32_t kMaxCountedWeight = 400;
// A shorter list does not repay the work of sorting it out first.
constexpr std::size_t kManyGuards = 32;
// Among more connected guards than this, the steps that seldom gain anything are left out.
constexpr std::size_t kLargeGroup = 64;
// A long list gets this much more for each guard in each pass.
constexpr Ticks kTicksPerGuard = 1'500;

struct Candidate : MinimalGuard {
  bool is_derived = false;
  /// Whether it is one of more than `kLargeGroup` connected guards.
  bool is_in_large_group = false;
  /// Whether it is an equation of two symbols in such a group, which is kept without being weighed.
  bool is_link = false;
};

bool is_improvement(Expr rewritten, Expr original) {
  if (rewritten == original) return false;
  if (rewritten->is_constant() || rewritten->kind == Kind::logical_and) return true;
  const Form form = form_of(rewritten);
  if (form != form_of(original)) return form < form_of(original);
  if (form == Form::congruence)
    return rewritten->operand(0)->coefficient(1) > original->operand(0)->coefficient(1);
  if (form != Form::other) return false;
  if (std::max(rewritten->weight, original->weight) > kMaxCountedWeight) {
    return rewritten->weight < original->weight;
  }
  // On a tie, an inequality or an equation can stand for more other guards than `!=` can.
  const auto rank = [](Expr guard) {
    return std::pair(operator_count(guard),
                     guard->kind == Kind::eq ? 0 : (guard->kind == Kind::ne ? 2 : 1));
  };
  return rank(rewritten) < rank(original);
}

// Of two guards that imply each other, the one of the greater number goes.
int dispensability(const Candidate& guard) {
  const Form form = form_of(guard.condition);
  if (form == Form::other) return 6;
  if (form == Form::congruence) return guard.is_derived ? 4 : 5;
  if (form == Form::bound) return guard.is_derived ? 3 : 2;
  return form == Form::alias ? 1 : 0;
}

// A loop that indexes a tensor bounds one size again and again.
void drop_looser_bounds(std::vector<GivenPart>& inputs) {
  std::unordered_map<Expr, Integer>
      tightest[2];  // The least constant, of upper and of lower bounds.
  const auto least_like = [&](const Terms& bound) -> Integer& {
    auto& side = tightest[bound.coefficient(0).sign() > 0 ? 1 : 0];
    return side.try_emplace(bound.monomial(0), bound.constant()).first->second;
  };
  for (const GivenPart& input : inputs) {
    if (form_of(input.condition) != Form::bound) continue;
    const Terms bound(input.condition->operand(0));
    Integer& least = least_like(bound);
    least = std::min(least, bound.constant());
  }
  std::erase_if(inputs, [&](const GivenPart& input) {
    if (form_of(input.condition) != Form::bound) return false;
    const Terms bound(input.condition->operand(0));
    return least_like(bound) < bound.constant();
  });
}

class Minimiser {
 public:
  Minimiser(Solver& solver, Effort effort)
      : solver_(solver),
        arena_(solver.arena()),
        effort_(effort),
        background_(solver.facts().begin(), solver.facts().end()) {}

  std::vector<MinimalGuard> run(std::span<const Expr> conditions) {
    std::vector<GivenPart> given;
    {
      const Reserve::Call call(solver_.reserve(), kCallTicks / 4);
      given = given_parts(solver_, conditions);
    }
    budget_ = kCallTicks / 2 + kTicksPerGuard * static_cast<Ticks>(given.size());
    admit_all(given);
    weigh_until_settled();
    if (refuted_) return {{arena_.boolean(false), *refuted_}};
    const Reserve::Call call(solver_.reserve(), kCallTicks / 4);
    state_domains_of_powers();
    std::vector<MinimalGuard> result = shorter_list(
        solver_, {std::make_move_iterator(guards_.begin()), std::make_move_iterator(guards_.end())},
        std::move(given));
    std::stable_sort(result.begin(), result.end(),
                     [](const MinimalGuard& a, const MinimalGuard& b) {
                       return std::pair(a.condition->partial, a.inputs[0]) <
                              std::pair(b.condition->partial, b.inputs[0]);
                     });
    return result;
  }

 private:
  using Places = std::span<const std::size_t>;

  bool is_spent() const { return solver_.reserve().is_spent(); }

  void weigh_until_settled() {
    const Reserve::Call call(solver_.reserve(), 2 * budget_);
    for (int round = 1; !refuted_ && !is_spent(); ++round) {
      may_rewrite_ = round < kMaxRounds;
      rewrote_ = false;
      std::stable_sort(guards_.begin(), guards_.end(), [](const Candidate& a, const Candidate& b) {
        return std::pair(dispensability(a), a.condition->weight) <
               std::pair(dispensability(b), b.condition->weight);
      });
      weigh_all();
      split_conjunctions();
      if (!rewrote_) break;
    }
  }

  void admit_all(std::vector<GivenPart> inputs) {
    if (inputs.size() > kManyGuards) drop_looser_bounds(inputs);
    const auto rank = [](Expr part) {
      const Form form = form_of(part);
      return std::tuple(form, part->partial, part->sole_symbol == nullptr,
                        form == Form::other ? part->weight : 0);
    };
    std::stable_sort(inputs.begin(), inputs.end(), [&](const GivenPart& a, const GivenPart& b) {
      return rank(a.condition) < rank(b.condition);
    });

    const Solver::Scope scope(solver_);
    {
      const Reserve::Call call(solver_.reserve(), budget_);
      for (const GivenPart& input : inputs) admit(input.condition, input.place, 0);
      if (refuted_ || is_spent()) return;
    }
    const Reserve::Call call(solver_.reserve(), budget_ / 2);
    if (guards_.size() > kLargeGroup) mark_large_groups();
    offer_consequences();
  }

  // An admitted equation does not follow from the earlier ones, and from later guards hardly ever
  // unless they fix its symbols.
  void mark_large_groups() {
    for (const std::vector<std::size_t>& group : groups()) {
      if (group.size() <= kLargeGroup) continue;
      for (const std::size_t place : group) {
        Candidate& guard = guards_[place];
        guard.is_in_large_group = true;
        guard.is_link = equates_two_symbols(guard.condition) &&
                        !solver_.range(guard.condition->operand(0)->operand(0)).is_point();
      }
    }
  }

  void admit(Expr condition, std::size_t input, int depth) {
    if (refuted_) return;
    solver_.options().throw_if_cancelled();
    if (is_spent()) return guards_.push_back({{condition, {input}}});
    // Once the facts give it a value, a rewrite that erases a division loses nothing.
    if (condition->partial && depth == 0) {
      const Expr defined = definedness(arena_, condition);
      if (is_repetitive(defined) && is_repetitive(solver_.simplify(defined))) {
        return guards_.push_back({{condition, {input}}});
      }
      for (const Expr part : conjuncts(defined)) admit(part, input, 1);
      if (refuted_) return;
    }
    const Expr rewritten = depth < kMaxRounds ? rewrite_guard(solver_, condition) : condition;
    if (rewritten->kind == Kind::logical_and) {
      for (const Expr part : rewritten->operands()) admit(part, input, depth + 1);
      return;
    }
    if (rewritten->is_true()) return;
    const bool is_plain = form_of(rewritten) != Form::other;
    if (!is_plain && solver_.implies(rewritten, std::min(effort_, Effort::built_in))) return;
    guards_.push_back({{is_improvement(rewritten, condition) ? rewritten : condition, {input}}});
    if (rewritten->is_false() || !solver_.assume(rewritten)) refuted_ = guards_.back().inputs;
  }

  void offer_consequences() {
    std::vector<std::vector<std::size_t>> inputs_by_symbol;
    std::vector<Expr> symbols;
    std::unordered_set<Expr> in_large_groups;
    for (const Candidate& guard : guards_) {
      if (form_of(guard.condition) < Form::congruence) continue;
      std::vector<Expr> own;
      collect_symbols(guard.condition, own);
      if (guard.is_in_large_group || own.size() > kLargeGroup)
        in_large_groups.insert(own.begin(), own.end());
      for (const Expr symbol : own) {
        if (symbol->type != Type::integer) continue;
        if (inputs_by_symbol.size() <= symbol->index) inputs_by_symbol.resize(symbol->index + 1);
        std::vector<std::size_t>& inputs = inputs_by_symbol[symbol->index];
        if (inputs.empty()) symbols.push_back(symbol);
        inputs.push_back(guard.inputs[0]);
      }
    }
    if (symbols.empty()) return;
    std::unordered_set<Expr> present;
    for (const Candidate& guard : guards_) present.insert(guard.condition);
    for (const Expr symbol : symbols) {
      if (is_spent()) return;
      std::vector<std::size_t>& inputs = inputs_by_symbol[symbol->index];
      std::sort(inputs.begin(), inputs.end());
      inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
      const Declaration& declared = solver_.declaration(symbol);
      const Range before = Range::between(declared.min ? saturate(*declared.min) : -kInfinity,
                                          declared.max ? saturate(*declared.max) : kInfinity);
      const Effort effort = in_large_groups.contains(symbol) ? Effort::ranges : Effort::built_in;
      for (const Expr consequence : plain_consequences(solver_, symbol, before, effort)) {
        if (present.contains(consequence)) continue;
        guards_.push_back({{consequence, inputs}, true});
      }
    }
  }

  // The places of the guards, in groups that no symbol or fact connects.
  std::vector<std::vector<std::size_t>> groups() const {
    std::vector<std::vector<std::size_t>> found;
    if (guards_.size() <= kManyGuards) {
      std::vector<std::size_t>& all = found.emplace_back(guards_.size());
      std::iota(all.begin(), all.end(), std::size_t{0});
      return found;
    }
    std::vector<Expr> conditions;
    conditions.reserve(guards_.size());
    for (const Candidate& guard : guards_) conditions.push_back(guard.condition);
    Neighbours neighbours(conditions, background_);
    std::vector<bool> grouped(guards_.size());
    for (std::size_t place = 0; place < guards_.size(); ++place) {
      if (grouped[place]) continue;
      found.push_back(neighbours.around(conditions[place]).places);
      for (const std::size_t member : found.back()) grouped[member] = true;
    }
    return found;
  }

  void weigh_all() {
    for (std::vector<std::size_t>& group : groups()) {
      const Solver::Scope scope(solver_);
      const auto links = std::stable_partition(
          group.begin(), group.end(), [&](std::size_t place) { return !guards_[place].is_link; });
      if (assume({links, group.end()})) weigh({group.begin(), links});
    }
  }

  // Weighs these guards from the last, while the solver holds all the others that are connected.
  // Halving the list assumes each guard a logarithmic number of times.
  void weigh(Places places) {
    if (places.empty()) return;
    if (places.size() == 1) return weigh_one(guards_[places[0]]);
    const Places first = places.first(places.size() / 2);
    const Places second = places.subspan(first.size());
    {
      const Solver::Scope scope(solver_);
      if (assume(first)) weigh(second);
    }
    const Solver::Scope scope(solver_);
    if (assume(second)) weigh(first);
  }

  // Whether there is anything left to weigh afterwards.
  bool assume(Places places) {
    for (std::size_t i = 0; i < places.size() && !refuted_ && !is_spent(); ++i) {
      solver_.options().throw_if_cancelled();
      const Candidate& guard = guards_[places[i]];
      if (!guard.condition->is_true() && !solver_.assume(guard.condition)) refuted_ = guard.inputs;
    }
    return !refuted_ && !is_spent();
  }

  void weigh_one(Candidate& guard) {
    const Expr condition = guard.condition;
    // A guard that may lack a value rejects by that too, which dropping or rewriting would lose.
    if (condition->partial && !solver_.implies(definedness(arena_, condition), effort_)) return;
    if (solver_.implies(condition, effort_)) {
      guard.condition = arena_.boolean(true);
    } else if (may_rewrite_) {
      const Expr rewritten = rewrite_guard(solver_, condition);
      if (!is_improvement(rewritten, condition)) return;
      if (rewritten->is_false()) refuted_ = guard.inputs;
      guard.condition = rewritten;
      rewrote_ = true;
    }
  }

  void state_domains_of_powers() {
    std::vector<Candidate> with_powers;
    for (const Candidate& guard : guards_) {
      if (has_partial_power(guard.condition)) with_powers.push_back(guard);
    }
    if (with_powers.empty()) return;
    const Solver::Scope scope(solver_);
    std::unordered_set<Expr> present;
    for (const Candidate& guard : guards_) {
      present.insert(guard.condition);
      if (!guard.condition->partial) solver_.assume(guard.condition);
    }
    for (const Candidate& guard : with_powers) {
      const Expr defined = definedness(arena_, guard.condition);
      for (const Expr part : conjuncts(defined)) {
        const Expr plain = part->partial ? part : rewrite_guard(solver_, part);
        if (solver_.implies(plain, effort_)) continue;
        if (present.insert(plain).second) guards_.push_back({{plain, guard.inputs}});
        if (!plain->partial) solver_.assume(plain);
      }
    }
  }

  void split_conjunctions() {
    std::vector<Candidate> parts;
    for (const Candidate& guard : guards_) {
      for (const Expr part : conjuncts(guard.condition)) {
        parts.push_back(
            {{part, guard.inputs}, guard.is_derived, guard.is_in_large_group, guard.is_link});
      }
    }
    guards_ = std::move(parts);
  }

  Solver& solver_;
  Arena& arena_;
  Effort effort_;
  Ticks budget_ = 0;  // Of the first pass.
  std::vector<Expr> background_;
  std::vector<Candidate> guards_;
  std::optional<std::vector<std::size_t>> refuted_;  // The inputs that met a contradiction.
  bool may_rewrite_ = true;
  bool rewrote_ = false;
};

}  // namespace

std::vector<MinimalGuard> minimise(Solver& solver, std::span<const Expr> conditions,
                                   Effort effort) {
  if (conditions.empty()) return {};
  std::vector<MinimalGuard> guards = Minimiser(solver, effort).run(conditions);
  guards = without_idle_overflow_guards(solver, std::move(guards));
  return with_bounds_joined(solver.arena(), std::move(guards), conditions);
}

}  // namespace symshape::detail
