#include <symshape/inspect.hpp>
#include <symshape/walk.hpp>

#include "env/sum.hpp"
#include "support/random_expression.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

/// Sizes, of which number `i` has the hint `i + 2`, and the sums of the first so many.
struct RunningSum : Trace {
  explicit RunningSum(int count) {
    for (int i = 0; i < count; ++i) {
      sizes.push_back(size("", i + 2));
      totals.push_back(totals.back() + sizes.back());
    }
  }

  std::vector<SymInt> sizes;
  std::vector<SymInt> totals{0};
};

}  // namespace

TEST_CASE("a running sum of 6,000 symbols fits, and its parts still cancel") {
  RunningSum sum(6000);
  const SymInt total = sum.totals.back();
  CHECK(sum.env.hint(total) == 6000 * 6003 / 2);
  CHECK(sum.env.bounds(total).min == 12'000);
  for (const std::size_t i : {0, 511, 512, 513, 520, 2047, 5999}) {
    CHECK((sum.totals[i + 1] - sum.totals[i]).identical(sum.sizes[i]));
    CHECK(sum.env.known(sum.totals[i] < total && sum.sizes[i] < total) == Truth::yes);
  }
  CHECK((total == detail::sum_of(sum.sizes)).is(true));
  CHECK(sum.guards().empty());
}

TEST_CASE("a long running sum is printed, walked, copied and reasoned about like any other") {
  RunningSum sum(560);
  const SymInt total = sum.totals.back();
  const SymInt width = sum.size("width", 3);
  CHECK((sum.env.parse_int((1 - total).str()) == 1 - total).is(true));
  CHECK((floordiv(total * width, width) == total).is(true));
  CHECK(sum.env.hint(floordiv(3 * total + 1, 2) % width) == (3 * 560 * 563 / 2 + 1) / 2 % 3);
  CHECK(walk(total).parts.size() > 560);
  const std::unique_ptr<ShapeEnv> copy = sum.env.copy();
  CHECK(sum.env.carry(copy->carry(total) + 1).identical(total + 1));
  sum.env.check(width <= sum.sizes[550]);
  CHECK(sum.env.known(total - sum.totals[530] >= width) == Truth::yes);
  CHECK(sum.env.guard(total > 2000));
  CHECK(sum.guards().size() == 2);
}

TEST_CASE("a running sum in any order, with any signs, keeps its value") {
  RunningSum sum(0);
  for (int i = 0; i < 900; ++i) sum.sizes.push_back(sum.size("", i + 2));
  Random random(1);
  SymInt total = 0;
  std::int64_t expected = 0;
  for (int step = 0; step < 1100; ++step) {
    const std::int64_t i = step < 700 ? step * 7 % 900 : random.between(0, 899);
    const std::int64_t scale = random.pick({1, 1, 2, -1});
    total += scale * sum.sizes[static_cast<std::size_t>(i)];
    expected += scale * (i + 2);
    if (step % 50 == 0) CHECK(sum.env.hint(total) == expected);
  }
  CHECK(sum.env.hint(total) == expected);
}
