#include "solve/minimise/rewrites.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "expr/substitute.hpp"
#include "expr/sum_builder.hpp"
#include "solve/linear_view.hpp"
#include "solve/minimise/forms.hpp"
#include "solve/minimise/periodic.hpp"

namespace symshape::detail {
namespace {

constexpr int kMaxRewriteSteps = 200;
constexpr int kMaxNestedSteps = 24;
constexpr std::size_t kMaxFactoredTerms = 64;

ExprList atoms_of(Expr p, bool of_products_only) {
  ExprList atoms;
  const Terms terms(p);
  if (terms.size() > kMaxFactoredTerms) return atoms;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    if (of_products_only && monomial->kind != Kind::product) continue;
    for (const Expr atom : factors(monomial)) {
      if (std::find(atoms.begin(), atoms.end(), atom) == atoms.end()) atoms.push_back(atom);
    }
  }
  return atoms;
}

// Two polynomials, neither constant, whose product is `p`.
std::optional<std::pair<Expr, Expr>> factorise(Arena& arena, Expr p) {
  for (const Expr atom : atoms_of(p, true)) {
    const auto [slope, rest] = split_on(arena, p, atom);
    Integer content = gcd(Terms(slope).content(), slope->value);
    if (Terms(slope).coefficient(0).sign() < 0) content = -content;
    const Expr primitive = arena.floordiv(slope, content);
    if (const Expr offset = arena.exact_quotient(rest, primitive)) {
      return std::pair(arena.add(arena.mul(atom, content), offset), primitive);
    }
  }
  return std::nullopt;
}

Expr positive(Arena& arena, Expr p) { return arena.compare_to_zero(Kind::ge, arena.add(p, -1)); }

// At an end of its range, `n // 2 != 0` is `n // 2 >= 1`, which is built as `n >= 2`.
Expr edge_to_inequality(Solver& solver, Expr comparison) {
  const Expr p = comparison->operand(0);
  if (comparison->kind == Kind::ge || Terms(p).size() != 1) return nullptr;
  if (form_of(comparison) == Form::value || Terms(p).monomial(0)->kind == Kind::mod) return nullptr;
  const Range range = solver.range(p);
  if (range.min != 0 && range.max != 0) return nullptr;
  Arena& arena = solver.arena();
  const Expr differs = positive(arena, range.min == 0 ? p : arena.neg(p));
  return comparison->kind == Kind::ne ? differs : arena.logical_not(differs);
}

// `a >= b` where `a <= b` is known.
Expr inequality_to_equation(Solver& solver, Expr comparison) {
  if (comparison->kind != Kind::ge) return nullptr;
  const Expr p = comparison->operand(0);
  const Terms terms(p);
  if (terms.size() == 1 && terms.monomial(0)->kind != Kind::symbol) return nullptr;
  const Range range = solver.range(p);
  if (!range.has_max() || range.max < 0 || range.max >= range.modulus) return nullptr;
  return solver.arena().eq(p, solver.arena().integer(to_integer(range.max)));
}

// `a != b` where `a >= b` is known, so that one guard says both.
Expr disequality_to_inequality(Solver& solver, Expr comparison) {
  const Expr p = comparison->operand(0);
  if (comparison->kind != Kind::ne || Terms(p).size() < 2 || !p->value.is_zero()) return nullptr;
  const Range range = solver.range(p);
  // A range with both ends is a remainder's, where `!= 0` reads better.
  if (range.is_bounded() || (range.min != 0 && range.max != 0)) return nullptr;
  return positive(solver.arena(), range.min == 0 ? p : solver.arena().neg(p));
}

Expr split_product(Solver& solver, Expr comparison) {
  Arena& arena = solver.arena();
  const Expr p = comparison->operand(0);
  if (comparison->kind != Kind::ge) {
    const auto parts = factorise(arena, p);
    if (!parts) return nullptr;
    const Expr first = arena.compare_to_zero(Kind::ne, parts->first);
    const Expr neither = arena.logical_and(first, arena.compare_to_zero(Kind::ne, parts->second));
    if (comparison->kind == Kind::ne) return neither;
    // A choice between two equations is no plainer than the product.
    const Expr either = solver.simplify(arena.logical_not(neither));
    return either->kind == Kind::logical_or ? nullptr : either;
  }
  // `p >= 0`, or else `p + 1 > 0`, where one factor has a known sign.
  for (const bool is_strict : {false, true}) {
    const auto parts = factorise(arena, arena.add(p, is_strict ? 1 : 0));
    if (!parts) continue;
    for (auto [known, other] : {*parts, std::pair(parts->second, parts->first)}) {
      Range range = solver.range(known);
      if (range.max <= 0) {
        known = arena.neg(known);
        other = arena.neg(other);
        range = -range;
      }
      if (is_strict && range.min >= 0) {
        const Expr first = positive(arena, known);
        return arena.logical_and(first, positive(arena, other));
      }
      if (range.min > 0) return arena.compare_to_zero(Kind::ge, other);
    }
  }
  return nullptr;
}

// `min(a, b) >= 2` is `a >= 2 and b >= 2`, and `max(a, 1) >= 2` is `a >= 2`.
Expr split_extremum(Solver& solver, Expr comparison) {
  if (comparison->kind != Kind::ge) return nullptr;
  Arena& arena = solver.arena();
  const Expr p = comparison->operand(0);
  const Terms terms(p);
  for (std::size_t i = 0; i < std::min(terms.size(), kMaxFactoredTerms); ++i) {
    const Expr atom = terms.monomial(i);
    if (atom->kind != Kind::min && atom->kind != Kind::max) continue;
    const bool needs_all = (atom->kind == Kind::min) == (terms.coefficient(i).sign() > 0);
    ExprList cases;
    for (const Expr operand : atom->operands()) {
      const Expr change = arena.mul(arena.sub(operand, atom), terms.coefficient(i));
      cases.push_back(solver.simplify(arena.compare_to_zero(Kind::ge, arena.add(p, change))));
    }
    const auto open =
        std::count_if(cases.begin(), cases.end(), [](Expr part) { return !part->is_constant(); });
    const bool are_plain = std::all_of(cases.begin(), cases.end(), [](Expr part) {
      return part->is_constant() || form_of(part) == Form::bound;
    });
    if (open <= 1 || (needs_all && are_plain)) {
      return arena.connective(needs_all ? Kind::logical_and : Kind::logical_or, as_span(cases));
    }
  }
  return nullptr;
}

// `a - b * (a // b)` is `a % b`.
Expr restore_remainder(Solver& solver, Expr comparison) {
  if (!comparison->partial) return nullptr;
  Arena& arena = solver.arena();
  const Expr p = comparison->operand(0);
  for (const Expr atom : atoms_of(p, true)) {
    if (atom->kind != Kind::floordiv || atom->is_constant_division()) continue;
    const Expr dividend = atom->operand(0);
    const auto [slope, rest] = split_on(arena, p, atom);
    const Expr times = arena.exact_quotient(slope, atom->operand(1));
    if (!times) continue;
    const Expr left = arena.add(rest, arena.mul(times, dividend));
    if (Terms(left).size() >= Terms(rest).size()) continue;
    const Expr remainder = arena.mul(times, arena.mod(dividend, atom->operand(1)));
    return arena.compare_to_zero(comparison->kind, arena.sub(left, remainder));
  }
  return nullptr;
}

// For a positive `b`, `1 % b == 0` is `b == 1`.
Expr remainder_of_one(Solver& solver, Expr comparison) {
  const Expr p = comparison->operand(0);
  if (comparison->kind == Kind::ge || p->kind != Kind::mod || !p->operand(0)->is(1)) return nullptr;
  const Expr divisor = p->operand(1);
  if (solver.range(divisor).min < 0) return nullptr;
  return solver.arena().compare_to_zero(comparison->kind, solver.arena().add(divisor, -1));
}

// `a // b >= k` is `a >= k * b` for a positive `b`. It is shorter if `k` is 0 or 1.
Expr clear_divisor(Solver& solver, Expr comparison) {
  const Terms terms(comparison->operand(0));
  const Expr atom = terms.monomial(0);
  if (comparison->kind != Kind::ge || terms.size() != 1 || atom->kind != Kind::floordiv)
    return nullptr;
  const bool is_lower = terms.coefficient(0) == 1;
  const Integer k = is_lower ? -terms.constant() : terms.constant() + 1;
  const bool is_shorter = k == 0 || k == 1 || atom->operand(0)->is_constant();
  if (!is_shorter || solver.range(atom->operand(1)).min < 0) return nullptr;
  Arena& arena = solver.arena();
  const Expr reaches = arena.ge(atom->operand(0), arena.mul(atom->operand(1), k));
  return is_lower ? reaches : arena.logical_not(reaches);
}

// `n // 8 == 2` is two bounds, and the facts may give one of them.
Expr quotient_to_bound(Solver& solver, Expr comparison) {
  const Expr p = comparison->operand(0);
  const Terms terms(p);
  if (comparison->kind != Kind::eq || terms.size() != 1) return nullptr;
  if (!terms.monomial(0)->is_constant_division()) return nullptr;
  Arena& arena = solver.arena();
  const Expr lower = solver.simplify(arena.compare_to_zero(Kind::ge, p));
  const Expr upper = solver.simplify(arena.compare_to_zero(Kind::ge, arena.neg(p)));
  return lower->is_constant() || upper->is_constant() ? arena.logical_and(lower, upper) : nullptr;
}

Expr periodic_to_remainder(Solver& solver, Expr comparison) {
  const bool is_done = comparison->kind != Kind::ge && is_symbol_remainder(comparison->operand(0));
  return is_done ? nullptr : as_remainder_test(solver, comparison);
}

// The factors of `monomial` whose only symbol is `symbol`.
Expr factors_of_symbol(Arena& arena, const Expr& monomial, Expr symbol) {
  Expr product = arena.integer(1);
  for (const Expr factor : factors(monomial)) {
    if (factor->sole_symbol == symbol) product = arena.mul(product, factor);
  }
  return product;
}

// `h * w == 64 * (h // 8) * (w // 8)` is `h == 8 * (h // 8) and w == 8 * (w // 8)`. If no factor of
// one side passes its positive partner on the other, the products are equal just if each pair is.
Expr pair_factors(Solver& solver, Expr comparison) {
  // The partners' ratios are guessed at a size that the usual tiles divide, and then proved.
  constexpr std::int64_t kRoundSize = std::int64_t{4096} * 27 * 25 * 49;
  const Expr p = comparison->operand(0);
  const Terms terms(p);
  if (comparison->kind != Kind::eq || terms.size() != 2 || !p->value.is_zero() || p->partial ||
      p->sole_symbol != nullptr) {
    return nullptr;
  }
  const std::array sides = {terms.monomial(0), terms.monomial(1)};
  const auto is_separable = [](const Expr& side) {
    return side->kind == Kind::product &&
           std::all_of(side->operands().begin(), side->operands().end(), [](Expr factor) {
             return factor->sole_symbol != nullptr && !factor->has_real;
           });
  };
  if (!is_separable(sides[0]) || !is_separable(sides[1])) return nullptr;

  Arena& arena = solver.arena();
  std::vector<Expr> symbols;
  collect_symbols(p, symbols);
  std::array scales = {terms.coefficient(0), -terms.coefficient(1)};
  std::vector<std::array<Expr, 2>> pairs;
  for (const Expr symbol : symbols) {
    std::array<Expr, 2> parts{};
    std::array<Expr, 2> samples{};
    for (const int side : {0, 1}) {
      parts[side] = factors_of_symbol(arena, sides[side], symbol);
      samples[side] = substitute(arena, parts[side], symbol, arena.integer(kRoundSize));
      if (parts[side]->is_constant() || !samples[side] || samples[side]->value.sign() <= 0) {
        return nullptr;
      }
      scales[side] = scales[side] * samples[side]->value;
    }
    pairs.push_back({arena.mul(parts[0], samples[1]), arena.mul(parts[1], samples[0])});
  }
  if (scales[0] != scales[1]) return nullptr;
  for (const int low : {0, 1}) {
    const auto is_ordered = [&](const std::array<Expr, 2>& pair) {
      return solver.range(pair[low]).min >= 0 && solver.range(pair[1 - low]).min > 0 &&
             solver.implies(arena.le(pair[low], pair[1 - low]), Effort::built_in);
    };
    if (!std::all_of(pairs.begin(), pairs.end(), is_ordered)) continue;
    Expr all = arena.boolean(true);
    for (const auto& pair : pairs) all = arena.logical_and(all, arena.eq(pair[0], pair[1]));
    return all;
  }
  return nullptr;
}

constexpr GuardRewrite kRewrites[] = {
    {"periodic-to-remainder", periodic_to_remainder},
    {"split-product", split_product},
    {"pair-factors", pair_factors},
    {"edge-to-inequality", edge_to_inequality},
    {"inequality-to-equation", inequality_to_equation},
    {"disequality-to-inequality", disequality_to_inequality},
    {"split-extremum", split_extremum},
    {"restore-remainder", restore_remainder},
    {"remainder-of-one", remainder_of_one},
    {"clear-divisor", clear_divisor},
    {"quotient-to-bound", quotient_to_bound},
};

bool has_new_power(Expr part, Expr original, std::unordered_set<Expr>& seen) {
  if (!part->partial || !seen.insert(part).second) return false;
  if (part->kind == Kind::pow && !part->operand(1)->is_constant()) return !contains(original, part);
  return std::any_of(part->operands().begin(), part->operands().end(),
                     [&](Expr operand) { return has_new_power(operand, original, seen); });
}

class Rewriter {
 public:
  explicit Rewriter(Solver& solver) : solver_(solver), arena_(solver.arena()) {}

