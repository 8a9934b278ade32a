#include <atomic>
#include <cmath>
#include <symshape/counters.hpp>
#include <thread>

#include "solve/z3_check.hpp"
#include "support/errors.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("a guard answers from the hints and becomes a fact") {
  Trace trace;
  trace.size("rows", 48);
  CHECK(trace.env.known(trace("rows % 2 == 0")) == Truth::unknown);
  CHECK(trace.guard("rows % 16 == 0"));
  CHECK(trace.knows("rows % 2 == 0"));
  CHECK_FALSE(trace.guard("rows > 96"));
  CHECK(trace.guards() == TextLines{"rows % 16 == 0", "rows <= 96"});
}

TEST_CASE("the final guards are tidy, and know their origin") {
  Trace trace;
  trace.size("h", 24);
  const ShapeEnv::Origin node(trace.env, "node 17");
  const ShapeEnv::Origin call(trace.env, "view");
  trace.guard("(h + 1) // 2 != 1");
  CHECK(trace.guards() == TextLines{"h >= 3"});
  CHECK(trace.env.guards()[0].origin == "view at node 17");
  trace.guard("h % 4 == 0");
  trace.guard("h % 8 == 0");
  CHECK(trace.guards() == TextLines{"h % 8 == 0"});
  CHECK(trace.env.recorded_guards().size() == 3);
}

TEST_CASE("guarding a number fixes it, and an equality replaces a symbol") {
  Trace trace;
  const SymInt a = trace.size("a", 6);
  const SymInt b = trace.size("b", 6);
  trace.check("a == b");
  CHECK(trace.env.simplify(a * b).identical(a * a));
  CHECK(trace.env.guard(b + 1) == 7);
  CHECK(trace.env.simplify(a * b).is(36));
  CHECK(trace.env.bounds(a).max == 6);
}

TEST_CASE("a check that fails says where, and records nothing") {
  Trace trace;
  trace.size("n", 6);
  trace.count("u");
  CHECK(error_of([&] { trace.check("n % 4 == 0"); }) ==
        "contradiction: cannot check `n % 4 == 0`: it fails at the hints, n = 6");
  CHECK_FALSE(trace.env.try_check(trace("n % 2 == 0 and u > 3 and n > 7")));
  CHECK(trace.guards().empty());
  CHECK(trace.asserts().empty());
}

TEST_CASE("each policy makes its kind of size") {
  ShapeEnv env;
  const SymInt duck = env.new_size(SizePolicy::duck, {.hint = 5});
  CHECK(env.new_size(SizePolicy::fixed, {.hint = 5}).is(5));
  CHECK(env.new_size(SizePolicy::duck, {.hint = 5}).identical(duck));
  CHECK(env.new_size(SizePolicy::dynamic, {.hint = 5}).str() == "s1");
  CHECK(env.new_size(SizePolicy::dynamic, {.hint = 1}).is(1));
  CHECK(env.bounds(duck).min == 2);
  const SymInt unbacked = env.new_size(SizePolicy::unbacked, {.hint = 1});
  CHECK(unbacked.str() == "u0");
  CHECK_FALSE(env.hint(unbacked));

  env.new_size(SizePolicy::duck, {.max = 9, .hint = 5});
  CHECK(texts(env.guards()) == TextLines{"s0 <= 9"});
  CHECK(error_kind_of([&] { env.new_size(SizePolicy::fixed, {.max = 4, .hint = 5}); }) ==
        "contradiction");
  CHECK(error_kind_of([&] { env.new_size(SizePolicy::dynamic, {}); }) == "invalid_argument");
}

TEST_CASE("specialising 0 and 1 is optional") {
  ShapeEnv env({.specialize_zero_one = false});
  const SymInt size = env.new_size(SizePolicy::dynamic, {.hint = 1});
  CHECK(env.bounds(size).min == 0);
  CHECK(env.known(size == 1) == Truth::unknown);
}

TEST_CASE("a symbol needs a free name that reads back, and bounds that hold its hint") {
  Trace trace;
  CHECK(trace.size("größe", 4).identical(trace.env.parse_int("größe")));
  for (const char* name : {"größe", "a b", "2n", "min", "lambda", "x.y"}) {
    CAPTURE(name);
    CHECK(error_kind_of([&] { trace.size(name, 4); }) == "invalid_argument");
  }
  CHECK(error_of([&] { trace.size("n", 1); }) == "contradiction: `n` is 1, below its minimum 2");
  CHECK(trace.env.symbols().size() == 1);
}

TEST_CASE("float symbols keep IEEE meaning") {
  ShapeEnv env;
  const SymFloat scale = env.float_symbol("scale", {.hint = 1.5});
  const SymFloat odd = env.float_symbol("odd", {.hint = NAN});
  const SymInt n = env.symbol("n", {.min = 2, .hint = 5});
  CHECK(env.known(scale == scale) == Truth::unknown);
  CHECK(env.hint(floor(to_float(n) * scale)) == 7);
  CHECK(env.guard(scale) == 1.5);
  CHECK(std::isnan(env.guard(odd)));
  CHECK(texts(env.guards()) == TextLines{"scale == 1.5", "odd != odd"});
  CHECK_FALSE(env.guard(odd < 1.0));
}

TEST_CASE("hinted questions never reach Z3, and a repeated one never reaches the solver") {
  Trace trace;
  trace.size("a", 3);
  trace.size("b", 4);
  trace.size("c", 5);
  for (int i = 0; i < 10; ++i) CHECK(trace.guard("a**3 + b**3 != c**3"));
  CHECK(trace.guards().size() == 1);
  const Counters counters = trace.env.counters();
  CHECK(counters.questions == 10);
  CHECK(counters.repeated == 9);
  CHECK(counters.guards_recorded == 1);
  CHECK(counters.smt == 0);
}

TEST_CASE("bounds and simplify use what can be proved") {
  Trace trace;
  const SymInt s = trace.count("s");
  CHECK(trace.env.bounds(s - floordiv(s, 2)).min == 0);
  trace.count("a");
  const SymInt b = trace.count("b");
  const SymInt least = min(s, b);
  trace.check("s <= a and a <= b");
  CHECK(trace.env.simplify(least).identical(s));
}

TEST_CASE("a build without Z3 refuses to validate" * doctest::skip(detail::has_z3())) {
  CHECK(error_kind_of([] { ShapeEnv({.validate = true}); }) == "unsupported");
}

TEST_CASE("validation agrees with an ordinary trace" * doctest::skip(!detail::has_z3())) {
  Trace trace({.validate = true});
  trace.size("n", 24);
  trace.guard("n % 8 == 0");
  CHECK(trace.knows("n // 4 * 4 == n"));
  CHECK(trace.guards() == TextLines{"n % 8 == 0"});
}

TEST_CASE("a cancellation from another thread fails one call, and leaves no trace") {
  Trace trace;
  trace.size("n", 24);
  std::thread([&] { trace.env.cancel(); }).join();
  CHECK(error_kind_of([&] { trace.guard("n % 8 == 0"); }) == "cancelled");
  CHECK(trace.guards().empty());
  CHECK(trace.guard("n % 8 == 0"));
}

TEST_CASE("threads with an environment each give the same guards") {
  std::vector<TextLines> results(8);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (TextLines& result : results) {
    threads.emplace_back([&result] {
      Trace trace;
      trace.size("h", 24);
      trace.guard("(h + 1) // 2 != 1 and h % 3 == 0");
      result = trace.guards();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const TextLines& result : results) CHECK(result == TextLines{"h % 3 == 0"});
}
