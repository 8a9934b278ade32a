#include "random_programs.hpp"

#include <doctest/doctest.h>

#include <random>

namespace symshape::test {
namespace {

TEST_CASE("a cached variant gives eager's results and effects") {
  Tally total;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 engine(seed);
    Tally tally;
    REQUIRE_NOTHROW(tally =
                        run_random_program([&] { return static_cast<unsigned>(engine() >> 8U); }));
    total = {total.calls + tally.calls, total.hits + tally.hits, total.breaks + tally.breaks};
  }
  CHECK(total.hits > total.calls / 2);
  CHECK(total.breaks < total.calls / 10);
}

}  // namespace
}  // namespace symshape::test
