#include "solve/simplifier.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <utility>
#include <vector>

#include "solve/descent.hpp"
#include "solve/simplify_reals.hpp"

namespace symshape::detail {
namespace {

/// Rules simplify what they build, so nesting can pass the depth of any one expression.
constexpr unsigned kMaxSimplifierNesting = kMaxDepth + 100;
/// Bounds the rules that build and simplify trial expressions, which could multiply.
constexpr int kMaxCostlyRules = 2000;
constexpr std::uint64_t kMaxSimplifierWork = 4'000'000;
/// Up to this many operands of a `min` or `max` are compared in pairs.
constexpr std::size_t kMaxCompared = 6;
constexpr std::size_t kMaxStatementsTried = 8;

/// Counts a level of nesting, and gathers what is consulted in it.
class Frame {
 public:
  Frame(unsigned& nesting, std::uint64_t& consulted, std::uint64_t own)
      : nesting_(++nesting), consulted_(consulted), outer_(std::exchange(consulted, own)) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    --nesting_;
    consulted_ |= outer_;
  }

 private:
  unsigned& nesting_;
  std::uint64_t& consulted_;
  std::uint64_t outer_;
};

bool encloses(Expr result, Expr node) {
  return result->depth > node->depth && contains(result, node);
}

}  // namespace

void Simplifier::renew_budgets() {
  costly_rules_ = kMaxCostlyRules;
  last_work_ = arena_.work() + kMaxSimplifierWork;
}

void Simplifier::refresh(Expr node, Memo& memo) {
  if (nesting_ == 0) renew_budgets();
  const Frame frame(nesting_, consulted_, node->symbol_mask);
  // A rule that leads back to this node finds it unchanged.
  memo = {node, facts_.now(), node->symbol_mask};
  reserve_.charge(8 + 2 * std::size_t{node->size});
  if (nesting_ <= kMaxSimplifierNesting && arena_.work() <= last_work_ && !reserve_.is_spent()) {
    Expr result = facts_.statement(node) ? folded(node) : node;
    if (result == node) {
      result = rewrite(node);
      result = result == node ? folded(node) : simplify(result);
    }
    memo = {encloses(result, node) ? node : result, facts_.now(), consulted_};
  }
  // A later call can do better.
  if (reserve_.is_spent()) memo.time = 0;
}

Expr Simplifier::folded(Expr node) {
  if (node->type == Type::real) {
    const RealRange range = ranges_.of_real(node);
    // The two zeros compare equal, but are not the same value.
    const bool single = range.min == range.max && range.min != 0 && !range.may_be_nan;
    return single ? arena_.real(range.min) : node;
  }
  const Range& range = ranges_.of(node);
  if (!range.is_point()) return node;
  return node->type == Type::boolean ? arena_.boolean(range.min != 0)
                                     : arena_.integer(to_integer(range.min));
}

Expr Simplifier::rewrite(Expr node) {
  if (node->kind == Kind::symbol) return replaced(node);
  if (nesting_ == 0) renew_budgets();
  try {
    const Expr rebuilt = with_simple_operands(node);
    if (rebuilt != node) return rebuilt;
    const Expr result = apply_rules(node);
    return result && !encloses(result, node) ? result : node;
  } catch (const Error& error) {
    // The result has no value anywhere, or is too large. The original is still right.
    if (error.kind() != ErrorKind::arithmetic && error.kind() != ErrorKind::limit) throw;
    return node;
  }
}

// Replacements can form long chains, which are followed from their far end without recursion.
Expr Simplifier::replaced(Expr symbol) {
  if (!facts_.replacement(symbol)) return symbol;
  const Expr value = shortcuts_.replacement(symbol, consulted_);
  std::vector<Expr> pending;
  std::vector<Expr> inner;
  const auto push_stale = [&](Expr expr) {
    inner.clear();
    collect_symbols(expr, inner);
    const std::size_t before = pending.size();
    for (const Expr other : inner) {
      const Memo& memo = memos_[other];
      if (facts_.replacement(other) && !facts_.unchanged_since(memo.time, memo.consulted)) {
        pending.push_back(other);
      }
    }
    return pending.size() > before;
  };
  push_stale(value);
  while (!pending.empty() && !reserve_.is_spent()) {
    const Expr next = pending.back();
    if (push_stale(shortcuts_.replacement(next, consulted_))) continue;
    simplify(next);
    pending.pop_back();
  }
  return value;
}

Expr Simplifier::with_simple_operands(Expr node) {
  if (node->kind == Kind::select) {
    const Expr condition = simplify(node->operand(0));
    if (condition->is_constant()) return node->operand(condition->is_true() ? 1 : 2);
  }
  const bool connective = node->kind == Kind::logical_and || node->kind == Kind::logical_or;
  std::vector<Expr> operands;
  for (std::size_t i = 0; i < node->size; ++i) {
    const Expr simple = simplify(node->operand(i));
    if (simple == node->operand(i)) continue;
    if (connective && simple->is_constant() &&
        simple->is_true() == (node->kind == Kind::logical_or)) {
      return simple;
    }
    if (node->size == 1) return arena_.rebuild(node, {&simple, 1});
    if (operands.empty()) operands.assign(node->operands().begin(), node->operands().end());
    operands[i] = simple;
  }
  return operands.empty() ? node : arena_.rebuild(node, operands);
}

