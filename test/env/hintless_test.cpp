#include <symshape/constraints.hpp>
#include <symshape/data_dependent.hpp>

#include "support/errors.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("a check on inputs is a guard, with or without hints") {
  Trace trace;
  trace.env.input("batch", {.min = 0, .source = Source::named("x").size(0)});
  trace.size("n", 8);
  trace.count("u");
  trace.check("batch % 4 == 0 and u <= batch");
  trace.check("batch % 8 == 0");
  trace.check("batch >= n");
  CHECK(trace.guards() == TextLines{"batch % 8 == 0", "batch >= n"});
  CHECK(trace.asserts() == TextLines{"batch >= u"});
  CHECK(trace.env.source_guards().front() == "x.size(0) % 8 == 0");
  CHECK_FALSE(trace.env.find_symbol("batch")->depends_on_data);
  CHECK(trace.env.find_symbol("u")->depends_on_data);
}

TEST_CASE("a branch on an input without a hint stays open") {
  Trace trace;
  const SymInt batch = trace.env.input("batch", {.min = 0});
  CHECK(trace.env.guard(batch >= 0));
  CHECK(trace.env.guard_or(batch == 1, true));
  CHECK_FALSE(trace.env.hint(batch));
  CHECK(error_of([&] { trace.env.guard(batch == 1); }).find("is an input without a hint") !=
        std::string::npos);
  CHECK(trace.guards().empty());
}

TEST_CASE("an equality keeps the symbol that is known soonest") {
  Trace trace;
  const SymInt u = trace.count("u");
  const SymInt batch = trace.env.input("batch", {.min = 0});
  const SymInt n = trace.size("n", 8);
  CHECK(trace.env.dependence(n == 3) == Dependence::hinted);
  CHECK(trace.env.dependence(batch + n) == Dependence::hintless);
  CHECK(trace.env.dependence(batch < u) == Dependence::data);
  trace.check("u == batch");
  CHECK(trace.env.dependence(u) == Dependence::hintless);
  trace.check("u >= 3");
  CHECK(trace.guards() == TextLines{"batch >= 3"});
  trace.check("batch == n");
  CHECK(trace.env.hint(u) == 8);
}

TEST_CASE("an input without a hint takes declared ranges, and no promise") {
  Trace trace;
  const SymInt batch = trace.env.input("batch", {.min = 0});
  trace.env.promise(batch <= 64);
  CHECK(trace.guards() == TextLines{"batch <= 64"});
  CHECK(check_constraints(trace.env, {.ranges = {{batch, {1, 64}}}}).violations.empty());
  CHECK(check_constraints(trace.env, {.ranges = {{batch, {1, 65}}}}).violations.size() == 1);
}

TEST_CASE("guards and symbols know the innermost node") {
  Trace trace;
  trace.size("n", 8);
  const ShapeEnv::Origin outer(trace.env, "cond", NodeId{3});
  trace.guard("n % 2 == 0");
  {
    const ShapeEnv::Origin inner(trace.env, "node 7", NodeId{7});
    const ShapeEnv::Origin call(trace.env, "view");
    trace.guard("n % 4 == 0");
    trace.count("u");
  }
  trace.guard("n < 100");
  const std::vector<Guard> guards = trace.env.guards();
  REQUIRE(guards.size() == 2);
  CHECK(guards[0].node == NodeId{7});
  CHECK(guards[1].node == NodeId{3});
  CHECK(trace.env.find_symbol("u")->node == NodeId{7});
  CHECK(trace.env.find_symbol("n")->node == NodeId::none);
}
