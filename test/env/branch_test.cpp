#include <symshape/branch.hpp>

#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("a branch that the facts rule out is dead, and leaves no guard or check") {
  Trace trace;
  const SymInt n = trace.size("n", 8);
  const SymInt kept = trace.count("kept");
  {
    const Branch branch(trace.env, n < 2);
    CHECK(branch.is_dead());
    CHECK(Branch(trace.env, kept > 3).is_dead());
    trace.guard("n % 4 == 0");
    trace.check("kept == 5");
    trace.count("made_inside");
  }
  CHECK(trace.guards().empty());
  CHECK(trace.asserts().empty());
  CHECK_FALSE(trace.knows("kept == 5"));
  CHECK(trace.knows("made_inside >= 0"));
}

TEST_CASE("a live branch is an assumption") {
  Trace trace;
  const SymInt kept = trace.count("kept");
  {
    const Branch branch(trace.env, kept > 3);
    CHECK_FALSE(branch.is_dead());
    CHECK(trace.knows("kept >= 4"));
    CHECK(Branch(trace.env, kept == 2).is_dead());
    CHECK(trace.knows("kept != 2"));
  }
  CHECK_FALSE(trace.knows("kept >= 4"));
}