Expr Simplifier::apply_rules(Expr node) {
  switch (node->kind) {
    case Kind::sum:
    case Kind::product:
      return with_exact_divisions_undone(node);
    case Kind::floordiv:
      return node->is_constant_division() ? with_aligned_numerator(node) : symbolic_division(node);
    case Kind::mod:
      return symbolic_division(node);
    case Kind::min:
    case Kind::max:
      return without_dominated(node);
    case Kind::floor:
    case Kind::ceil:
    case Kind::trunc:
    case Kind::round:
      return as_integers(arena_, ranges_, node);
    case Kind::ge:
    case Kind::eq:
    case Kind::ne: {
      const Range settled = ranges_.derived(node);
      if (settled.is_point()) return arena_.boolean(settled.min != 0);
      const Expr factored = without_common_factor(node);
      return factored ? factored : scaled_to_undo_division(node);
    }
    case Kind::real_lt:
    case Kind::real_le:
    case Kind::real_eq:
      return as_integers(arena_, ranges_, node);
    default:
      return nullptr;
  }
}

bool Simplifier::is_nonnegative(Expr integer) {
  if (--costly_rules_ < 0 || reserve_.is_spent()) return false;
  const Expr claim = simplify(arena_.compare_to_zero(Kind::ge, integer));
  return holds_by_descent(claim, true, ranges_) ||
         (claim->kind == Kind::ge && follows_from_one_statement(claim->operand(0)));
}

// `n - a >= 0` where `n - a - b >= 0` is stated, and `b` is not negative.
bool Simplifier::follows_from_one_statement(Expr p) {
  if (p->kind != Kind::sum || p->size < 2 || !facts_.may_relate(p->symbol_mask)) return false;
  const Expr pivot = p->operand(p->size - 1);
  if (!pivot->sole_symbol) return false;
  const std::span<const Expr> mentions = facts_.mentions(pivot->sole_symbol);
  for (const Expr core : mentions.last(std::min(mentions.size(), kMaxStatementsTried))) {
    // A deeper statement may be the one that this is simplifying.
    if (core->kind != Kind::sum || core->depth > p->depth) continue;
    const Integer theirs = Terms(core).coefficient_of(pivot);
    if (abs(theirs) != 1) continue;
    const Integer times = theirs * p->coefficient(p->size - 1);
    const Expr rest = arena_.sub(p, arena_.mul(core, times));
    consulted_ |= core->symbol_mask;
    if ((ranges_.of(rest) + ranges_.of(core) * Range::of(times)).min >= 0) return true;
  }
  return false;
}

Expr Simplifier::without_dominated(Expr extremum) {
  const bool is_max = extremum->kind == Kind::max;
  // As a `max`, whichever it is.
  const auto oriented = [&](Expr operand) {
    return is_max ? ranges_.of(operand) : -ranges_.of(operand);
  };
  Expr strongest = extremum->operand(0);
  for (const Expr operand : extremum->operands().subspan(1)) {
    const Range candidate = oriented(operand);
    const Range best = oriented(strongest);
    if (candidate.min > best.min || (candidate.min == best.min && candidate.max > best.max)) {
      strongest = operand;
    }
  }
  const Wide floor = oriented(strongest).min;
  const auto beats = [&](Expr winner, Expr loser) {
    if (winner == strongest && oriented(loser).max <= floor) return true;
    if (extremum->size > kMaxCompared || winner->is_constant() || loser->is_constant())
      return false;
    const bool related = (winner->symbol_mask & loser->symbol_mask) != 0 ||
                         facts_.may_relate(winner->symbol_mask | loser->symbol_mask);
    return related &&
           is_nonnegative(is_max ? arena_.sub(winner, loser) : arena_.sub(loser, winner));
  };
  std::vector<Expr> losers;
  const auto has_lost = [&](Expr operand) {
    return std::find(losers.begin(), losers.end(), operand) != losers.end();
  };
  for (const Expr operand : extremum->operands()) {
    const std::span<const Expr> rivals =
        extremum->size > kMaxCompared ? std::span<const Expr>(&strongest, 1) : extremum->operands();
    if (std::any_of(rivals.begin(), rivals.end(), [&](Expr rival) {
          return rival != operand && !has_lost(rival) && beats(rival, operand);
        })) {
      losers.push_back(operand);
    }
  }
  if (losers.empty()) return nullptr;
  std::vector<Expr> kept(extremum->operands().begin(), extremum->operands().end());
  std::erase_if(kept, has_lost);
  return arena_.extremum(extremum->kind, kept);
}

// `a*b - 3*b != 0` is `b != 0 and a != 3`, and `a*b > 0` is `a > 0` where `b` is positive.
Expr Simplifier::without_common_factor(Expr comparison) {
  const Expr p = comparison->operand(0);
  const Terms terms(p);
  const bool strict = comparison->kind == Kind::ge && terms.constant() == -1;
  if (!strict && !terms.constant().is_zero()) return nullptr;
  const Expr first = terms.monomial(0);
  if (terms.size() == 1 && first->kind != Kind::product) return nullptr;
  for (const Expr factor : factors(first)) {
    bool common = true;
    for (std::size_t i = 1; i < terms.size() && common; ++i) {
      const Expr monomial = terms.monomial(i);
      const std::span<const Expr> parts = factors(monomial);
      common = std::find(parts.begin(), parts.end(), factor) != parts.end();
    }
    const Range& range = ranges_.of(factor);
    if (!common || (comparison->kind == Kind::ge && range.min <= 0 && range.max >= 0)) continue;
    Expr rest = arena_.exact_quotient(strict ? arena_.add(p, 1) : p, factor);
    if (!rest) continue;
    if (comparison->kind == Kind::ge) {
      if (range.max < 0) rest = arena_.neg(rest);
      return arena_.compare_to_zero(Kind::ge, arena_.add(rest, terms.constant()));
    }
    const Expr parts[] = {arena_.compare_to_zero(comparison->kind, factor),
                          arena_.compare_to_zero(comparison->kind, rest)};
    return arena_.connective(comparison->kind == Kind::eq ? Kind::logical_or : Kind::logical_and,
                             parts);
  }
  return nullptr;
}

}  // namespace symshape::detail
