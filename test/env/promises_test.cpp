#include <symshape/inspect.hpp>

#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("an index into a size that is traced at 0 is refused") {
  Trace trace;
  const SymInt n = trace.env.symbol("n", {.min = 0, .hint = 0});
  CHECK(error_of([&] { trace.env.unbacked("i", {.min = 0, .max = n - 1}); }) ==
        "contradiction: cannot declare `i`: it needs `n >= 1`: it fails at the hints, n = 0");
  const SymInt u = trace.count("u");
  CHECK(error_kind_of([&] { trace.env.promise(u < n); }) == "contradiction");
  CHECK(error_kind_of([&] { trace.env.rename(u, n - 1); }) == "contradiction");
  CHECK(error_kind_of([&] { trace.env.new_size(SizePolicy::unbacked, {.max = n - 1}); }) ==
        "contradiction");
  CHECK(trace.env.guard(n == 0));
}

TEST_CASE("what a bound or a promise needs of older symbols is checked") {
  Trace trace;
  const SymInt n = trace.env.symbol("n", {.min = 0, .hint = 5});
  const SymInt count = trace.count("count");
  trace.env.unbacked("i", {.min = 0, .max = n - 1});
  CHECK(trace.guards() == TextLines{"n >= 1"});
  const SymInt u = trace.env.unbacked("u", {.min = 0, .max = n});
  trace.env.promise(u % 8 == 3);
  CHECK(trace.guards() == TextLines{"n >= 3"});
  CHECK(trace.asserts().empty());
  trace.env.unbacked("j", {.min = 0, .max = count - 1});
  CHECK(trace.asserts() == TextLines{"count >= 1"});
}

TEST_CASE("a promise that some data can always keep is free") {
  Trace trace;
  const SymInt n = trace.env.symbol("n", {.min = 0, .hint = 5});
  const SymInt u = trace.env.unbacked("u", {.min = 0, .max = n});
  trace.env.promise(u > 0 || n == 0);
  trace.env.promise(u * u <= n * n);
  trace.env.rename(u, trace.count("other"));
  trace.env.promise(trace.env.float_symbol("x") <= to_float(n % 7));
  trace.env.promise(trace.env.float_symbol("y") > 0.5);
  trace.env.promise(pow(trace.count("root"), 2) > 10);
  CHECK(trace.guards().empty());
  CHECK(trace.asserts().empty());
}

TEST_CASE("wherever the guards accept, some data keeps the promises or there is an assertion") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Trace trace{{.use_smt = false}};
    const SymInt n = trace.env.symbol("n", {.min = 0, .max = 6, .hint = random.between(0, 6)});
    const SymInt u = trace.env.unbacked("u", {.min = 0, .max = 30});
    SymBool promised = true;
    for (int i = 0; i < 2; ++i) {
      const SymInt left = random.pick({u, 2 * u, u * u, u % 3, floordiv(u, 2), u * n});
      const SymInt right = random.between(0, 2) * n + random.between(-3, 3);
      const SymBool next =
          random.pick({left <= right, left >= right, left == right, left != right});
      if (error_kind_of([&] { trace.env.promise(next); }) == "no error")
        promised = promised && next;
    }
    const std::vector<Guard> guards = trace.env.guards();
    const auto can_hold = [&](std::int64_t size) {
      for (std::int64_t data = 0; data <= 30; ++data) {
        if (accepts(promised, {{"n", size}, {"u", data}})) return true;
      }
      return false;
    };
    for (std::int64_t size = 0; size <= 6; ++size) {
      bool accepted = true;
      for (const Guard& guard : guards) accepted &= accepts(guard.condition, {{"n", size}});
      CAPTURE(size);
      CHECK((can_hold(size) ? accepted : !accepted || !trace.asserts().empty()));
    }
  }
}
