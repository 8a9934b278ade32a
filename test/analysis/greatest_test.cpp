#include "analysis/greatest.hpp"

#include <doctest/doctest.h>

#include <random>
#include <symshape/inspect.hpp>

#include "env/access.hpp"

namespace symshape::test {
namespace {

struct Sides {
  bool covers(SymInt larger, SymInt smaller) {
    detail::Env& inner = detail::SymAccess::env(env);
    return analysis::Covering(inner).proves_at_least(detail::SymAccess::node(inner, larger),
                                                     detail::SymAccess::node(inner, smaller));
  }
  bool covers(const char* larger, const char* smaller) {
    return covers(env.parse_int(larger), env.parse_int(smaller));
  }

  ShapeEnv env;
  const SymInt h = env.input("h", {.min = 1});
  const SymInt w = env.input("w", {.min = 0, .max = 12});
};

TEST_CASE_FIXTURE(Sides, "one size covers another by the least ratios of their factors") {
  CHECK(covers("(h // 2) * (w // 2)", "4 * (h // 4) * (w // 4)"));
  CHECK(!covers("(h // 2) * (w // 2)", "5 * (h // 4) * (w // 4)"));
  CHECK(covers("12 * h", "h * w"));
  CHECK(!covers("(h + 1) // 2", "2 * ((h + 3) // 4)"));
  env.check(h % 8 >= 5);
  CHECK(covers("2 * ((h + 1) // 2)", "3 * ((h + 3) // 4)"));
}

TEST_CASE_FIXTURE(Sides, "what covering proves holds at every small size") {
  std::minstd_rand random(7);
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const auto polynomial = [&](int most) {
    SymInt sum = below(4);
    for (int terms = 1 + below(3); terms > 0; --terms) {
      SymInt term = below(most) - 1;
      for (int factors = 1 + below(2); factors > 0; --factors) {
        const SymInt symbol = below(2) == 0 ? h : w;
        const int shift = below(6) - 1;
        term *= floordiv(symbol + shift, 1 + below(6));
      }
      sum += term;
    }
    return sum;
  };
  int proved = 0;
  for (int round = 0; round < 600; ++round) {
    const SymInt larger = polynomial(12);
    const SymInt smaller = polynomial(5);
    if (!covers(larger, smaller)) continue;
    ++proved;
    const SymBool holds = larger >= smaller;
    bool always = true;
    for (const std::int64_t high : {1, 2, 3, 4, 5, 6, 7, 11, 59, 60, 100'000}) {
      for (std::int64_t wide = 0; wide <= 12; ++wide)
        always &= accepts(holds, {{"h", high}, {"w", wide}});
    }
    CHECK_MESSAGE(always, holds.str());
  }
  CHECK(proved > 50);
}

TEST_CASE_FIXTURE(Sides, "of equal amounts the first stays, and one that wins somewhere stays") {
  const std::vector<SymInt> amounts{h, 2 * h, 3 * h * w, 2 * h, 5, h + 1};
  CHECK(analysis::Greatest(env).contenders(amounts) == std::vector<std::size_t>{1, 2, 4});
}

}  // namespace
}  // namespace symshape::test