  Expr rewrite(Expr condition, int depth) {
    if (depth > kMaxNestedSteps || --steps_ < 0 || solver_.reserve().is_spent()) return condition;
    if (condition->kind == Kind::logical_and || condition->kind == Kind::logical_or) {
      return rewrite_connective(condition, depth);
    }
    if (condition->kind != Kind::ge && condition->kind != Kind::eq && condition->kind != Kind::ne) {
      return condition;
    }
    for (const GuardRewrite& step : kRewrites) {
      const Expr result = step.apply(solver_, condition);
      if (result && result != condition) return rewrite(solver_.simplify(result), depth + 1);
    }
    return condition;
  }

 private:
  Expr rewrite_connective(Expr condition, int depth) {
    const bool is_or = condition->kind == Kind::logical_or;
    ExprList operands;
    for (const Expr operand : condition->operands()) {
      // Only `and` is split into guards that the solver weighs one by one.
      const Truth truth =
          is_or && steps_ > 0 ? solver_.decide(operand, Effort::built_in) : Truth::unknown;
      operands.push_back(truth == Truth::unknown ? rewrite(operand, depth + 1)
                                                 : arena_.boolean(truth == Truth::yes));
    }
    const Expr result = arena_.connective(condition->kind, as_span(operands));
    const Expr test =
        result->kind == Kind::logical_or ? as_remainder_test(solver_, result) : nullptr;
    return test ? test : result;
  }

  Solver& solver_;
  Arena& arena_;
  int steps_ = kMaxRewriteSteps;
};

}  // namespace

std::span<const GuardRewrite> guard_rewrites() { return kRewrites; }

Expr rewrite_guard(Solver& solver, Expr condition) {
  const Reserve::Question question(solver.reserve());
  const Expr result = Rewriter(solver).rewrite(solver.simplify(condition), 0);
  // `1 << min(n, 66)` must not lose its clamp to another guard: it may be evaluated without that.
  std::unordered_set<Expr> seen;
  return result != condition && has_new_power(result, condition, seen) ? condition : result;
}

}  // namespace symshape::detail
