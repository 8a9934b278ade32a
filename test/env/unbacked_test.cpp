#include <symshape/data_dependent.hpp>

#include "support/errors.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

template <class Question>
DataDependentError::Details refusal(Trace& trace, Question question) {
  try {
    trace.env.guard(question);
  } catch (const DataDependentError& error) {
    return error.details();
  }
  FAIL("it was decided");
  return {};
}

}  // namespace

TEST_CASE("a check on unbacked symbols is an assertion, and a fact from there on") {
  Trace trace;
  trace.size("rows", 48);
  trace.count("kept");
  trace.check("kept <= rows and rows % 2 == 0");
  CHECK(trace.guard("kept < rows + 1"));
  CHECK(trace.guards() == TextLines{"rows % 2 == 0"});
  CHECK(trace.asserts().size() == 1);
  CHECK(error_kind_of([&] { trace.check("kept > rows"); }) == "contradiction");
}

TEST_CASE("what an operator ensures needs no assertion") {
  Trace trace;
  const SymInt rows = trace.size("rows", 48);
  const SymInt kept = trace.env.unbacked("kept", {.min = 0, .max = rows});
  trace.env.promise(kept % 2 == 0);
  trace.check("kept != 1 and kept <= 2 * rows");
  CHECK(trace.asserts().empty());
  trace.env.promise(rows > 10);
  CHECK(trace.guards() == TextLines{"rows >= 11"});
}

TEST_CASE("guard_or falls back only where the answer is open") {
  Trace trace;
  trace.size("n", 8);
  trace.count("u");
  CHECK(trace.env.guard_or(trace("u == 1"), true));
  CHECK_FALSE(trace.env.guard_or(trace("u == 1"), false));
  CHECK_FALSE(trace.env.guard_or(trace("u < 0"), true));
  CHECK_FALSE(trace.env.guard_or(trace("n > 4 and u == 1"), false));
  CHECK(trace.guards().empty());
  CHECK(trace.env.guard_or(trace("n > 4 or u == 1"), false));
  CHECK(trace.guards() == TextLines{"n >= 5"});
}

TEST_CASE("an unbacked symbol that equals a hinted one can be guarded") {
  Trace trace;
  trace.size("n", 8);
  const SymInt u = trace.count("u");
  trace.check("u == 2 * n");
  CHECK(trace.env.hint(u) == 16);
  CHECK(trace.guard("u > 10"));
  CHECK(trace.guards() == TextLines{"n >= 6"});
}

TEST_CASE("a size-oblivious test takes sizes to be at least 2, and learns nothing") {
  Trace trace;
  trace.count("u");
  trace.env.unbacked("signed");
  CHECK_FALSE(trace.env.guard_size_oblivious(trace("u == 1")));
  CHECK(trace.env.known(trace("u == 1")) == Truth::unknown);
  CHECK(error_kind_of([&] { trace.env.guard_size_oblivious(trace("u == 2")); }) ==
        "data_dependent");
  CHECK(error_kind_of([&] { trace.env.guard_size_oblivious(trace("signed == 1")); }) ==
        "data_dependent");
}

TEST_CASE("a renamed symbol gives way, in either order of creation") {
  Trace trace;
  const SymInt old_name = trace.count("a");
  const SymInt new_name = trace.count("b");
  trace.check("a % 4 == 0");
  trace.env.rename(old_name, new_name);
  CHECK(trace.env.simplify(old_name + new_name).identical(2 * new_name));
  CHECK(trace.knows("b % 2 == 0"));
  CHECK(trace.asserts() == TextLines{"b % 4 == 0"});
  trace.env.rename(new_name, old_name);
  CHECK(trace.asserts() == TextLines{"b % 4 == 0"});
  CHECK(error_kind_of([&] { trace.env.rename(new_name, old_name + 1); }) == "invalid_argument");
  CHECK(error_kind_of([&] { trace.env.rename(trace.size("n", 2), new_name); }) ==
        "invalid_argument");
}

TEST_CASE("an undecided branch says who asked, what is known, and what would settle it") {
  Trace trace;
  const SymInt rows = trace.size("rows", 2);
  {
    const ShapeEnv::Origin origin(trace.env, "nonzero at node 12");
    trace.env.unbacked("kept", {.min = 0, .max = rows, .source = Source::named("hits").size(0)});
  }
  const ShapeEnv::Origin origin(trace.env, "squeeze at node 17");
  CHECK(
      error_of([&] { trace.guard("kept == 1"); }) ==
      "data_dependent: cannot decide `kept == 1`\n"
      "  asked by  squeeze at node 17\n"
      "  kept      is hits.size(0), from nonzero at node 12; known: kept >= 0, rows >= kept\n"
      "  true at   kept = 1, rows = 2\n"
      "  false at  kept = 0, rows = 2\n"
      "  help      if one case cannot happen, say so first: check(kept != 1) or check(kept == 1)");

  const DataDependentError::Details details = refusal(trace, trace("kept == 1"));
  CHECK(accepts(trace("kept == 1 and kept <= rows"), *details.true_at));
  CHECK(accepts(trace("kept != 1 and kept <= rows"), *details.false_at));
  for (const std::string& remedy : details.checks) {
    const ShapeEnv::Transaction attempt(trace.env);
    trace.check(remedy);
    CHECK(error_of([&] { trace.guard("kept == 1"); }) == "no error");
  }
}

TEST_CASE("an undecided number shows two values") {
  Trace trace;
  const SymInt u = trace.count("u");
  const DataDependentError::Details details = refusal(trace, 3 * u);
  CHECK(details.is_number);
  CHECK(evaluate(u, *details.true_at) != evaluate(u, *details.false_at));
  REQUIRE(details.checks.size() == 1);
  trace.check(details.checks[0]);
  CHECK(trace.env.guard(3 * u) == evaluate(3 * u, *details.true_at));
}

TEST_CASE("hinted and unbacked symbols are told apart past 64 symbols") {
  Trace trace;
  for (int i = 0; i < 64; ++i) trace.count("");
  trace.size("n", 8);
  CHECK(trace.guard("n > 4"));
  CHECK(error_kind_of([&] { trace.guard("n > u0"); }) == "data_dependent");
}
