#include <doctest/doctest.h>

#include <functional>
#include <symshape/inspect.hpp>
#include <symshape/prove.hpp>

#include "expr/arena.hpp"
#include "support/errors.hpp"
#include "support/small_stack.hpp"
#include "support/trace.hpp"

namespace symshape::test {
namespace {

std::vector<SymInt> many_counts(ShapeEnv& env, int count) {
  std::vector<SymInt> counts;
  counts.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) counts.push_back(env.unbacked("", {.min = 0}));
  return counts;
}

/// What applying `grow` to `value` again and again throws at last.
std::string end_of_growth(SymInt value, const std::function<SymInt(SymInt)>& grow) {
  return error_of([&] {
    for (int i = 0; i < 2000; ++i) value = grow(value);
  });
}

TEST_CASE("what is built through the API meets the limits of what is parsed") {
  on_a_small_stack([] {
    Trace trace;
    const SymInt n = trace.size("n", 2);
    CHECK(end_of_growth(n, [](SymInt x) { return x * x; }) ==
          "limit: a product has more than 1024 factors");
    CHECK(end_of_growth(n, [&](SymInt x) { return (x + 1) ^ n; }) ==
          "limit: an expression nests deeper than 200 operations");
    CHECK(end_of_growth(n, [](SymInt x) { return x * 1000; }).starts_with("limit: "));
    CHECK(trace.guards().empty());
    CHECK(trace.guard("n % 2 == 0"));
  });
}

TEST_CASE("an `or` of many divisions is refused") {
  Trace trace;
  trace.size("a", 2);
  trace.size("b", 2);
  std::string text = "a > 9";
  for (int i = 1; i <= 300; ++i) text += " or a // (b + " + std::to_string(i) + ") == 3";
  CHECK(error_of([&] {
          trace(text);
        }).starts_with("limit: an `and` or `or` has more than 256 operands that may lack"));
}

TEST_CASE("a long chain of equal sizes is followed in any order, and undone") {
  on_a_small_stack([] {
    constexpr int kLinks = 600;
    for (const int stride : {1, kLinks - 1, 247}) {
      Trace trace;
      const std::vector<SymInt> u = many_counts(trace.env, kLinks + 1);
      const auto link = [&](int step) {
        const std::size_t i = step * stride % kLinks;
        trace.env.check(u[i] + 1 == u[i + 1]);
      };
      for (int step = 1; step < kLinks; ++step) link(step);
      {
        const ShapeEnv::Transaction undone(trace.env);
        link(0);
        CHECK(trace.env.simplify(u[kLinks]).str() == "u0 + 600");
      }
      CHECK(trace.env.simplify(u[kLinks]).str() == "u1 + 599");
      CHECK(trace.asserts().size() == kLinks - 1);
    }
  });
}

TEST_CASE("a long chain of renamings is followed to its end, and undone") {
  Trace trace;
  const std::vector<SymInt> u = many_counts(trace.env, 100);
  trace.env.check(u[0] % 3 == 0);
  for (std::size_t i = 0; i < 50; ++i) trace.env.rename(u[i], u[i + 1]);
  {
    const ShapeEnv::Transaction undone(trace.env);
    for (std::size_t i = 50; i < 99; ++i) trace.env.rename(u[i], u[i + 1]);
    CHECK(trace.asserts() == TextLines{"u99 % 3 == 0"});
  }
  CHECK(trace.asserts() == TextLines{"u50 % 3 == 0"});
}

TEST_CASE("a list of guards whose text would be huge is refused") {
  Trace trace;
  const SymInt lengthy = trace.count(std::string(900'000, 'u'));
  for (int i = 0; i < 80; ++i) trace.env.check(lengthy != 2 * i + 5);
  CHECK(error_of([&] { trace.asserts(); }) ==
        "limit: a list of guards has more than 64000000 characters");
}

TEST_CASE("an environment that is full refuses new expressions, and keeps the old") {
  detail::Arena arena;
  const detail::Expr symbol = arena.symbol("n");
  const detail::Integer huge = pow(detail::Integer(2), 13'000);
  CHECK(error_of([&] {
          for (std::int64_t i = 0; i < 1'000'000; ++i) arena.integer(huge + i);
        }) == "limit: this environment is full: it may take at most 1 GB of memory");
  CHECK(arena.integer(huge)->value == huge);
  CHECK(error_kind_of([&] { arena.add(symbol, 1); }) == "limit");
}

TEST_CASE("a chain of squares is not multiplied out") {
  for (const bool reversed : {false, true}) {
    Trace trace{{.use_smt = false}};
    const std::vector<SymInt> u = many_counts(trace.env, 15);
    for (std::size_t step = 0; step + 1 < u.size(); ++step) {
      const std::size_t i = reversed ? u.size() - 2 - step : step;
      trace.env.check(u[i + 1] == u[i] * u[i] + 1);
    }
    CHECK(trace.env.simplify(u.back()).str().size() < 2000);
    CHECK(trace.env.known(u[14] > u[13] * u[13]) == Truth::yes);
  }
}

TEST_CASE("a chain of divisions that comes last link first is not nested without end") {
  Trace trace{{.use_smt = false}};
  const SymInt b = trace.size("b", 2);
  const std::vector<SymInt> u = many_counts(trace.env, 31);
  for (std::size_t i = 30; i > 0; --i) trace.env.check(u[i] == floordiv(u[i - 1], b) + b);
  CHECK(free_symbols(trace.env.simplify(u[30])) == std::vector<std::string>{"b", "u27"});
  CHECK(trace.env.known(u[20] >= b) == Truth::yes);
}

TEST_CASE("a proof from a long chain is explained by the chain, and a short one exactly") {
  Trace trace;
  const std::vector<SymInt> u = many_counts(trace.env, 151);
  ProveOptions options{.assumptions = {trace.count("apart") >= 3}, .explain = true};
  for (std::size_t i = 0; i + 1 < u.size(); ++i) options.assumptions.push_back(u[i] <= u[i + 1]);
  CHECK(prove(trace.env, u[0] <= u[150], options).assumptions_used.size() == 150);
  CHECK(prove(trace.env, u[70] <= u[72], options).assumptions_used ==
        std::vector<std::size_t>{71, 72});
}

TEST_CASE("a question about a symbol with many facts is not taken for open too soon") {
  Trace trace;
  const SymInt u = trace.count("u");
  for (int i = 1; i <= 60; ++i) trace.env.check(u != 2 * i);
  trace.env.check(u <= 121);
  const SymBool odd_or_zero = u % 2 == 1 || u == 0;
  CHECK(trace.env.known(odd_or_zero, Effort::built_in) != Truth::no);
  CHECK(trace.env.known(odd_or_zero, Effort::full) == Truth::yes);
}

TEST_CASE("a long list of guards loses what follows from the rest, within each group") {
  Trace trace;
  std::vector<SymInt> s;
  s.reserve(100);
  for (int i = 0; i < 100; ++i) s.push_back(trace.size("", 240));
  for (int bound = 3; bound < 100; ++bound) trace.env.guard(s[0] >= bound);
  for (std::size_t i = 1; i < s.size(); ++i) {
    trace.env.guard(s[i] % 4 == 0);
    trace.env.guard(s[i] % 8 == 0);
  }
  CHECK(trace.guards().size() == 100);
  CHECK(trace.guards()[0] == "s0 >= 99");
  for (std::size_t i = 1; i < s.size(); ++i) trace.env.guard(s[i] == s[i - 1]);
  CHECK(trace.guards().size() == 99 + 2);
}

TEST_CASE("making and freeing 100,000 environments leaks nothing") {
  std::size_t guards = 0;
  for (int i = 0; i < 100'000; ++i) {
    ShapeEnv env;
    if (i % 10 != 0) continue;
    const SymInt n = env.symbol("n", {.min = 2, .hint = 24});
    if (i % 1000 != 0) continue;
    env.guard(env.parse_bool("n * 2**70 % 3 == 0"));  // A number that owns memory.
    CHECK(error_kind_of([&] { env.guard(env.unbacked("u", {.min = 0}) < n); }) == "data_dependent");
    guards += env.guards().size();
  }
  CHECK(guards == 100);
}

}  // namespace
}  // namespace symshape::test
