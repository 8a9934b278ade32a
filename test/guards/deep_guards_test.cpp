#include <doctest/doctest.h>

#include <symshape/compile.hpp>
#include <symshape/prove.hpp>
#include <symshape/stored.hpp>
#include <tuple>

#include "support/small_stack.hpp"
#include "support/trace.hpp"

namespace symshape::test {
namespace {

TEST_CASE("the deepest expressions are decided, minimised, stored and emitted on a small stack") {
  on_a_small_stack([] {
    for (const auto& [before, after, levels] : {std::tuple("(", " + 1) // b", 95),
                                                {"max(min(", ", a + b), b * b) + 1", 60},
                                                {"(", " ^ b) + 1", 95},
                                                {"math.floor(", " * 1.5) + b", 45}}) {
      std::string text = "a";
      for (int i = 0; i < levels; ++i) text = before + text + after;
      CAPTURE(before);
      Trace trace;
      trace.size("a", 7);
      trace.size("b", 3);
      const SymBool deep = trace(text + " != a + 1");
      CHECK(prove(trace.env, deep).verdict != Verdict::never);
      CHECK(trace.env.guard(deep));
      CHECK(from_stored(to_stored(trace.env))->guards().size() == trace.guards().size());
      CHECK(!emit_c(trace.env, scalar_signature(trace.env)).empty());
    }
  });
}

}  // namespace
}  // namespace symshape::test
