#include "solve/by_proof.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <unordered_map>
#include <vector>

#include "solve/linear_pieces.hpp"

namespace symshape::detail {
namespace {

/// Where the search for a missing bound starts.
constexpr std::int64_t kFar = std::int64_t{1} << 40;
constexpr std::size_t kMaxProvedOperands = 16;

/// The greatest `k` found for which the facts prove `value >= k`, given that they prove `known`.
Wide proved_minimum(Solver& solver, Expr value, Wide known) {
  Arena& arena = solver.arena();
  const auto reaches = [&](Wide k) {
    return solver.implies(arena.ge(value, arena.integer(to_integer(k))), Effort::built_in);
  };
  const Wide first = is_finite(known) ? known + 1 : -kFar;
  if (!reaches(first)) return known;
  known = first < 0 && reaches(0) ? 0 : first;
  // Facts that contradict each other prove every bound, so the doubling needs an end.
  const Wide longest = std::min(std::max<Wide>(kFar, magnitude(known)), Wide(1) << 64);
  Wide step = 1;
  for (; step <= longest && reaches(known + step); step *= 2) known += step;
  for (step /= 2; step > 0; step /= 2) {
    if (reaches(known + step)) known += step;
  }
  return known;
}

class ProvedForms {
 public:
  explicit ProvedForms(Solver& solver) : solver_(solver), arena_(solver.arena()) {}

  Expr of(Expr node) {
    if (node->is_constant() || solver_.reserve().is_spent()) return node;
    if (const auto found = done_.find(node); found != done_.end()) return found->second;
    Expr result = node;
    try {
      result = improved(with_proved_operands(node));
    } catch (const Error& error) {
      // The result has no value anywhere, or is too large. The original is still right.
      if (error.kind() != ErrorKind::arithmetic && error.kind() != ErrorKind::limit) throw;
    }
    done_.emplace(node, result);
    return result;
  }

 private:
  bool proves(Expr condition) { return solver_.implies(condition, Effort::built_in); }

  Expr with_proved_operands(Expr node) {
    std::vector<Expr> operands;
    operands.reserve(node->size);
    for (const Expr operand : node->operands()) operands.push_back(of(operand));
    if (std::ranges::equal(operands, node->operands())) return node;
    return solver_.simplify(arena_.rebuild(node, operands));
  }

  Expr improved(Expr node) {
    if (node->is_constant() || node->type == Type::real) return node;
    if (node->type == Type::boolean) {
      const Truth truth = solver_.decide(node, Effort::built_in);
      return truth == Truth::unknown ? node : arena_.boolean(truth == Truth::yes);
    }
    if (solver_.has_exact_range(node)) return node;
    if (const Expr constant = only_value(node)) return constant;
    if (node->kind == Kind::mod) {
      const Expr x = node->operand(0);
      const Expr d = node->operand(1);
      const Expr quotient = only_value(arena_.floordiv(x, d));
      return quotient ? solver_.simplify(arena_.sub(x, arena_.mul(quotient, d))) : node;
    }
    return solver_.collapse_clamps(is_extremum(node) ? without_losers(node) : node);
  }

  Expr only_value(Expr integer) {
    const std::optional<Integer> example = solver_.example(integer);
    const Expr constant = example ? arena_.integer(*example) : nullptr;
    return constant && proves(arena_.eq(integer, constant)) ? constant : nullptr;
  }

  Expr without_losers(Expr extremum) {
    if (extremum->size > kMaxProvedOperands) return extremum;
    std::vector<Expr> kept(extremum->operands().begin(), extremum->operands().end());
    for (const Expr operand : extremum->operands()) {
      std::vector<Expr> others = kept;
      std::erase(others, operand);
      if (others.empty()) break;
      const Expr rival = arena_.extremum(extremum->kind, others);
      const bool is_min = extremum->kind == Kind::min;
      if (proves(is_min ? arena_.le(rival, operand) : arena_.ge(rival, operand))) kept = others;
    }
    return arena_.extremum(extremum->kind, kept);
  }

  Solver& solver_;
  Arena& arena_;
  std::unordered_map<Expr, Expr> done_;
};

}  // namespace

Range proved_range(Solver& solver, Expr integer) {
  const Reserve::Question question(solver.reserve());
  const Expr simple = solver.simplify(integer);
  const Range plain = solver.range(simple);
  if (plain.is_point() || solver.has_exact_range(simple)) return plain;
  const Wide least = proved_minimum(solver, simple, plain.min);
  const Wide most = -proved_minimum(solver, solver.arena().neg(simple), -plain.max);
  return meet(plain, Range::between(least, most));
}

Expr proved_form(Solver& solver, Expr expr) {
  const Reserve::Question question(solver.reserve());
  return ProvedForms(solver).of(solver.simplify(expr));
}

}  // namespace symshape::detail
