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

Greatest::Greatest(ShapeEnv& env)
    : env_(detail::SymAccess::env(env)), samples_(env), covering_(env_) {}

// A search among products can take longer than inferring the whole graph did.
bool Greatest::solver_proves_at_least(detail::Expr larger, detail::Expr smaller) const {
  const detail::Expr surplus = env_.arena().sub(larger, smaller);
  const detail::Terms terms(surplus);
  Effort effort = Effort::built_in;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms.monomial(i)->kind == detail::Kind::product) effort = Effort::ranges;
  }
  return env_.solver().implies(env_.arena().compare_to_zero(detail::Kind::ge, surplus), effort);
}

std::vector<std::size_t> Greatest::contenders(std::span<const SymInt> amounts) {
  if (amounts.size() == 1) return {0};
  std::vector<Contender> all;
  boost::unordered_flat_set<detail::Expr> seen;
  for (std::size_t place = 0; place < amounts.size(); ++place) {
    const detail::Expr amount = detail::SymAccess::node(env_, amounts[place]);
    if (seen.insert(amount).second)
      all.push_back({samples_.profile(amounts[place]), amount, place});
  }
  // Now one that reaches another comes before it.
  std::ranges::stable_sort(all, std::ranges::greater(), &Contender::profile);

  std::vector<const Contender*> kept;
  for (const Contender& next : all) {
    const auto covers = [&](const Contender* other) {
      return seems_to_reach(*other, next) && covering_.proves_at_least(other->amount, next.amount);
    };
    const auto otherwise_reaches = [&](const Contender* other) {
      return seems_to_reach(*other, next) && solver_proves_at_least(other->amount, next.amount);
    };
    if (std::ranges::none_of(kept, covers) && std::ranges::none_of(kept, otherwise_reaches))
      kept.push_back(&next);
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
