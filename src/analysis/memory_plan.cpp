// A storage's offset is the `max` of the ends of the storages that it lies on, less those that are
// proved no higher than another. No size is negative, so by induction it is at least the end of
// each earlier storage of the order that it meets in time: that is the proof that none overlap.

#include "analysis/memory_plan.hpp"

#include <bit>

#include "analysis/greatest.hpp"
#include "analysis/stacking.hpp"

namespace symshape::analysis {
namespace {

/// Past this many, the terms of a height become one.
constexpr std::size_t kMaxHeightTerms = 24;

struct Stacked {
  std::vector<SymInt> offsets;
  SymInt height;
};

/// Two blocks meet just if both are held when one of them is made. So only those moments count.
std::vector<Interval> intervals_of(const Tally& tally, std::vector<std::size_t>& moments) {
  for (const Block& block : tally.blocks) moments.push_back(block.first);
  std::ranges::sort(moments);
  moments.erase(std::unique(moments.begin(), moments.end()), moments.end());
  const auto latest_at = [&](std::size_t step) {
    return static_cast<std::size_t>(std::ranges::upper_bound(moments, step) - moments.begin() - 1);
  };
  std::vector<Interval> intervals;
  for (const Block& block : tally.blocks)
    intervals.push_back({latest_at(block.first), latest_at(block.last)});
  return intervals;
}

Stacked stack_up(const StackingOrder& order, std::span<const Interval> intervals,
                 std::size_t moments, const MemoryPlan& plan, Greatest& greatest) {
  const std::size_t ground = order.size();
  std::vector<std::vector<SymInt>> ends(order.size());
  ends.push_back({0});
  const auto height_of = [&](std::span<const std::size_t> tops) {
    std::vector<SymInt> terms;
    for (std::size_t i = 0; i < tops.size(); ++i) {
      if (i > 0 && tops[i] == tops[i - 1]) continue;
      terms.insert(terms.end(), ends[tops[i]].begin(), ends[tops[i]].end());
    }
    return greatest.without_dominated(terms);
  };

  Stacked stacked{std::vector<SymInt>(order.size())};
  std::vector<std::size_t> skyline(moments, ground);
  for (const std::size_t place : order) {
    const Interval& time = intervals[place];
    const std::span below = std::span(skyline).subspan(time.first, time.last - time.first + 1);
    std::vector<SymInt> terms = height_of(below);
    stacked.offsets[place] = greatest.max_of(terms);
    if (terms.size() > kMaxHeightTerms) terms = {stacked.offsets[place]};
    for (SymInt& term : terms) term += plan.storages[place].bytes;
    ends[place] = std::move(terms);
    std::ranges::fill(below, place);
  }
  stacked.height = greatest.max_of(height_of(skyline));
  return stacked;
}

}  // namespace

MemoryPlan plan_memory(const Tally& tally, std::int64_t alignment) {
  if (alignment < 1 || !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    throw Error(ErrorKind::invalid_argument,
                "the alignment must be a power of 2, not " + std::to_string(alignment));
  }
  tally.require_known_memory();
  alignment = std::max(alignment, tally.largest_item);
  MemoryPlan plan;
  for (const Block& block : tally.blocks) {
    plan.storages.push_back({.bytes = ceildiv(block.bytes.value_or(0), alignment) * alignment,
                             .first = tally.steps[block.first].node->id,
                             .last = tally.steps[block.last].node->id});
  }
  for (const auto& [value, block] : tally.members) {
    std::vector<ValueId>& values = plan.storages[block].values;
    if (values.empty() || values.back() != value) values.push_back(value);
  }

  Greatest greatest(tally.env);
  std::vector<std::size_t> moments;
  std::vector<Interval> intervals = intervals_of(tally, moments);
  constexpr std::size_t kAtOnce = std::tuple_size_v<Profile>;
  for (unsigned seed = 0; seed < std::tuple_size_v<Sampled> / kAtOnce; ++seed) {
    Samples samples(tally.env, seed);
    for (std::size_t i = 0; i < intervals.size(); ++i) {
      std::ranges::copy(samples.profile(plan.storages[i].bytes),
                        &intervals[i].bytes[seed * kAtOnce]);
    }
  }

  // At each size, the order that stacks lowest there decides all offsets.
  bool is_first = true;
  for (const StackingOrder& order : choose_orders(intervals, moments.size())) {
    const Stacked stacked = stack_up(order, intervals, moments.size(), plan, greatest);
    const SymBool is_lower = is_first ? SymBool(true) : stacked.height < plan.bytes;
    for (std::size_t i = 0; i < intervals.size(); ++i)
      plan.storages[i].offset = select(is_lower, stacked.offsets[i], plan.storages[i].offset);
    plan.bytes = is_first ? stacked.height : min(plan.bytes, stacked.height);
    is_first = false;
  }
  return plan;
}

}  // namespace symshape::analysis
