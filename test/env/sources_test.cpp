#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("guards over sources state each binding once") {
  Trace trace;
  const Source x = Source::local("x");
  const SymInt rows = trace.env.new_size(SizePolicy::duck, {.hint = 6, .source = x.size(0)});
  trace.env.new_size(SizePolicy::duck, {.hint = 6, .source = x.size(1)});
  trace.env.bind(x.size(0), rows);
  trace.env.bind(x.size(1), rows);
  trace.env.bind(x.stride(0), rows);
  trace.env.bind(x.stride(1), 1);
  trace.env.guard(rows % 2 == 0);
  CHECK(TextLines(trace.env.source_guards()) ==
        TextLines{"L['x'].size(1) == L['x'].size(0)", "L['x'].stride(0) == L['x'].size(0)",
                  "L['x'].stride(1) == 1", "L['x'].size(0) % 2 == 0"});
}

TEST_CASE("a source bound to two values makes them equal") {
  Trace trace;
  const SymInt n = trace.size("n", 4);
  trace.env.bind(Source::named("x"), n);
  trace.env.bind(Source::named("x"), 4);
  CHECK(trace.guards() == TextLines{"n == 4"});
}

TEST_CASE("an ephemeral symbol gives way to what it equals, whichever is older") {
  Trace trace;
  const SymInt older = trace.env.ephemeral(8);
  const SymInt n = trace.size("n", 8);
  const SymInt newer = trace.env.ephemeral(16);
  trace.env.guard(newer > 9);
  trace.env.check(older == n && newer == 2 * n);
  CHECK(trace.guards() == TextLines{"n >= 5"});
  trace.env.settle_ephemerals();
  CHECK(trace.env.simplify(older + newer).identical(3 * n));
  CHECK(trace.env.symbols().size() == 1);
}

TEST_CASE("an ephemeral symbol that equals nothing stands for its hint") {
  Trace trace;
  const SymInt n = trace.size("n", 8);
  const SymInt loose = trace.env.ephemeral(3);
  trace.env.guard(n > loose);
  CHECK(trace.guards() == TextLines{"n >= 4"});
  CHECK_FALSE(trace.env.simplify(loose).is_concrete());
  trace.env.settle_ephemerals();
  CHECK(trace.env.simplify(loose).is(3));
}

TEST_CASE("other conditions are minimised against the bounds, and not against the guards") {
  Trace trace;
  trace.size("n", 24);
  trace.guard("n % 8 == 0");
  const std::vector<Guard> others = {{trace("n != 1")}, {trace("n % 4 == 0"), "", "the exporter"}};
  CHECK(texts(trace.env.minimize(others)) == TextLines{"n % 4 == 0"});
  CHECK(trace.env.minimize(others)[0].origin == "the exporter");
}
