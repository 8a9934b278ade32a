#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

TextLines layout_guards(Trace& trace) {
  std::vector<Guard> guards = trace.env.guards();
  std::erase_if(guards, [](const Guard& guard) { return !guard.layout_only; });
  return texts(guards);
}

}  // namespace

TEST_CASE("a layout guard is marked, and sizes do without it") {
  Trace trace;
  trace.size("n", 8);
  const SymInt m = trace.size("m", 3);
  CHECK(trace.env.guard_layout(m == 3));
  trace.check("n % 4 == 0");
  CHECK(trace.env.simplify(m).identical(m));
  CHECK(trace.guards() == TextLines{"m == 3", "n % 4 == 0"});
  CHECK(layout_guards(trace) == TextLines{"m == 3"});
  CHECK(texts(trace.env.size_guards()) == TextLines{"n % 4 == 0"});
}

TEST_CASE("no requirement leans on a layout guard") {
  Trace trace;
  trace.size("n", 8);
  trace.size("m", 8);
  trace.count("u");
  trace.env.guard_layout(trace("n >= 6"));
  trace.env.guard_layout(trace("m >= 6"));
  trace.check("n >= 4");
  trace.check("u + m >= 5");
  CHECK(trace.guards() == TextLines{"n >= 6", "m >= 6"});
  CHECK(layout_guards(trace) == TextLines{"m >= 6"});
  CHECK(texts(trace.env.size_guards()) == TextLines{"n >= 4"});
  CHECK(trace.asserts().size() == 1);
  CHECK(trace.guard("m >= 6"));
  CHECK(layout_guards(trace).empty());
}

TEST_CASE("a call that needs certain strides requires the guards that chose them") {
  Trace trace;
  trace.size("n", 8);
  trace.size("m", 8);
  trace.env.guard_layout(trace("n >= 6"));
  trace.env.guard_layout(trace("m >= 6"));
  const ShapeEnv::LayoutWatch watch(trace.env);
  {
    const ShapeEnv::LayoutWatch inner(trace.env);
    trace.env.guard_layout(trace("n < 6"));
  }
  trace.env.require(watch.asked());
  CHECK(texts(trace.env.size_guards()) == TextLines{"n >= 6"});
  CHECK(trace.knows("n >= 6"));
}

TEST_CASE("layout guards are undone, and survive assumptions, like any other") {
  Trace trace;
  const SymInt n = trace.size("n", 8);
  trace.size("m", 8);
  {
    const ShapeEnv::Transaction undone(trace.env);
    const ShapeEnv::LayoutOnly scope(trace.env);
    CHECK(trace.env.guard(n) == 8);
    trace.check("m >= 3");
    CHECK(layout_guards(trace) == TextLines{"n == 8"});
  }
  CHECK(trace.guards().empty());
  {
    const ShapeEnv::Assume scope(trace.env, trace("m >= 4"));
    trace.env.guard_layout(n == 8);
  }
  CHECK(layout_guards(trace).size() == 1);
  CHECK_FALSE(trace.knows("m < 4 or n == 8"));
}
