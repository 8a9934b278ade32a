// The part of `Search` that turns conditions into rows, and reads a solution of those back.

#include <algorithm>
#include <utility>

#include "solve/search.hpp"

namespace symshape::detail {
namespace {

bool is_connective(Expr node) {
  return node->kind == Kind::logical_and || node->kind == Kind::logical_or ||
         node->kind == Kind::logical_not;
}

bool is_integer_comparison(Expr node) {
  return node->kind == Kind::ge || node->kind == Kind::eq || node->kind == Kind::ne;
}

}  // namespace

std::uint32_t Search::variable(Expr monomial) {
  Variable& entry = variables_[monomial];
  if (entry.round != round_) {
    entry.round = round_;
    budget_->charge(16);
    entry.index = eliminator_.add_variable();
    monomials_.push_back(monomial);
    define(monomial);
  }
  return entry.index;
}

void Search::define(Expr monomial) {
  const Kind kind = monomial->kind;
  if (monomial->is_constant_division() && monomial->operand(1)->value.is_small()) {
    const std::int64_t divisor = monomial->operand(1)->value.small();
    add_row(monomial->operand(0), 1, 0, false, 0, monomial, -divisor);
    add_row(monomial->operand(0), -1, divisor - 1, false, 0, monomial, divisor);
    return;
  }
  if (monomial->is_group()) return add_row(monomial->operand(0), 1, 0, true, 0, monomial, -1);
  const Range range = ranges_.of(monomial);
  const bool is_extremum = kind == Kind::min || kind == Kind::max;
  Eliminator::Entry own{variable(monomial), 1};
  if (range.has_min() && kind != Kind::max) eliminator_.add({&own, 1}, -range.min, false, 0);
  own.coefficient = -1;
  if (range.has_max() && kind != Kind::min) eliminator_.add({&own, 1}, range.max, false, 0);
  if (range.modulus > 1 && kind != Kind::symbol && !is_extremum) {
    Eliminator::Entry multiple[] = {own, {eliminator_.add_variable(), range.modulus}};
    eliminator_.add(multiple, range.residue, true, 0);
  }
  if (is_extremum) {
    const int sign = kind == Kind::min ? 1 : -1;
    for (const Expr operand : monomial->operands()) {
      add_row(operand, sign, 0, false, 0, monomial, -sign);
    }
  } else if (kind == Kind::select) {
    const Expr test = monomial->operand(0);
    require_one_of(
        {arena_.logical_and(test, arena_.eq(monomial, monomial->operand(1))),
         arena_.logical_and(arena_.logical_not(test), arena_.eq(monomial, monomial->operand(2)))},
        0);
  } else if (monomial->type == Type::integer) {
    for (const Expr operand : monomial->operands()) {
      if (operand->type == Type::integer) prepare(operand);
    }
  }
}

/// Gives a variable to each monomial of a condition or an integer.
void Search::prepare(Expr node) {
  if (node->is_constant() || std::exchange(variables_[node].prepared, round_) == round_) return;
  budget_->charge(4 + node->size);
  if (node->kind == Kind::sum || is_connective(node) || is_integer_comparison(node)) {
    if (is_integer_comparison(node)) polynomials_.push_back(node->operand(0));
    for (const Expr operand : node->operands()) prepare(operand);
  } else {
    variable(node);
  }
}

/// Adds `sign * p + times * extra + offset >= 0`, or `== 0`. `extra` does not occur in `p`.
void Search::add_row(Expr p, int sign, Wide offset, bool equality, Reasons reasons, Expr extra,
                     std::int64_t times) {
  const Terms terms(p);
  // Defining a variable adds rows itself, so it comes before this row is begun.
  for (std::size_t i = 0; i < terms.size(); ++i) variable(terms.monomial(i));
  row_.clear();
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // The eliminator drops a row long before a coefficient is this large.
    const std::int64_t coefficient =
        std::max(terms.coefficient(i).small(), -(std::int64_t{1} << 62));
    row_.push_back({variable(terms.monomial(i)), sign * coefficient});
  }
  if (extra) row_.push_back({variable(extra), times});
  eliminator_.add(row_, sign * saturate(terms.constant()) + offset, equality, reasons);
}

void Search::require(Expr condition, Reasons reasons) {
  if (!spend(1)) return;
  switch (condition->kind) {
    case Kind::constant:
      if (condition->is_false()) eliminator_.add({}, -1, false, reasons);
      return;
    case Kind::ge:
    case Kind::eq:
      add_row(condition->operand(0), 1, 0, condition->kind == Kind::eq, reasons);
      if (reasons == 0) comparisons_.push_back(condition);
      return;
    case Kind::logical_and:
      for (const Expr part : condition->operands()) require(part, reasons);
      return;
    case Kind::ne:
    case Kind::logical_or:
      prepare(condition);
      (reasons == 0 ? lasting_choices_ : assumed_choices_).push_back({condition, {}, reasons});
      return;
    default: {
      const bool negated = condition->kind == Kind::logical_not;
      Eliminator::Entry truth{variable(negated ? condition->operand(0) : condition), 1};
      eliminator_.add({&truth, 1}, negated ? 0 : -1, true, reasons);
    }
  }
}

void Search::require_one_of(Cases cases, Reasons reasons) {
  if (cases.size() > 1) {
    // Ranges of conditions know the statements, which the rows say already or do not need.
    std::erase_if(cases, [&](Expr option) { return ranges_.truth(option) == Truth::no; });
  }
  if (cases.size() <= 1) return require(cases.empty() ? arena_.boolean(false) : cases[0], reasons);
  for (const Expr option : cases) prepare(option);
  (reasons == 0 ? lasting_choices_ : assumed_choices_)
      .push_back({nullptr, std::move(cases), reasons});
}

/// In the solution of the rows. It saturates, which can only mislead the choice of a split.
Wide Search::value(Expr integer) {
  const Terms terms(integer);
  budget_->charge(1 + terms.size());
  Wide total = saturate(terms.constant());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Wide coefficient =
        std::clamp<Wide>(terms.coefficient(i).small(), -(Wide(1) << 44), Wide(1) << 44);
    total += coefficient * eliminator_.value(variables_[terms.monomial(i)].index);
    total = std::clamp(total, -kInfinity, kInfinity);
  }
  return total;
}

bool Search::holds(Expr condition) {
  // A condition that shares its parts can be far larger as a tree.
  if (condition->weight > 1000 && !spend(1)) return true;
  const auto part_holds = [&](Expr part) { return holds(part); };
  const std::span<const Expr> parts = condition->operands();
  switch (condition->kind) {
    case Kind::constant:
      return condition->is_true();
    case Kind::ge:
      return value(parts[0]) >= 0;
    case Kind::eq:
      return value(parts[0]) == 0;
    case Kind::ne:
      return value(parts[0]) != 0;
    case Kind::logical_and:
      return std::all_of(parts.begin(), parts.end(), part_holds);
    case Kind::logical_or:
      return std::any_of(parts.begin(), parts.end(), part_holds);
    case Kind::logical_not:
      return !holds(parts[0]);
    default:
      return value(condition) != 0;
  }
}

bool Search::is_met(const Choice& choice) {
  if (choice.condition) return holds(choice.condition);
  return std::any_of(choice.cases.begin(), choice.cases.end(),
                     [&](Expr option) { return holds(option); });
}

}  // namespace symshape::detail
