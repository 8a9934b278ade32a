#include "expr/sum_builder.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <utility>

namespace symshape::detail {
namespace {

constexpr std::ptrdiff_t kMaxMovedTerms = 128;

bool holds(Kind kind, const Integer& value) {
  return kind == Kind::ge ? value.sign() >= 0 : value.is_zero() == (kind == Kind::eq);
}

}  // namespace

void check_count(std::size_t count, std::size_t limit, const char* what, const char* parts) {
  if (count <= limit) return;
  throw Error(ErrorKind::limit,
              std::string(what) + " has more than " + std::to_string(limit) + " " + parts);
}

void SumBuilder::add(const Integer& coefficient, Expr expr) {
  if (expr->kind != Kind::sum && !expr->is_constant()) return add_monomial(coefficient, expr);
  constant_ += coefficient * expr->value;
  for (std::size_t i = 0; i < expr->size; ++i) {
    add_monomial(coefficient * expr->coefficient(i), expr->operand(i));
  }
}

void SumBuilder::add_product(const Integer& coefficient, std::span<const Expr> a,
                             std::span<const Expr> b) {
  const std::size_t count = a.size() + b.size();
  if (count == 0) return add(coefficient);
  if (count == 1) return add(coefficient, a.empty() ? b[0] : a[0]);
  check_count(count, kMaxFactors, "a product", "factors");
  ExprList merged(count, boost::container::default_init);
  std::merge(a.begin(), a.end(), b.begin(), b.end(), merged.data(), ByCreation());
  add_monomial(coefficient, arena_.store_.operation(Kind::product, Type::integer, as_span(merged)));
}

void SumBuilder::add_monomial(const Integer& coefficient, Expr monomial) {
  if (monomials_.empty() || monomials_.back()->id < monomial->id) {
    monomials_.push_back(monomial);
    coefficients_.push_back(coefficient);
    return;
  }
  const auto place = std::lower_bound(monomials_.begin(), monomials_.end(), monomial, ByCreation());
  const auto beside = coefficients_.begin() + (place - monomials_.begin());
  if (*place == monomial) {
    *beside += coefficient;
    return;
  }
  check_count(monomials_.size(), kMaxTerms, "a sum", "terms");
  if (monomials_.end() - place > kMaxMovedTerms) {
    late_.push_back({coefficient, monomial});
    if (late_.size() > monomials_.size()) merge_late_terms();
    return;
  }
  monomials_.insert(place, monomial);
  coefficients_.insert(beside, coefficient);
}

void SumBuilder::merge_late_terms() {
  std::vector<Term> terms = std::exchange(late_, {});
  for (std::size_t i = 0; i < monomials_.size(); ++i) {
    terms.push_back({std::move(coefficients_[i]), monomials_[i]});
  }
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return a.expr->id < b.expr->id; });
  monomials_.clear();
  coefficients_.clear();
  for (const Term& term : terms) add_monomial(term.coefficient, term.expr);
}

void SumBuilder::drop_zeros() {
  if (!late_.empty()) merge_late_terms();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < monomials_.size(); ++i) {
    if (coefficients_[i].is_zero()) continue;
    if (kept != i) {
      monomials_[kept] = monomials_[i];
      coefficients_[kept] = std::move(coefficients_[i]);
    }
    ++kept;
  }
  while (monomials_.size() > kept) {
    monomials_.pop_back();
    coefficients_.pop_back();
  }
}

Expr SumBuilder::finish() {
  drop_zeros();
  if (arena_.store_.has_groups()) cancel_across_groups();
  if (monomials_.empty()) return arena_.integer(constant_);
  if (monomials_.size() == 1 && constant_.is_zero() && coefficients_[0] == 1) return monomials_[0];
  if (monomials_.size() > kMaxTerms) check_count(monomials_.size(), kMaxTerms, "a sum", "terms");
  return arena_.store_.sum(as_span(monomials_), coefficients_.data(), constant_);
}

Expr SumBuilder::finish_comparison(Kind kind) {
  drop_zeros();
  if (arena_.store_.has_groups()) cancel_across_groups();
  if (monomials_.empty()) return arena_.boolean(holds(kind, constant_));
  Integer divisor = abs(coefficients_[0]);
  for (std::size_t i = 1; i < coefficients_.size() && divisor != 1; ++i) {
    divisor = gcd(divisor, coefficients_[i]);
  }
  if (kind != Kind::ge && coefficients_[0].sign() < 0) divisor = -divisor;
  if (divisor != 1) {
    if (kind != Kind::ge && !(constant_ % divisor).is_zero()) {
      return arena_.boolean(kind == Kind::ne);
    }
    for (Integer& coefficient : coefficients_) coefficient = floordiv(coefficient, divisor);
    constant_ = floordiv(constant_, divisor);
  }
  if (monomials_.size() == 1) {
    if (const Expr simpler = compare_one_atom(kind)) return simpler;
  }
  return arena_.node(kind, Type::boolean, finish());
}

// The comparison of `atom + k` or `-atom + k` without the atom, or null.
Expr SumBuilder::compare_one_atom(Kind kind) {
  const Expr atom = monomials_[0];
  const Integer& sign = coefficients_[0];
  if (kind == Kind::ge && atom->is_constant_division()) {
    // x // c >= -k is x >= -k*c, and x // c <= k is x <= k*c + c - 1.
    const Integer& divisor = atom->operand(1)->value;
    SumBuilder bound(arena_);
    bound.add(sign, atom->operand(0));
    bound.add(constant_ * divisor + (sign == 1 ? Integer() : divisor - 1));
    return bound.finish_comparison(kind);
  }
  if (atom->kind == Kind::select && atom->operand(1)->is_constant() &&
      atom->operand(2)->is_constant()) {
    const Expr then = arena_.boolean(holds(kind, sign * atom->operand(1)->value + constant_));
    const Expr otherwise = arena_.boolean(holds(kind, sign * atom->operand(2)->value + constant_));
    return arena_.select(atom->operand(0), then, otherwise);
  }
  return nullptr;
}

}  // namespace symshape::detail
