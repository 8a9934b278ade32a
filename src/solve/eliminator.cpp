#include "solve/eliminator.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace symshape::detail {
namespace {

// Within these limits a coefficient times a constant or a value fits a `Wide`. A row past them is
// dropped, which can only hide a contradiction.
constexpr Wide kMaxCoefficient = Wide(1) << 40;
constexpr Wide kMaxConstant = Wide(1) << 76;
constexpr std::size_t kMaxEntries = 1 << 10;
constexpr unsigned kMaxEliminatorNesting = 48;
/// In a system of more rows, a round also takes variables that add a few, so that rounds are few.
constexpr std::size_t kManyRows = 128;

}  // namespace

void Eliminator::clear() {
  variables_ = 0;
  pool_.clear();
  lasting_.clear();
  assumed_.clear();
}

void Eliminator::add(std::span<Entry> entries, Wide constant, bool equality, Reasons reasons) {
  const auto is_large = [](const Entry& entry) {
    return magnitude(entry.coefficient) > kMaxCoefficient;
  };
  if (entries.size() > kMaxEntries || magnitude(constant) > kMaxConstant ||
      std::any_of(entries.begin(), entries.end(), is_large)) {
    if (reasons != 0) ++dropped_;
    return;
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.variable < b.variable; });
  const auto begin = static_cast<std::uint32_t>(pool_.size());
  pool_.insert(pool_.end(), entries.begin(), entries.end());
  finish({constant, reasons, begin, static_cast<std::uint16_t>(entries.size()), equality},
         reasons == 0 ? lasting_ : assumed_);
}

/// Tightens `row`, and keeps it unless it says nothing. One that is false has no entries.
void Eliminator::finish(Row row, Rows& into) {
  if (magnitude(row.constant) > kMaxConstant) return;
  std::int64_t divisor = 0;
  for (const Entry& entry : entries(row)) {
    const std::int64_t size = std::abs(entry.coefficient);
    divisor = size == 1 ? 1 : std::gcd(divisor, size);
    if (divisor == 1) break;
  }
  if (divisor == 0) {
    if (row.equality ? row.constant == 0 : row.constant >= 0) return;
  } else if (divisor > 1) {
    if (row.equality && floor_remainder(row.constant, divisor) != 0) row.size = 0;
    for (std::size_t i = 0; i < row.size; ++i) pool_[row.begin + i].coefficient /= divisor;
    row.constant = floor_quotient(row.constant, divisor);
  }
  into.push_back(row);
}

std::int64_t Eliminator::coefficient(const Row& row, std::uint32_t variable) const {
  for (const Entry& entry : entries(row)) {
    if (entry.variable >= variable) return entry.variable == variable ? entry.coefficient : 0;
  }
  return 0;
}

/// Adds `times_a * a + times_b * b + offset`, which is an equality if `a` is.
void Eliminator::combine(const Row& a, std::int64_t times_a, const Row& b, std::int64_t times_b,
                         Wide offset, Rows& into) {
  const auto begin = static_cast<std::uint32_t>(pool_.size());
  std::size_t i = a.begin;
  std::size_t j = b.begin;
  const std::size_t a_end = i + a.size;
  const std::size_t b_end = j + b.size;
  budget_->charge(std::size_t{a.size} + b.size);
  while (i < a_end || j < b_end) {
    const bool from_a = i < a_end && (j == b_end || pool_[i].variable <= pool_[j].variable);
    const std::uint32_t variable = pool_[from_a ? i : j].variable;
    Wide sum = from_a ? Wide(times_a) * pool_[i++].coefficient : 0;
    if (j < b_end && pool_[j].variable == variable) sum += Wide(times_b) * pool_[j++].coefficient;
    if (magnitude(sum) > kMaxCoefficient) return;
    if (sum != 0) pool_.push_back({variable, static_cast<std::int64_t>(sum)});
  }
  const std::size_t size = pool_.size() - begin;
  if (size > kMaxEntries) return;
  finish({times_a * a.constant + times_b * b.constant + offset, a.reasons | b.reasons, begin,
          static_cast<std::uint16_t>(size), a.equality},
         into);
}

