#include "analysis/covering.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <numeric>
#include <tuple>

#include "expr/sum_builder.hpp"

namespace symshape::analysis {
namespace {

using detail::Expr;
using detail::Wide;

// With these limits no product below leaves 128 bits.
constexpr Wide kLargestRatioPart = Wide{1} << 40;
constexpr Wide kLargestCoefficient = Wide{1} << 58;
constexpr std::size_t kMaxStairsBits = 20;
/// Coefficients are scaled by this, so that the usual fractions of them are whole.
constexpr Wide kGrains = Wide{720'720} * 64;
constexpr std::int64_t kLongestPeriod = 256;
constexpr std::size_t kMaxCoveredTerms = 128;

struct Share {
  Expr monomial;
  Wide grains;
};
using Shares = boost::container::small_vector<Share, 16>;

std::size_t degree_of(Expr monomial) {
  return monomial != nullptr ? detail::factors(monomial).size() : 0;
}

/// The terms of the difference, of which the constant has no monomial. False if it is too large.
bool read_difference(Expr larger, Expr smaller, Shares& shares) {
  const detail::Terms a(larger);
  const detail::Terms b(smaller);
  bool fits = a.size() + b.size() <= kMaxCoveredTerms;
  const auto add = [&](Expr monomial, const detail::Integer& times) {
    fits &= detail::magnitude(times.small()) < kLargestCoefficient;
    if (!times.is_zero()) shares.push_back({monomial, kGrains * times.small()});
  };
  // The terms of both are in order of creation.
  for (std::size_t i = 0, j = 0; fits && (i < a.size() || j < b.size());) {
    const Expr left = i < a.size() ? a.monomial(i) : nullptr;
    const Expr right = j < b.size() ? b.monomial(j) : nullptr;
    if (left == right) {
      add(left, a.coefficient(i++) - b.coefficient(j++));
    } else if (right == nullptr || (left != nullptr && left->id < right->id)) {
      add(left, a.coefficient(i++));
    } else {
      add(right, -b.coefficient(j++));
    }
  }
  add(nullptr, a.constant() - b.constant());
  return fits;
}

}  // namespace

Covering::Ratio Covering::Ratio::operator*(const Ratio& other) const {
  Ratio product{above * other.above, below * other.below};
  while (product.below > kLargestRatioPart) product = {product.above / 2, (product.below + 1) / 2};
  product.above = std::min(product.above, kLargestRatioPart);
  return product;
}

Wide Covering::Stairs::at(std::int64_t x) const {
  return detail::floor_quotient(Wide{slope} * x + shift, divisor);
}

/// Negative if it is not known. Guards such as `n % 8 <= 3` may reject the start of the range.
std::int64_t Covering::least_value(Expr symbol) {
  const auto [entry, is_new] = least_values_.try_emplace(symbol, -1);
  if (!is_new) return entry->second;
  const Wide start = env_.solver().range(symbol).min;
  if (start < 0 || start > Wide{1} << kMaxStairsBits) return -1;
  const auto rejects = [&](Expr fact) {
    return fact->sole_symbol == symbol && env_.scratch().truth(fact) == false;
  };
  auto value = static_cast<std::int64_t>(start);
  for (; value < start + kLongestPeriod; ++value) {
    env_.scratch().assign(symbol, value);
    if (std::ranges::none_of(env_.solver().facts(), rejects)) break;
  }
  return entry->second = value;
}

std::optional<Covering::Stairs> Covering::stairs_of(Expr atom) {
  const bool divides = atom->is_constant_division();
  const detail::Terms line(divides ? atom->operand(0) : atom);
  if (line.size() != 1 || line.monomial(0)->kind != detail::Kind::symbol) return std::nullopt;
  const detail::Integer divisor = divides ? atom->operand(1)->value : 1;
  for (const detail::Integer* number : {&line.coefficient(0), &line.constant(), &divisor}) {
    if (number->bit_length() > kMaxStairsBits) return std::nullopt;
  }
  const Stairs stairs{line.monomial(0), line.coefficient(0).small(), line.constant().small(),
                      divisor.small(), least_value(line.monomial(0))};
  if (stairs.slope <= 0 || stairs.start < 0 || stairs.at(stairs.start) < 0) return std::nullopt;
  return stairs;
}

Covering::Ratio Covering::of_atoms(Expr above, Expr below) {
  if (above == nullptr) {
    const Wide most = env_.solver().range(below).max;
    return most <= kLargestRatioPart ? Ratio{1, std::max<Wide>(most, 1)} : Ratio();
  }
  const std::optional<Stairs> a = stairs_of(above);
  if (below == nullptr) {
    const Wide least = a ? a->at(a->start) : env_.solver().range(above).min;
    return {std::clamp<Wide>(least, 0, kLargestRatioPart), 1};
  }
  const std::optional<Stairs> b = stairs_of(below);
  if (!a || !b || a->symbol != b->symbol) return {};
  const std::int64_t period = std::lcm(a->divisor, b->divisor);
  if (period > kLongestPeriod) return {};
  // Each period adds the same to both. So a ratio that the first period and those additions keep is
  // kept for ever.
  Ratio least{Wide{a->slope} * (period / a->divisor), Wide{b->slope} * (period / b->divisor)};
  for (std::int64_t x = a->start; x < a->start + period; ++x) {
    if (b->at(x) > 0) least = std::min(least, Ratio{a->at(x), b->at(x)});
  }
  return least * Ratio{1, 1};
}

Covering::Ratio Covering::of_monomials(Expr above, Expr below) {
  detail::ExprList spare;
  detail::ExprList owed;
  if (above != nullptr) spare.assign(detail::factors(above).begin(), detail::factors(above).end());
  for (std::size_t i = 0; i < degree_of(below); ++i) {
    const Expr factor = detail::factors(below)[i];
    const auto same = std::ranges::find(spare, factor);
    same != spare.end() ? void(spare.erase(same)) : owed.push_back(factor);
  }
  Ratio ratio{1, 1};
  for (const Expr factor : owed) {
    const auto partner = std::ranges::find_if(
        spare, [&](Expr other) { return least_ratio(other, factor).above > 0; });
    ratio = ratio * least_ratio(partner != spare.end() ? *partner : nullptr, factor);
    if (partner != spare.end()) spare.erase(partner);
  }
  for (const Expr factor : spare) ratio = ratio * least_ratio(factor, nullptr);
  return ratio;
}

Covering::Ratio Covering::least_ratio(Expr above, Expr below) {
  if (const auto found = ratios_.find({above, below}); found != ratios_.end()) return found->second;
  const bool are_atoms = degree_of(above) <= 1 && degree_of(below) <= 1;
  const Ratio ratio = are_atoms ? of_atoms(above, below) : of_monomials(above, below);
  ratios_.emplace(std::pair(above, below), ratio);
  return ratio;
}

bool Covering::is_never_negative(Expr monomial) {
  if (monomial == nullptr) return true;
  const auto [entry, is_new] = never_negative_.try_emplace(monomial, false);
  const auto is_size = [&](Expr factor) { return env_.solver().range(factor).min >= 0; };
  if (is_new) entry->second = std::ranges::all_of(detail::factors(monomial), is_size);
  return entry->second;
}

bool Covering::proves_at_least(Expr larger, Expr smaller) {
  Shares shares;
  if (!read_difference(larger, smaller, shares)) return false;
  bool has_debt = false;
  for (const Share& share : shares) {
    if (!is_never_negative(share.monomial)) return false;
    has_debt |= share.grains < 0;
  }
  if (!has_debt) return true;
  // Fewest can pay for a term of high degree, so it goes first, and is paid by those most like it.
  std::ranges::stable_sort(shares, std::ranges::greater(),
                           [](const Share& share) { return degree_of(share.monomial); });
  const auto likeness = [](const Ratio& ratio) {
    return ratio.above < ratio.below ? ratio : Ratio{ratio.below, ratio.above};
  };
  for (Share& debt : shares) {
    while (debt.grains < 0) {
      Share* payer = nullptr;
      Ratio rate;
      for (Share& other : shares) {
        if (other.grains <= 0) continue;
        const Ratio ratio = least_ratio(other.monomial, debt.monomial);
        if (likeness(rate) < likeness(ratio)) std::tie(payer, rate) = std::pair(&other, ratio);
      }
      if (payer == nullptr) return false;
      const Wide spent =
          std::min(payer->grains, detail::ceil_quotient(-debt.grains * rate.below, rate.above));
      payer->grains -= spent;
      debt.grains = std::min<Wide>(debt.grains + spent * rate.above / rate.below, 0);
    }
  }
  return true;
}

}  // namespace symshape::analysis
