#include "solve/learner.hpp"

#include <algorithm>
#include <tuple>

#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

/// Bounds can chase each other for ever, and a search finds what is left undone.
constexpr std::size_t kMaxRevisits = 48;
constexpr unsigned kMaxHops = 8;
constexpr unsigned kMaxLearnerNesting = 60;
constexpr int kMaxLearnerSteps = 4000;
constexpr std::size_t kMaxTermsForResidues = 8;
/// Past these an equality stays a statement, since a chain of them would grow without bound.
constexpr unsigned kMaxReplacementDepth = kMaxDepth / 2;
constexpr std::size_t kMaxReplacementDegree = 12;
constexpr unsigned kMaxNestedReplacements = 3;

/// A product that was too large to expand counts as beyond every limit.
std::size_t degree_of(Expr integer) {
  const Terms terms(integer);
  std::size_t degree = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    const std::span<const Expr> parts = factors(monomial);
    const auto is_sum = [](Expr part) { return part->kind == Kind::sum; };
    degree =
        std::max(degree, std::any_of(parts.begin(), parts.end(), is_sum) ? SIZE_MAX : parts.size());
  }
  return degree;
}

}  // namespace

bool Learner::learn(Expr fact) {
  urgent_.clear();
  waiting_.clear();
  nesting_ = 0;
  hops_ = 0;
  steps_ = kMaxLearnerSteps;
  if (!affirm(fact)) return false;
  for (std::size_t next = 0; !urgent_.empty() || next < waiting_.size();) {
    if (reserve_.is_spent()) break;
    Expr node = nullptr;
    if (urgent_.empty()) {
      std::tie(node, hops_) = waiting_[next++];
    } else {
      node = urgent_.back();
      urgent_.pop_back();
    }
    if (!revisit(node)) return false;
  }
  return true;
}

void Learner::wake(Expr changed, bool urgent) {
  const Expr symbol =
      changed->kind == Kind::symbol ? changed : facts_.statement(changed)->symbols[0];
  const std::span<const Expr> mentions = facts_.mentions(symbol);
  const std::size_t looked_at = urgent ? mentions.size() : std::min(mentions.size(), kMaxRevisits);
  reserve_.charge(16 + looked_at);
  for (const Expr node : mentions.last(looked_at)) {
    if (facts_.statement(node)->retired) continue;
    if (urgent) {
      urgent_.push_back(node);
    } else if (node != changed && waiting_.size() < kMaxRevisits && hops_ < kMaxHops &&
               (changed->symbol_mask & ~node->symbol_mask) == 0) {
      waiting_.emplace_back(node, hops_ + 1);
    }
  }
}

bool Learner::revisit(Expr node) {
  const Statement& statement = *facts_.statement(node);
  if (statement.retired) return true;
  reserve_.charge(8 + 2 * std::size_t{node->size});
  const Range range = statement.range;
  const RealRange real = statement.real;
  const Expr rewritten = simplifier_.rewrite(node);
  if (rewritten != node) {
    facts_.retire(node);
    if (node->type == Type::boolean) return affirm(rewritten);
    const Expr simple = simplifier_.simplify(rewritten);
    return node->type == Type::real ? narrow_real(simple, real) : narrow(simple, range);
  }
  if (node->type == Type::real) return narrow_real_operands(node, real);
  const Range needed = node->type == Type::boolean ? Range::point(1) : range;
  if (!(node->type == Type::boolean ? affirm_literal(node) : narrow_operands(node, range))) {
    return false;
  }
  const Range derived = ranges_.derived(node);
  if (meet(needed, derived).is_empty()) return false;
  // The range of a comparison may rest on a statement of the same standing, so it stays.
  const bool implied = needed.contains(derived) && node->type != Type::boolean;
  if (implied && !facts_.statement(node)->retired) facts_.retire(node);
  return true;
}

bool Learner::affirm(Expr condition) {
  condition = simplifier_.simplify(condition);
  if (condition->is_constant()) return condition->is_true();
  if (condition->kind == Kind::logical_and) {
    return std::all_of(condition->operands().begin(), condition->operands().end(),
                       [&](Expr part) { return affirm(part); });
  }
  if (!affirm_literal(condition)) return false;
  const Expr left = simplifier_.simplify(condition);
  if (left->is_constant()) return left->is_true();
  // A statement must not be made on the negation of another.
  if (ranges_.truth(left) != Truth::unknown) return ranges_.truth(left) == Truth::yes;
  facts_.state(left, Range::point(1));
  reserve_.charge(4 * std::min<std::size_t>(left->weight, arena_.size()));
  wake(left, false);
  return true;
}

