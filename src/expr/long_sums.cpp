#include "expr/long_sums.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kGroupsInGroup = 4;

/// Groups of one level have about as many terms, within a factor of `kGroupsInGroup`.
std::uint32_t level_of(const Term& group) { return std::bit_width(group.expr->leaves()) / 2U; }

/// The spans of some monomials, to ask whether another's overlaps one of them.
class Spans {
 public:
  void add(IdSpan span) { spans_.push_back(span); }
  /// Makes each span end where the furthest one up to it does.
  void finish() {
    std::sort(spans_.begin(), spans_.end(), [](IdSpan a, IdSpan b) { return a.first < b.first; });
    for (std::size_t i = 1; i < spans_.size(); ++i) {
      spans_[i].last = std::max(spans_[i].last, spans_[i - 1].last);
    }
  }
  bool overlap(IdSpan span) const {
    const auto later = std::partition_point(spans_.begin(), spans_.end(),
                                            [&](IdSpan own) { return own.first <= span.last; });
    return later != spans_.begin() && (later - 1)->last >= span.first;
  }

 private:
  std::vector<IdSpan> spans_;
};

std::size_t count_leaves(const ExprList& monomials) {
  std::size_t count = 0;
  for (const Expr monomial : monomials) count += monomial->leaves();
  return count;
}

Term group_of(Arena& arena, std::span<const Term> terms) {
  // So that what is taken away term by term cancels against what was added up.
  const Integer sign = terms.back().coefficient.sign();
  SumBuilder total(arena);
  for (const Term& term : terms) total.add(sign * term.coefficient, term.expr);
  const Expr inner = total.finish();
  return {sign, inner->kind == Kind::sum ? arena.group(inner) : inner};
}

}  // namespace

Expr with_groups(Arena& arena, Expr sum) {
  const auto operands = sum->operands();
  const auto group_count = static_cast<std::size_t>(
      std::count_if(operands.begin(), operands.end(), [](Expr term) { return term->is_group(); }));
  if (sum->size - group_count < (group_count > 0 ? kTermsInGroup : kMaxFlatTerms + 1)) return sum;

  std::vector<Term> groups;
  std::vector<Term> terms;
  for (std::size_t i = 0; i < sum->size; ++i) {
    (operands[i]->is_group() ? groups : terms).push_back({sum->coefficient(i), operands[i]});
  }
  for (Term carried = group_of(arena, terms);; carried = group_of(arena, terms)) {
    const auto peers = std::stable_partition(groups.begin(), groups.end(), [&](const Term& group) {
      return level_of(group) != level_of(carried);
    });
    const auto peer_count = static_cast<std::size_t>(groups.end() - peers) + 1;
    groups.push_back(carried);
    if (peer_count < kGroupsInGroup) break;
    terms.assign(groups.end() - static_cast<std::ptrdiff_t>(peer_count), groups.end());
    groups.resize(groups.size() - peer_count);
  }
  return arena.sum(groups, sum->value);
}

/// Opens the largest groups that may hold a term of the other sign. False if there is none.
bool SumBuilder::open_groups() {
  const auto side = [&](std::size_t i) { return coefficients_[i].sign() > 0 ? 1 : 0; };
  Spans spans[2];
  for (std::size_t i = 0; i < monomials_.size(); ++i) spans[side(i)].add(monomials_[i]->span());
  for (Spans& own : spans) own.finish();
  const auto may_cancel = [&](std::size_t i) {
    return monomials_[i]->is_group() && spans[1 - side(i)].overlap(monomials_[i]->span());
  };
  std::uint32_t most = 0;
  for (std::size_t i = 0; i < monomials_.size(); ++i) {
    if (may_cancel(i)) most = std::max(most, monomials_[i]->leaves());
  }
  // A smaller group waits, since it may be a part of one of these.
  std::vector<Term> opened;
  for (std::size_t i = 0; most > 0 && i < monomials_.size(); ++i) {
    if (!may_cancel(i) || monomials_[i]->leaves() < most - most / 4) continue;
    opened.push_back({std::exchange(coefficients_[i], 0), monomials_[i]->operand(0)});
  }
  for (const Term& term : opened) add(term.coefficient, term.expr);
  drop_zeros();
  return most > 0;
}

void SumBuilder::cancel_across_groups() {
  const auto is_group = [](Expr monomial) { return monomial->is_group(); };
  const auto differs = [&](const Integer& c) { return c.sign() != coefficients_[0].sign(); };
  if (std::none_of(monomials_.begin(), monomials_.end(), is_group) ||
      std::none_of(coefficients_.begin(), coefficients_.end(), differs)) {
    return;
  }
  SumBuilder opened = *this;
  while (opened.open_groups()) {
  }
  if (count_leaves(opened.monomials_) == count_leaves(monomials_)) return;
  monomials_ = std::move(opened.monomials_);
  coefficients_ = std::move(opened.coefficients_);
  constant_ = opened.constant_;
}

}  // namespace symshape::detail
