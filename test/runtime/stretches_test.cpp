#include "runtime/stretches.hpp"

#include <doctest/doctest.h>

#include <limits>
#include <random>
#include <set>

TEST_CASE("a number's stretch is the last that starts at or before it") {
  constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const auto draw = [&] {
      return static_cast<std::int64_t>(random()) >> (63 - random() % (1 + seed % 64));
    };
    std::set<std::int64_t> cuts = {kLeast, seed % 5 == 0 ? kMost : 7,
                                   seed % 7 == 0 ? kLeast + 1 : 7};
    for (unsigned i = 0; i < seed % 30; ++i) cuts.insert(draw());
    const std::vector<std::int64_t> starts(cuts.begin(), cuts.end());
    const symshape::runtime::Stretches stretches(starts);

    std::vector<std::int64_t> values = {kMost, draw(), draw()};
    for (const std::int64_t start : starts) {
      values.insert(values.end(), {start, start - (start != kLeast), start + (start != kMost)});
    }
    for (const std::int64_t value : values) {
      const auto after = std::upper_bound(starts.begin(), starts.end(), value);
      REQUIRE(stretches.find(value) == after - starts.begin() - 1);
    }
  }
}
