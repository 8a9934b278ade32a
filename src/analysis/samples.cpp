#include "analysis/samples.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "env/access.hpp"

namespace symshape::analysis {
namespace {

constexpr std::size_t kSampleCount = std::tuple_size_v<Profile>;
constexpr std::size_t kUsualSample = 1;

/// 0, 1 or 2, for small, usual or large. After those three come the samples in which one symbol
/// stands apart, and then others.
std::size_t level_at(std::size_t sample, std::size_t symbol, std::size_t symbols) {
  if (sample < 3) return sample;
  const std::size_t apart = (sample - 3) / 2;
  if (apart < symbols) return (symbol == apart) == (sample % 2 == 1) ? 2 : 0;
  for (; symbol > 0; --symbol) sample = sample / 3 + 5 * symbol;
  return sample % 3;
}

}  // namespace

Samples::Samples(ShapeEnv& env, unsigned seed) : env_(detail::SymAccess::env(env)) {
  const auto is_varied = [&](const detail::SymbolEntry& entry) {
    return !entry.is_hidden() && !entry.info.is_float && !entry.info.depends_on_data &&
           env_.simplify(entry.node) == entry.node;
  };
  std::uint64_t mask = 0;
  for (const detail::SymbolEntry& entry : env_.symbols().entries()) {
    if (!is_varied(entry)) continue;
    varied_.push_back({entry.node});
    mask |= entry.node->symbol_mask;
  }
  for (const detail::Expr fact : env_.solver().facts()) {
    if ((fact->symbol_mask & ~mask) == 0) facts_.push_back(fact);
  }
  std::minstd_rand random(seed);
  for (std::size_t i = 0; i < varied_.size(); ++i) {
    const std::array<std::int64_t, 3> levels = levels_of(varied_[i].symbol);
    for (std::size_t sample = 0; sample < kSampleCount; ++sample) {
      std::int64_t& value = varied_[i].values[sample];
      if (seed == 0 || sample == kUsualSample) {
        value = levels[level_at(sample, i, varied_.size())];
        continue;
      }
      const auto span = static_cast<std::uint64_t>(
          std::max<detail::Wide>(detail::Wide{levels[2]} - levels[0], 1));
      const std::uint64_t scale = std::uint64_t{1} << (random() % std::bit_width(span));
      value = near(varied_[i].symbol, detail::Wide{levels[0]} + scale / 2 + random() % scale, -1);
    }
  }
  std::erase_if(facts_, [](detail::Expr fact) { return fact->sole_symbol != nullptr; });
  for (std::size_t sample = 0; !facts_.empty() && sample < kSampleCount; ++sample) {
    if (is_accepted(sample)) continue;
    for (Varied& one : varied_) one.values[sample] = one.values[kUsualSample];
  }
}

std::array<std::int64_t, 3> Samples::levels_of(detail::Expr symbol) {
  constexpr detail::Wide kLarge = 4096;
  const std::int64_t small =
      near(symbol, std::max<detail::Wide>(env_.solver().range(symbol).min, 1), 1);
  const std::optional<detail::Integer> hint = env_.solver().declaration(symbol).hint;
  const std::int64_t usual = hint ? hint->small() : near(symbol, detail::Wide{small} + 32, -1);
  return {small, usual, near(symbol, std::max(kLarge, detail::Wide{usual} * 8), -1)};
}

std::int64_t Samples::near(detail::Expr symbol, detail::Wide value, std::int64_t direction) {
  constexpr detail::Wide kFarthest = detail::Wide{1} << 40;
  const detail::Range range = env_.solver().range(symbol);
  value -= detail::floor_remainder(value - range.residue, range.modulus);
  value = std::clamp(std::clamp(value, range.min, range.max), -kFarthest, kFarthest);
  return accepted_near(symbol, static_cast<std::int64_t>(value), direction * range.modulus);
}

std::int64_t Samples::accepted_near(detail::Expr symbol, std::int64_t value, std::int64_t step) {
  constexpr int kTries = 64;
  detail::Evaluator& point = env_.scratch();
  const auto holds = [&](detail::Expr fact) {
    return fact->sole_symbol != symbol || point.truth(fact) == true;
  };
  detail::Integer tried = value;
  for (int tries = 0; tries < kTries; ++tries, tried += step) {
    point.assign(symbol, tried);
    if (std::ranges::all_of(facts_, holds)) return tried.small();
  }
  return value;
}

void Samples::go_to(std::size_t sample) {
  for (const Varied& one : varied_) env_.scratch().assign(one.symbol, one.values[sample]);
}

bool Samples::is_accepted(std::size_t sample) {
  go_to(sample);
  return std::ranges::all_of(facts_,
                             [&](detail::Expr fact) { return env_.scratch().truth(fact) == true; });
}

Profile Samples::of_monomial(detail::Expr monomial) {
  if (const auto found = monomials_.find(monomial); found != monomials_.end()) return found->second;
  Profile values;
  if (monomial->kind == detail::Kind::product) {
    values.fill(1);
    for (const detail::Expr factor : monomial->operands()) {
      const Profile by = of_monomial(factor);
      for (std::size_t sample = 0; sample < kSampleCount; ++sample) values[sample] *= by[sample];
    }
  } else {
    for (std::size_t sample = 0; sample < kSampleCount; ++sample) {
      go_to(sample);
      values[sample] = env_.scratch().integer(monomial).value_or(0).to_double();
    }
  }
  monomials_.emplace(monomial, values);
  return values;
}

Profile Samples::profile(SymInt amount) {
  const detail::Terms terms(detail::SymAccess::node(env_, amount));
  Profile values;
  values.fill(terms.constant().to_double());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Profile term = of_monomial(terms.monomial(i));
    const double times = terms.coefficient(i).to_double();
    for (std::size_t sample = 0; sample < kSampleCount; ++sample)
      values[sample] += times * term[sample];
  }
  return values;
}

}  // namespace symshape::analysis