Outcome Eliminator::solve(Budget& budget) {
  budget_ = &budget;
  conflict_ = 0;
  values_.assign(variables_, 0);
  steps_.clear();
  saved_.clear();
  working_ = lasting_;
  working_.insert(working_.end(), assumed_.begin(), assumed_.end());
  const std::size_t pool_size = pool_.size();
  const Outcome outcome = run(working_, 0);
  pool_.resize(pool_size);
  return outcome;
}

Outcome Eliminator::run(Rows& rows, unsigned nesting) {
  const std::size_t first_step = steps_.size();
  Outcome outcome = Outcome::found;
  while (!rows.empty()) {
    if (nesting > kMaxEliminatorNesting || !budget_->spend(rows.size() + values_.size() / 8)) {
      outcome = Outcome::unknown;
    } else if (!merge_parallel(rows)) {
      outcome = Outcome::impossible;
    } else if (eliminate_equality(rows) || eliminate_exact(rows)) {
      continue;
    } else {
      outcome = eliminate_inexact(rows, nesting);
    }
    break;
  }
  for (; steps_.size() > first_step; steps_.pop_back()) {
    if (outcome == Outcome::found && !choose_value(steps_.back())) outcome = Outcome::unknown;
  }
  return outcome;
}

/// Keeps the tightest of parallel rows, and makes an equality of two that meet. False if some
/// clash.
bool Eliminator::merge_parallel(Rows& rows) {
  const std::size_t mask = std::bit_ceil(4 * rows.size()) - 1;
  table_.assign(mask + 1, 0);
  std::size_t kept = 0;
  for (const Row& next : rows) {
    const Row row = next;
    if (row.size == 0) {
      conflict_ = row.reasons;
      return false;
    }
    const std::span<const Entry> mine = entries(row);
    std::uint64_t hash = 0;
    for (const Entry& entry : mine) {
      hash = (hash + entry.variable + 64 * std::abs(entry.coefficient)) * 0x9e3779b97f4a7c15;
    }
    bool absorbed = false;
    std::size_t slot = (hash >> 32) & mask;
    for (; table_[slot] != 0; slot = (slot + 1) & mask) {
      Row& other = rows[table_[slot] - 1];
      const std::span<const Entry> theirs = entries(other);
      const std::int64_t sign = mine[0].coefficient == theirs[0].coefficient ? 1 : -1;
      if (!std::equal(mine.begin(), mine.end(), theirs.begin(), theirs.end(),
                      [&](const Entry& a, const Entry& b) {
                        return a.variable == b.variable && a.coefficient == sign * b.coefficient;
                      })) {
        continue;
      }
      // What `row` comes to where `other` is 0.
      const Wide slack = row.constant - sign * other.constant;
      if (row.equality || other.equality) {
        const bool both = row.equality && other.equality;
        if (both ? slack != 0 : (other.equality ? slack : -sign * slack) < 0) {
          conflict_ = row.reasons | other.reasons;
          return false;
        }
        if (!other.equality) other = row;
        absorbed = true;
      } else if (sign > 0) {
        if (slack < 0) other = row;
        absorbed = true;
      } else if (slack < 0) {
        conflict_ = row.reasons | other.reasons;
        return false;
      } else if (slack == 0) {
        other.equality = true;
        other.reasons |= row.reasons;
        absorbed = true;
      }
    }
    if (absorbed) continue;
    rows[kept++] = row;
    table_[slot] = static_cast<std::uint32_t>(kept);
  }
  rows.resize(kept);
  return true;
}