/// Draws what bounds it can from `condition`, without stating it.
bool Learner::affirm_literal(Expr condition) {
  switch (condition->kind) {
    case Kind::ge:
      return narrow(condition->operand(0), Range::at_least(0));
    case Kind::eq:
      return narrow(condition->operand(0), Range::point(0));
    case Kind::ne:
      return exclude_zero(condition->operand(0));
    case Kind::real_lt:
    case Kind::real_le:
    case Kind::real_eq:
      return affirm_real_comparison(condition, true);
    case Kind::logical_not:
      return affirm_real_comparison(condition->operand(0), false);
    default:
      return true;
  }
}

bool Learner::exclude_zero(Expr p) {
  const Range range = ranges_.of(p);
  if (range.min == 0) return narrow(p, Range::at_least(1));
  if (range.max == 0) return narrow(p, Range::at_most(-1));
  return true;
}

bool Learner::narrow(Expr node, const Range& range) {
  const Range before = ranges_.of(node);
  const Range after = meet(before, range);
  if (after.is_empty()) return false;
  if (range.contains(before) || node->symbol_mask == 0) return true;
  if (node->kind == Kind::symbol && facts_.replacement(node)) {
    const Expr simple = simplifier_.simplify(node);
    if (simple != node) return narrow(simple, range);
  }
  if (node->kind == Kind::sum) {
    const ScaledSum parts = node->size == 1 ? ScaledSum{node->coefficient(0), node->operand(0)}
                                            : scaled_core(arena_, node);
    if (parts.core != node) {
      const Wide scale = saturate(parts.scale);
      if (!is_finite(scale)) return true;
      const Range inner =
          unscale((after.is_point() ? after : range) - Range::of(node->value), scale);
      return !inner.is_empty() && narrow(parts.core, inner);
    }
    const Expr symbol = after.is_point() ? replaceable(node) : nullptr;
    if (symbol) return replace(symbol, node, to_integer(after.min));
  }
  if (!narrow_operands(node, after.is_point() ? after : range)) return false;
  const Range now = ranges_.of(node);
  if (meet(now, range).is_empty()) return false;
  if (!range.contains(now)) record(node, node->kind == Kind::symbol ? after : range);
  return true;
}

void Learner::record(Expr node, const Range& range) {
  const Statement* earlier = facts_.statement(node);
  const Range both = earlier ? meet(earlier->range, range) : range;
  if (earlier && both == earlier->range) return;
  facts_.state(node, both);
  wake(node, node->kind == Kind::symbol && both.is_point());
  // Narrowing the operands may have replaced a symbol in it.
  if (node->kind != Kind::symbol && simplifier_.rewrite(node) != node) urgent_.push_back(node);
}

bool Learner::narrow_operands(Expr node, const Range& range) {
  if (nesting_ >= kMaxLearnerNesting || steps_ <= 0 || reserve_.is_spent()) return true;
  // Each factor of a product is weighed against all the others.
  const std::size_t work = node->kind == Kind::product ? node->size * node->size : node->size;
  steps_ -= 1 + static_cast<int>(work / 64);
  reserve_.charge(8 * work);
  if (node->has_real && node->sole_symbol && node->sole_symbol->type == Type::integer &&
      node->size > 1 && !node->is_constant_division() && !narrow_sole_symbol(node, range)) {
    return false;
  }
  ++nesting_;
  bool possible = true;
  switch (node->kind) {
    case Kind::sum:
      possible = narrow_terms(node, range);
      break;
    case Kind::product:
      possible = narrow_factors(node, range);
      break;
    case Kind::floordiv:
      possible = narrow_quotient(node, range);
      break;
    case Kind::min:
    case Kind::max:
      possible = narrow_extremum(node, range);
      break;
    case Kind::floor:
    case Kind::ceil:
    case Kind::trunc:
    case Kind::round:
      possible = narrow_rounding(node, range);
      break;
    default:
      break;
  }
  --nesting_;
  return possible;
}

bool Learner::narrow_terms(Expr core, const Range& range) {
  const auto term = [&](std::size_t i) {
    return ranges_.of(core->operand(i)) * Range::of(core->coefficient(i));
  };
  if (range.is_point() && core->size > 2 && core->size <= kMaxTermsForResidues) {
    // `(a + b) % 4 == 1` says something of `a + b`, and nothing of either.
    for (std::size_t i = 0; i < core->size; ++i) {
      const Integer modulus = abs(core->coefficient(i));
      if (!core->operand(i)->is_constant_division() || !modulus.is_small()) continue;
      const Expr others = arena_.sub(core, arena_.mul(core->operand(i), core->coefficient(i)));
      if (!narrow(others, Range::congruent(range.min, modulus.small()))) return false;
    }
  }
  std::vector<Range> later(core->size + 1, Range::point(0));
  for (std::size_t i = core->size; i-- > 1;) later[i] = later[i + 1] + term(i);
  Range room = range;
  for (std::size_t i = 0; i < core->size; ++i) {
    const Wide coefficient = saturate(core->coefficient(i));
    if (is_finite(coefficient)) {
      const Range allowed = unscale(room - later[i + 1], coefficient);
      if (allowed.is_empty() || !narrow(core->operand(i), allowed)) return false;
    }
    room = room - term(i);
  }
  return true;
}

