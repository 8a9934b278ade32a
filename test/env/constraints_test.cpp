#include <symshape/constraints.hpp>

#include "support/errors.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("a guard that holds on the whole declared range is no violation") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  trace.guard("n * n < 10000");
  CHECK(check_constraints(trace.env, {.ranges = {{n, {2, 64}}}}).violations.empty());
  CHECK(error_of([&] { enforce(trace.env, {.ranges = {{n, {.max = 99}}}}); }) == "no error");
  CHECK(error_kind_of([&] {
          enforce(trace.env, {.ranges = {{n, {.max = 100}}}});
        }) == "constraint_violation");
}

TEST_CASE("a violation names the guard, its origin, an input and a fix") {
  Trace trace;
  const SymInt n = trace.size("n", 24, Source::named("x").size(0));
  const ShapeEnv::Origin origin(trace.env, "view at node 3");
  trace.guard("n % 8 == 0");
  CHECK(check_constraints(trace.env, {.ranges = {{n, {24, 25}}}}, Naming::by_source).text ==
        "the guards do not hold for all the declared inputs\n"
        "  guard     x.size(0) % 8 == 0, from view at node 3\n"
        "  fails at  x.size(0) = 25\n"
        "  pinned    x.size(0) = 24: the guards allow no other value, so it is not dynamic\n"
        "  fix       also declare `x.size(0) == 24`");
  CHECK(check_constraints(trace.env, {.derived = {{n, 16, 8}}}).violations.empty());
  CHECK(check_constraints(trace.env, {.derived = {{n, 4, 0}}}).violations.size() == 1);
}

TEST_CASE("a range past the symbol's own bounds violates them") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  const ConstraintReport report = check_constraints(trace.env, {.ranges = {{n, {1, 8}}}});
  REQUIRE(report.violations.size() == 1);
  CHECK(report.violations[0].input == Assignment{{"n", 1}});
  CHECK(TextLines(report.fix) == TextLines{"n >= 2"});
}

TEST_CASE("equal and derived sizes excuse the guards that they imply") {
  Trace trace;
  const SymInt k = trace.size("k", 4);
  const SymInt m = trace.size("m", 9);
  trace.guard("m > k and m % 2 == 1");
  CHECK(check_constraints(trace.env, {.equal = {{m, 2 * k + 1}}}).violations.empty());
  const ConstraintReport report = check_constraints(trace.env, {.equal = {{m, k}}});
  CHECK_FALSE(report.violations.empty());
  CHECK(report.fix.empty());
}

TEST_CASE("guards that pin a size say so") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  trace.guard("n % 8 == 0 and n % 3 == 0");
  CHECK(check_constraints(trace.env, {.ranges = {{n, {2, 40}}}}).pinned == Assignment{{"n", 24}});
  CHECK(check_constraints(trace.env, {.ranges = {{n, {2, 50}}}}).pinned.empty());
}

TEST_CASE("constraints that are malformed or that nothing meets are refused") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  const auto refusal = [&](const Constraints& constraints) {
    return error_kind_of([&] { check_constraints(trace.env, constraints); });
  };
  CHECK(refusal({.ranges = {{n, {9, 8}}}}) == "contradiction");
  CHECK(refusal({.ranges = {{n, {9, 15}}}, .derived = {{n, 8, 0}}}) == "contradiction");
  CHECK(refusal({.ranges = {{n + 1, {2, 8}}}}) == "invalid_argument");
  CHECK(refusal({.derived = {{n, 0, 0}}}) == "invalid_argument");
}

TEST_CASE("sizes that share a duck symbol must be declared equal") {
  ShapeEnv env;
  const SymInt x =
      env.new_size(SizePolicy::duck, {.hint = 8, .source = Source::parse("x.size(0)")});
  const SymInt y =
      env.new_size(SizePolicy::duck, {.hint = 8, .source = Source::parse("y.size(0)")});
  const ConstraintReport report = check_constraints(env, {.ranges = {{x, {8, 9}}}});
  REQUIRE(report.violations.size() == 1);
  const Assignment input = report.violations[0].input.value();
  CHECK(input[0].value != input[1].value);
  CHECK(report.fix == std::vector<std::string>{"y.size(0) == x.size(0)"});
  CHECK(check_constraints(env, {.equal = {{y, x}}}).violations.empty());
  CHECK(check_constraints(env, {.ranges = {{x, {8, 8}}}}).violations.empty());
}

TEST_CASE("a guard that rejects by dividing by zero is violated there") {
  Trace trace;
  const SymInt n = trace.env.symbol("n", {.min = 0, .hint = 3});
  trace.guard("7 % n < 100");
  const ConstraintReport report = check_constraints(trace.env, {.ranges = {{n, {0, 9}}}});
  REQUIRE(report.violations.size() == 1);
  CHECK(report.violations[0].input == Assignment{{"n", 0}});
}
