#include "analysis/greatest.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>

#include "env/access.hpp"

namespace symshape::analysis {
namespace {

struct Contender {
  Profile profile;
  detail::Expr amount;
  std::size_t place;
};

bool seems_to_reach(const Contender& larger, const Contender& smaller) {
  constexpr double kRounding = 1 + 1e-12;
  return std::ranges::equal(larger.profile, smaller.profile,
                            [](double a, double b) { return a * kRounding >= b; });
}

}  // namespace

Greatest::Greatest(ShapeEnv& env, Effort effort)
    : env_(detail::SymAccess::env(env)), effort_(effort), samples_(env) {}

bool Greatest::reaches_term_by_term(detail::Expr larger, detail::Expr smaller) const {
  const detail::Terms a(larger);
  const detail::Terms b(smaller);
  if (a.constant() < b.constant()) return false;
  const auto is_spare = [&](detail::Expr monomial, const detail::Integer& surplus) {
    return surplus.is_zero() || (surplus.sign() > 0 && env_.solver().range(monomial).min >= 0);
  };
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (!is_spare(b.monomial(i), a.coefficient_of(b.monomial(i)) - b.coefficient(i))) return false;
  }
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (b.coefficient_of(a.monomial(i)).is_zero() && !is_spare(a.monomial(i), a.coefficient(i)))
      return false;
  }
  return true;
}

std::vector<std::size_t> Greatest::contenders(std::span<const SymInt> amounts) {
  if (amounts.size() == 1) return {0};
  std::vector<Contender> all;
  boost::unordered_flat_set<detail::Expr> seen;
  for (std::size_t place = 0; place < amounts.size(); ++place) {
    const detail::Expr amount = detail::SymAccess::node(env_, amounts[place]);
    if (seen.insert(amount).second) all.push_back({samples_.profile(amounts[place]), amount, place});
  }
  // Now one that reaches another comes before it.
  std::ranges::stable_sort(all, std::ranges::greater(), &Contender::profile);

  std::vector<const Contender*> kept;
  std::vector<const Contender*> beaten_by_proof;
  for (const Contender& next : all) {
    const auto plainly_reaches = [&](const Contender* other) {
      return seems_to_reach(*other, next) && reaches_term_by_term(other->amount, next.amount);
    };
    const auto provably_reaches = [&](const Contender* other) {
      return seems_to_reach(*other, next) &&
             env_.solver().implies(env_.arena().ge(other->amount, next.amount), effort_);
    };
    if (std::ranges::any_of(kept, plainly_reaches) ||
        std::ranges::any_of(beaten_by_proof, plainly_reaches)) {
      continue;
    }
    (std::ranges::any_of(kept, provably_reaches) ? beaten_by_proof : kept).push_back(&next);
  }
  std::vector<std::size_t> places;
  for (const Contender* one : kept) places.push_back(one->place);
  std::ranges::sort(places);
  return places;
}

std::vector<SymInt> Greatest::without_dominated(std::span<const SymInt> amounts) {
  std::vector<SymInt> kept;
  for (const std::size_t place : contenders(amounts)) kept.push_back(amounts[place]);
  return kept;
}

SymInt Greatest::max_of(std::span<const SymInt> amounts) const {
  if (amounts.empty()) return 0;
  std::vector<detail::Expr> operands;
  for (const SymInt amount : amounts) operands.push_back(detail::SymAccess::node(env_, amount));
  return detail::SymAccess::make_int(env_, env_.arena().extremum(detail::Kind::max, operands));
}

}  // namespace symshape::analysis