// Solves the equality with the smallest coefficient. If that is not 1, a change of variable
// leaves the remainders of the other coefficients, as in Euclid's algorithm.
bool Eliminator::eliminate_equality(Rows& rows) {
  const Row* best = nullptr;
  Entry pivot{0, std::numeric_limits<std::int64_t>::max()};
  for (const Row& row : rows) {
    if (!row.equality) continue;
    for (const Entry& entry : entries(row)) {
      if (std::abs(entry.coefficient) > std::abs(pivot.coefficient)) continue;
      best = &row;
      pivot = entry;
    }
    if (std::abs(pivot.coefficient) == 1) break;
  }
  if (!best) return false;
  Row definition = *best;
  if (std::abs(pivot.coefficient) != 1) {
    definition = {0, 0, static_cast<std::uint32_t>(pool_.size()), 0, true};
    for (std::size_t i = 0; i < best->size; ++i) {
      const Entry entry = pool_[best->begin + i];
      const std::int64_t times = entry.coefficient / pivot.coefficient;
      if (times != 0) pool_.push_back({entry.variable, times});
    }
    pool_.push_back({static_cast<std::uint32_t>(values_.size()), -1});
    values_.push_back(0);
    definition.size = static_cast<std::uint16_t>(pool_.size() - definition.begin);
    pivot.coefficient = 1;
  }
  const auto place = static_cast<std::uint32_t>(saved_.size());
  saved_.push_back(definition);
  steps_.push_back({pivot.variable, place, place + 1});
  spare_.clear();
  for (const Row& row : rows) {
    const std::int64_t times = coefficient(row, pivot.variable);
    if (times == 0) {
      spare_.push_back(row);
    } else {
      combine(row, 1, definition, -times * pivot.coefficient, 0, spare_);
    }
  }
  rows.swap(spare_);
  return true;
}

void Eliminator::count_usage(const Rows& rows) {
  usage_.assign(values_.size(), {});
  for (const Row& row : rows) {
    for (const Entry& entry : entries(row)) {
      Usage& usage = usage_[entry.variable];
      ++(entry.coefficient > 0 ? usage.lower : usage.upper);
      usage.steep_lower |= entry.coefficient > 1;
      usage.steep_upper |= entry.coefficient < -1;
    }
  }
  std::uint32_t total = 0;
  for (Usage& usage : usage_) {
    usage.next = total;
    total += usage.lower + usage.upper;
  }
  occurrences_.resize(total);
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    for (const Entry& entry : entries(rows[i])) occurrences_[usage_[entry.variable].next++] = i;
  }
}

Eliminator::Step Eliminator::save(std::uint32_t variable, std::span<const std::uint32_t> places,
                                  const Rows& rows) {
  const auto begin = static_cast<std::uint32_t>(saved_.size());
  for (const std::uint32_t place : places) saved_.push_back(rows[place]);
  return {variable, begin, static_cast<std::uint32_t>(saved_.size())};
}

/// The dark shadow asks for so much room between two bounds that an integer must fit.
void Eliminator::pair_up(const Step& step, bool dark, Rows& into) {
  upper_bounds_.clear();
  for (std::uint32_t j = step.begin; j < step.end; ++j) {
    const std::int64_t b = -coefficient(saved_[j], step.variable);
    if (b > 0) upper_bounds_.emplace_back(j, b);
  }
  if (upper_bounds_.empty()) return;
  for (std::size_t i = step.begin; i < step.end; ++i) {
    const std::int64_t a = coefficient(saved_[i], step.variable);
    if (a <= 0) continue;
    for (const auto& [j, b] : upper_bounds_) {
      combine(saved_[i], b, saved_[j], a, dark ? -Wide(a - 1) * (b - 1) : 0, into);
    }
  }
}

/// Eliminates at once the cheapest variables that share no row and lose no integer solution.
bool Eliminator::eliminate_exact(Rows& rows) {
  count_usage(rows);
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const Usage& usage : usage_) {
    if (usage.lower + usage.upper > 0 && usage.is_exact()) least = std::min(least, usage.growth());
  }
  // Much growth is left to `eliminate_inexact`, which weighs all the variables.
  if (least > std::max<std::int64_t>(16, static_cast<std::int64_t>(rows.size()) / 4)) return false;
  const std::int64_t allowed = std::max<std::int64_t>(least, rows.size() > kManyRows ? 3 : 0);
  taken_.assign(rows.size(), 0);
  spare_.clear();
  // The last first, so that values are chosen for the first, which are the symbols, most freely.
  for (auto variable = static_cast<std::uint32_t>(usage_.size()); variable-- > 0;) {
    const Usage& usage = usage_[variable];
    const std::uint32_t count = usage.lower + usage.upper;
    if (count == 0 || !usage.is_exact() || usage.growth() > allowed) continue;
    const std::span<const std::uint32_t> places(occurrences_.data() + usage.next - count, count);
    if (std::any_of(places.begin(), places.end(), [&](std::uint32_t i) { return taken_[i]; })) {
      continue;
    }
    for (const std::uint32_t place : places) taken_[place] = 1;
    steps_.push_back(save(variable, places, rows));
    pair_up(steps_.back(), false, spare_);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!taken_[i]) spare_.push_back(rows[i]);
  }
  rows.swap(spare_);
  return true;
}