bool Learner::narrow_factors(Expr product, const Range& range) {
  const bool nonzero = !meet(range, ranges_.of(product)).contains(Wide(0));
  for (std::size_t i = 0; i < product->size; ++i) {
    const Expr factor = product->operand(i);
    if (nonzero && !exclude_zero(factor)) return false;
    Range others = Range::point(1);
    for (std::size_t j = 0; j < product->size; ++j) {
      if (j != i) others = others * ranges_.of(product->operand(j));
    }
    if (!nonzero && others.contains(Wide(0))) continue;
    // The quotient is exact, so it is both its floor and its ceiling.
    const Range allowed = meet(quotient(range, others), -quotient(-range, others));
    if (allowed.is_empty() || !narrow(factor, allowed)) return false;
  }
  return true;
}

bool Learner::narrow_quotient(Expr division, const Range& range) {
  const Expr x = division->operand(0);
  const Expr d = division->operand(1);
  const Range divisor = ranges_.of(d);
  if (divisor.is_point() && divisor.min > 0) {
    const Range scaled = Range{range.min, range.max} * divisor;
    return narrow(x, Range{scaled.min, scaled.max} + Range{0, divisor.min - 1});
  }
  if (divisor.min < 0) return true;
  const Range known = ranges_.derived(division);
  const auto excess = [&](Wide times) {
    return simplifier_.simplify(arena_.sub(x, arena_.mul(d, to_integer(times))));
  };
  return (range.min <= known.min || narrow(excess(range.min), Range::at_least(0))) &&
         (range.max >= known.max || narrow(excess(range.max + 1), Range::at_most(-1)));
}

bool Learner::narrow_extremum(Expr extremum, const Range& range) {
  const bool is_min = extremum->kind == Kind::min;
  const Range of_all = is_min ? Range::at_least(range.min) : Range::at_most(range.max);
  Expr candidate = nullptr;
  std::size_t candidates = 0;
  for (const Expr operand : extremum->operands()) {
    if (!narrow(operand, of_all)) return false;
    if (meet(ranges_.of(operand), range).is_empty()) continue;
    candidate = operand;
    ++candidates;
  }
  return candidates > 1 || (candidates == 1 && narrow(candidate, range));
}

Expr Learner::replaceable(Expr core) const {
  if (degree_of(core) > kMaxReplacementDegree || core->depth > kMaxReplacementDepth) return nullptr;
  std::vector<Expr> all;
  std::vector<Expr> inner;
  collect_symbols(core, all);
  for (const Expr monomial : core->operands()) {
    if (monomial->kind != Kind::symbol) collect_symbols(monomial, inner);
  }
  // What is in an earlier replacement could lead back to the symbol.
  if (std::any_of(all.begin(), all.end(), [&](Expr s) { return facts_.replacement(s); })) {
    return nullptr;
  }
  int lowest = facts_.declaration(all[0]).standing();
  for (const Expr symbol : all) lowest = std::min(lowest, facts_.declaration(symbol).standing());
  for (std::size_t i = core->size; i-- > 0;) {
    const Expr symbol = core->operand(i);
    if (symbol->kind != Kind::symbol || abs(core->coefficient(i)) != 1) continue;
    if (!inner.empty() && facts_.nesting(symbol) >= kMaxNestedReplacements) continue;
    const Declaration& declared = facts_.declaration(symbol);
    const bool bounds_carry_over = is_finite(saturate(declared.min.value_or(0))) &&
                                   is_finite(saturate(declared.max.value_or(0)));
    if (bounds_carry_over && declared.standing() == lowest &&
        !std::binary_search(inner.begin(), inner.end(), symbol, ByCreation())) {
      return symbol;
    }
  }
  return nullptr;
}

bool Learner::replace(Expr symbol, Expr core, const Integer& value) {
  const Integer sign = Terms(core).coefficient_of(symbol);
  const Expr solution = arena_.sub(symbol, arena_.mul(arena_.add(core, -value), sign));
  const Range range = ranges_.of(symbol);
  facts_.replace(symbol, solution);
  const bool is_linear = std::all_of(core->operands().begin(), core->operands().end(),
                                     [](Expr monomial) { return monomial->kind == Kind::symbol; });
  if (const unsigned nesting = facts_.nesting(symbol) + (is_linear ? 0 : 1)) {
    std::vector<Expr> parts;
    collect_symbols(solution, parts);
    for (const Expr part : parts) facts_.raise_nesting(part, nesting);
  }
  wake(symbol, true);
  return narrow(simplifier_.simplify(solution), range);
}

}  // namespace symshape::detail
