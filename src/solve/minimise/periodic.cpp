#include "solve/minimise/periodic.hpp"

#include <algorithm>
#include <numeric>

#include "expr/evaluate.hpp"

namespace symshape::detail {
namespace {

constexpr std::int64_t kMaxPeriod = 1024;
constexpr std::uint32_t kMaxWeight = 200;

// Adding `period` to the symbol adds `gain` to the expression.
struct Repetition {
  std::int64_t period = 1;
  Integer gain;
};

std::optional<Repetition> repetition(Expr expr) {
  if (expr->kind == Kind::symbol) return Repetition{1, 1};
  Repetition whole;
  for (std::size_t i = 0; i < expr->size; ++i) {
    const std::optional<Repetition> part = repetition(expr->operand(i));
    if (!part) return std::nullopt;
    if (expr->is_constant_division()) {
      const Integer& divisor = expr->operand(1)->value;
      const Integer common = gcd(part->gain, divisor);
      const Integer period = floordiv(divisor, common) * part->period;
      if (period > kMaxPeriod) return std::nullopt;
      return Repetition{period.small(), floordiv(part->gain, common)};
    }
    if (expr->kind != Kind::sum && !part->gain.is_zero()) return std::nullopt;
    const std::int64_t period = std::lcm(whole.period, part->period);
    if (period > kMaxPeriod) return std::nullopt;
    if (expr->kind == Kind::sum) {
      whole.gain = whole.gain * (period / whole.period) +
                   expr->coefficient(i) * part->gain * (period / part->period);
    }
    whole.period = period;
  }
  return whole;
}

// The answer at each residue. Where it is `unknown`, the facts rule the residue out.
using Pattern = std::vector<Truth>;

std::optional<Pattern> folded(const Pattern& pattern, std::size_t modulus) {
  Pattern result(modulus, Truth::unknown);
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == Truth::unknown) continue;
    Truth& answer = result[i % modulus];
    if (answer != Truth::unknown && answer != pattern[i]) return std::nullopt;
    answer = pattern[i];
  }
  return result;
}

Expr test_for(Arena& arena, Expr symbol, const Pattern& pattern) {
  struct Extent {
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::int64_t count = 0;
  };
  Extent yes;
  Extent no;
  const auto modulus = static_cast<std::int64_t>(pattern.size());
  for (std::int64_t residue = 0; residue < modulus; ++residue) {
    const Truth answer = pattern[static_cast<std::size_t>(residue)];
    if (answer == Truth::unknown) continue;
    Extent& extent = answer == Truth::yes ? yes : no;
    if (extent.count++ == 0) extent.first = residue;
    extent.last = residue;
  }
  if (yes.count == 0 || no.count == 0) return arena.boolean(no.count == 0);
  const Expr rest = arena.mod(symbol, modulus);
  if (yes.count == 1) return arena.eq(rest, arena.integer(yes.first));
  if (no.count == 1) return arena.ne(rest, arena.integer(no.first));
  if (yes.last < no.first) return arena.le(rest, arena.integer(yes.last));
  if (no.last < yes.first) return arena.ge(rest, arena.integer(yes.first));
  return nullptr;
}

}  // namespace

Expr as_remainder_test(Solver& solver, Expr condition) {
  const Expr symbol = condition->sole_symbol;
  if (!symbol || condition->partial || condition->has_real || condition->weight > kMaxWeight) {
    return nullptr;
  }
  const std::optional<Repetition> repeats = repetition(condition);
  if (!repeats) return nullptr;

  const Range range = solver.range(symbol);
  const std::int64_t step = std::gcd(range.modulus, repeats->period);
  Pattern pattern(static_cast<std::size_t>(repeats->period), Truth::unknown);
  Evaluator evaluator;
  for (std::int64_t residue = range.residue % step; residue < repeats->period; residue += step) {
    evaluator.assign(symbol, residue);
    const std::optional<bool> answer = evaluator.truth(condition);
    if (!answer) return nullptr;
    pattern[static_cast<std::size_t>(residue)] = *answer ? Truth::yes : Truth::no;
  }
  solver.reserve().charge(evaluator.work() + condition->id);
  for (std::size_t modulus = 1; modulus <= pattern.size(); ++modulus) {
    if (pattern.size() % modulus != 0) continue;
    const std::optional<Pattern> shorter = folded(pattern, modulus);
    if (const Expr test = shorter ? test_for(solver.arena(), symbol, *shorter) : nullptr)
      return test;
  }
  return nullptr;
}

}  // namespace symshape::detail
