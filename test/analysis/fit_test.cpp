#include <doctest/doctest.h>

#include "analysis/costed.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Sketch, "the largest size that fits counts weights, inputs and peak") {
  const Costed run(builder.finish({builder.call("aten.mm", {x, w})}));
  const Fit fit = run.costs.fit({256 + 64 * 1000 + 63, "x.size(0)"});
  CHECK(fit.size == 1000);
  CHECK(fit.bytes == 256 + 64 * 1000);
  CHECK(fit.limited_by_memory);
  CHECK(run.costs.fit({256 + 63, "n"}).size == std::nullopt);
  CHECK(error_kind_of([&] { run.costs.fit({1000, "x.size(1)"}); }) == "constraint_violation");
}

TEST_CASE("the size that fits is the greatest that trying each would find") {
  // Padding to 100 makes memory fall and rise again.
  GraphBuilder builder;
  builder.symbol({.name = "n", .bounds = {.min = 1, .max = 900}, .hint = 14});
  const Operand x = builder.input("x", {DType::uint8, {"n"}});
  const Operand padding = builder.call("aten.zeros", {{GraphBuilder::formula("-n % 100")}});
  Costed run(builder.finish({builder.call("aten.view", {x, {-1, 7}}), padding}));
  const Guard odd{run.env.parse_bool("n % 2 == 1")};
  for (const std::int64_t bytes : {5, 107, 300, 420, 777, 5000}) {
    std::optional<std::int64_t> best;
    for (std::int64_t n = 7; n <= 900; n += 14) {
      if (n + 4 * ((100 - n % 100) % 100) <= bytes) best = n;
    }
    CHECK(run.costs.fit({bytes, "n", {}, {odd}}).size == best);
  }
  CHECK(run.costs.fit({5000, "n"}).limited_by.value().text == "n <= 900");
}

TEST_CASE("other sizes are given, or follow the one that a guard ties them to") {
  const Costed run("a: float32[n, k]; b: float32[m, 1]; y = Concat(a, b, axis=1); return y;");
  const Fit fit = run.costs.fit({3200, "m", {{"k", 3}}});
  CHECK(fit.size == 100);
  CHECK(fit.at == Assignment{{"n", 100}, {"k", 3}, {"m", 100}});
  CHECK(run.costs.fit({3200, "m", {{"k", 3}, {"n", 7}}}).size == 7);
  CHECK(error_of([&] {
          run.costs.fit({3200, "m"});
        }) == "invalid_argument: `k` has no traced value, so it must be given one");
}

TEST_CASE("a derived size is answered as itself") {
  GraphBuilder builder;
  builder.symbol({.name = "k", .bounds = {.min = 1}, .hint = 3});
  builder.input("x", {DType::uint8, {"2 * k + 1"}});
  CHECK(Costed(builder.finish({})).costs.fit({100, "x.size(0)"}).size == 99);
}

}  // namespace
}  // namespace symshape::test
