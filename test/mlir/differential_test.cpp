#include <doctest/doctest.h>

#include <cstdlib>
#include <string>

#include "interpreter.hpp"
#include "modules.hpp"
#include "random_function.hpp"

namespace symshape::test {
namespace {

constexpr int kRunsPerFunction = 40;

struct Target {
  const char* type;
  unsigned width;
  Machine machine;
};

constexpr Target kTargets[] = {{"i8", 8, {}},
                               {"i32", 32, {}},
                               {"i64", 64, {}},
                               {"index", 64, {}},
                               {"index", 8, {8, false}},
                               {"index", 8, {8, true}},
                               {"index", 64, {64, true}}};

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : fallback;
}

struct Tally {
  std::size_t returns = 0;
  std::size_t failures = 0;
  std::size_t changed = 0;
};

/// Calls `agree` on each pair of runs, before and after `pass`, of which the first is defined.
template <class Agree>
Tally compare_runs(const std::string& pass, bool keeps_promise, Agree agree) {
  Tally tally;
  const std::uint64_t first = setting("SYMSHAPE_SEED", 1);
  for (std::uint64_t seed = first; seed < first + setting("SYMSHAPE_FUNCTIONS", 140); ++seed) {
    const Target& target = kTargets[seed % std::size(kTargets)];
    RandomFunction function(seed, target.type, target.width);
    const Machine machine = target.machine;
    const Optimised before = optimise(function.text(), "");
    const Optimised after = optimise(
        function.text(), pass + " index-width=" + std::to_string(machine.index_width) +
                             (machine.index_never_wraps ? " index-never-wraps=true}" : "}"));
    INFO("seed ", seed, "\n", before.text(), "\n", after.text());
    REQUIRE(after.succeeded);
    tally.changed += before.assertions() != after.assertions();
    for (int run = 0; run < kRunsPerFunction; ++run) {
      const std::vector<std::int64_t> in = function.arguments();
      const Run expected = interpret(*before.module, in, machine);
      if (!expected.is_defined) continue;
      ++(expected.failure.empty() ? tally.returns : tally.failures);
      const Run got = interpret(*after.module, in,
                                {machine.index_width, machine.index_never_wraps && keeps_promise});
      INFO("at ", in[0], ", ", in[1], ", ", in[2], ", ", in[3], ": `", expected.failure, "` and `",
           got.failure, "`, defined: ", got.is_defined);
      REQUIRE(agree(expected, got));
    }
  }
  return tally;
}

void check_variety(const Tally& tally) {
  CHECK(tally.returns > 500);
  CHECK(tally.failures > 500);
  CHECK(tally.changed > 20);
}

}  // namespace

TEST_CASE("simplifying keeps the results and failures of random functions") {
  check_variety(compare_runs("symshape-simplify{", true, std::equal_to<Run>()));
}

TEST_CASE("checks at the entry fail just where the assertions of random functions did") {
  const auto agree = [](const Run& expected, const Run& got) {
    return expected.failure.empty() ? expected == got : got.is_defined && !got.failure.empty();
  };
  check_variety(compare_runs("symshape-guards{check-at-entry=true", false, agree));
}

}  // namespace symshape::test