Outcome Eliminator::eliminate_inexact(const Rows& rows, unsigned nesting) {
  std::uint32_t variable = 0;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (std::uint32_t i = 0; i < usage_.size(); ++i) {
    if (usage_[i].lower == 0 || usage_[i].growth() > least) continue;
    variable = i;
    least = usage_[i].growth();
  }
  if (!budget_->spend(static_cast<std::size_t>(std::max<std::int64_t>(least, 0)))) {
    return Outcome::unknown;
  }
  const std::uint32_t count = usage_[variable].lower + usage_[variable].upper;
  const Step step =
      save(variable, {occurrences_.data() + usage_[variable].next - count, count}, rows);
  for (const bool dark : {false, true}) {
    Rows shadow;
    shadow.reserve(rows.size() + 8);
    for (const Row& row : rows) {
      if (coefficient(row, variable) == 0) shadow.push_back(row);
    }
    pair_up(step, dark, shadow);
    const Outcome outcome = run(shadow, nesting + 1);
    if (outcome == Outcome::found && choose_value(step)) return outcome;
    if (outcome == Outcome::impossible) return dark ? try_splinters(rows, step, nesting) : outcome;
    if (outcome == Outcome::unknown) break;
  }
  return Outcome::unknown;
}

// A solution outside the dark shadow lies close to one of the variable's lower bounds.
Outcome Eliminator::try_splinters(const Rows& rows, const Step& step, unsigned nesting) {
  Reasons reasons = conflict_;
  std::int64_t steepest = 1;
  for (std::size_t i = step.begin; i < step.end; ++i) {
    steepest = std::max(steepest, -coefficient(saved_[i], step.variable));
    reasons |= saved_[i].reasons;
  }
  for (std::size_t i = step.begin; i < step.end; ++i) {
    const Wide a = coefficient(saved_[i], step.variable);
    const Wide furthest = a > 0 ? floor_quotient(a * steepest - a - steepest, steepest) : -1;
    for (Wide distance = 0; distance <= furthest; ++distance) {
      Rows splinter = rows;
      Row& pinned = splinter.emplace_back(saved_[i]);
      pinned.equality = true;
      pinned.constant -= distance;
      const Outcome outcome = run(splinter, nesting + 1);
      if (outcome != Outcome::impossible) return outcome;
      reasons |= conflict_;
    }
  }
  conflict_ = reasons;
  return Outcome::impossible;
}

bool Eliminator::choose_value(const Step& step) {
  Wide low = -kMaxConstant;
  Wide high = kMaxConstant;
  for (std::size_t i = step.begin; i < step.end; ++i) {
    const Row& row = saved_[i];
    Wide rest = row.constant;
    std::int64_t own = 0;
    for (const Entry& entry : entries(row)) {
      if (entry.variable == step.variable) {
        own = entry.coefficient;
      } else {
        rest += entry.coefficient * values_[entry.variable];
      }
    }
    const Wide bound = own > 0 ? -floor_quotient(rest, own) : floor_quotient(rest, -own);
    if (own > 0 || row.equality) low = std::max(low, bound);
    if (own < 0 || row.equality) high = std::min(high, bound);
  }
  if (low > high) return false;
  values_[step.variable] = std::clamp<Wide>(0, low, high);
  return true;
}

}  // namespace symshape::detail
