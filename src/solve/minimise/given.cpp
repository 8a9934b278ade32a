#include "solve/minimise/given.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <unordered_set>

#include "expr/print.hpp"
#include "expr/substitute.hpp"
#include "expr/sum_builder.hpp"
#include "solve/minimise/forms.hpp"

namespace symshape::detail {
namespace {

bool holds_partial_power(Expr expr, std::unordered_set<Expr>& seen) {
  if (!expr->partial || !seen.insert(expr).second) return false;
  if (expr->kind == Kind::real_pow) return true;
  if (expr->kind == Kind::pow && !expr->operand(1)->is_constant()) return true;
  return std::ranges::any_of(expr->operands(),
                             [&](Expr operand) { return holds_partial_power(operand, seen); });
}

/// Drops each part that another implies by having a value, if `is_wanted` of where that has one.
template <class IsWanted>
void drop_domains(Solver& solver, std::vector<GivenPart>& parts, IsWanted is_wanted) {
  std::vector<Expr> partial;
  for (const GivenPart& part : parts) {
    if (part.condition->partial) partial.push_back(part.condition);
  }
  if (partial.empty()) return;
  // A guard is heavier than the parts of its domain, which then need not be looked into.
  std::ranges::stable_sort(partial, [](Expr a, Expr b) { return a->weight > b->weight; });
  std::unordered_set<Expr> covered;
  std::unordered_set<Expr> covering;
  for (const Expr guard : partial) {
    if (solver.reserve().is_spent()) break;
    if (covered.contains(guard) || !covering.insert(guard).second) continue;
    const Expr defined = definedness(solver.arena(), guard);
    if (!is_wanted(defined) || has_partial_power(guard)) continue;
    for (const Expr part : conjuncts(defined)) {
      if (!covering.contains(part)) covered.insert(part);
    }
  }
  std::erase_if(parts, [&](const GivenPart& part) { return covered.contains(part.condition); });
}

/// Its operators, and the `and` that joins it to a list.
std::size_t length_of(Expr guard) {
  const Form form = form_of(guard);
  if (form != Form::other) return form == Form::congruence ? 3 : 2;
  try {
    return operator_count(guard) + 1;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit) throw;
    return kMaxPrintedLength;
  }
}

/// Most lists shrink so much that the number of their inputs shows it.
bool is_far_shorter(const std::vector<MinimalGuard>& result, const std::vector<GivenPart>& given) {
  std::size_t inputs = 0;
  for (std::size_t i = 0; i < given.size(); ++i) {
    inputs += i == 0 || given[i].place != given[i - 1].place ? 1 : 0;
  }
  if (inputs < 4 * result.size()) return false;
  std::size_t length = 0;
  for (const MinimalGuard& guard : result) length += length_of(guard.condition);
  return length <= 2 * inputs;
}

}  // namespace

std::span<const Expr> conjuncts(const Expr& condition) {
  if (condition->is_true()) return {};
  return condition->kind == Kind::logical_and ? condition->operands() : std::span(&condition, 1);
}

bool has_partial_power(Expr guard) {
  std::unordered_set<Expr> seen;
  return holds_partial_power(guard, seen);
}

bool is_repetitive(Expr defined) {
  return std::ranges::any_of(conjuncts(defined), [](Expr part) {
    return part->kind == Kind::logical_or && part->partial;
  });
}

std::vector<GivenPart> given_parts(Solver& solver, std::span<const Expr> conditions) {
  std::vector<GivenPart> parts;
  bool may_repeat = false;
  for (std::size_t place = 0; place < conditions.size(); ++place) {
    for (const Expr part : conjuncts(conditions[place])) {
      parts.push_back({part, place});
      may_repeat |= part->kind == Kind::logical_or && part->partial;
    }
  }
  if (may_repeat) drop_domains(solver, parts, is_repetitive);
  return parts;
}

std::vector<MinimalGuard> shorter_list(Solver& solver, std::vector<MinimalGuard> result,
                                       std::vector<GivenPart> given) {
  if (is_far_shorter(result, given)) return result;
  for (std::size_t i = 0, count = given.size(); i < count; ++i) {
    const GivenPart guard = given[i];
    if (!has_partial_power(guard.condition)) continue;
    const Expr defined = definedness(solver.arena(), guard.condition);
    for (const Expr part : conjuncts(defined)) given.push_back({part, guard.place});
  }
  drop_domains(solver, given, [](Expr) { return true; });
  const auto condition_of = [](const auto& guard) { return guard.condition; };
  std::ranges::stable_sort(given, ByCreation(), condition_of);
  const auto is_same = [](const GivenPart& a, const GivenPart& b) {
    return a.condition == b.condition;
  };
  given.erase(std::unique(given.begin(), given.end(), is_same), given.end());

  // What both lists have need not be counted.
  std::vector<bool> is_kept(given.size());
  std::size_t added = 0;
  for (const MinimalGuard& guard : result) {
    const auto found = std::ranges::lower_bound(given, guard.condition, ByCreation(), condition_of);
    if (found != given.end() && found->condition == guard.condition &&
        !is_kept[found - given.begin()]) {
      is_kept[found - given.begin()] = true;
    } else {
      added += length_of(guard.condition);
    }
  }
  std::size_t saved =
      2 * static_cast<std::size_t>(std::count(is_kept.begin(), is_kept.end(), false));
  for (std::size_t i = 0; i < given.size() && saved < added; ++i) {
    if (!is_kept[i]) saved = saved - 2 + length_of(given[i].condition);
  }
  if (added <= saved) return result;
  result.clear();
  for (const GivenPart& part : given) result.push_back({part.condition, {part.place}});
  return result;
}

}  // namespace symshape::detail
