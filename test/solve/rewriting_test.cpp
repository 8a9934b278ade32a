// Rewriting ends: a result is its own result, and new facts do not make it grow without bound.

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "solve/minimise/minimise.hpp"
#include "support/knowledge.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

TEST_CASE("a quotient is not rewritten in terms of itself") {
  CHECK(Knowledge({"a % (b * (a // b)) == 0"}).simplified("a // b") == "a // b");
  Knowledge sizes({"a >= 2", "b >= 2"});
  CHECK(sizes.simplified("a // (b * (a // b))") == "1");
  CHECK(sizes.simplified("a % (b * (a // b))") == "a % b");
}

/// Products and divisions that share their parts, as the sizes of nested views do.
std::vector<std::string> entangled_parts(Random& random) {
  std::vector<std::string> parts = {"a", "b", "c", "a", "(a // b)"};
  while (parts.size() < 11) {
    const std::string x = parts[random.next() % parts.size()];
    const std::string y = parts[random.next() % parts.size()];
    parts.push_back("(" +
                    random.pick<std::string>({x + " * " + y, x + " // " + y, "a // " + y,
                                              y + " * (" + x + " // " + y + ")"}) +
                    ")");
  }
  return parts;
}

TEST_CASE("rewriting ends under random facts of divisibility") {
  constexpr unsigned kShallow = 40;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::vector<std::string> parts = entangled_parts(random);
    Knowledge known;
    for (const char* name : {"a", "b", "c"}) {
      known.declare(name,
                    {.min = seed % 2 == 0 ? std::optional<detail::Integer>(1) : std::nullopt});
    }
    std::vector<detail::Expr> guards;
    for (int i = 0; i < 3; ++i) {
      const std::string x = random.one_in(2) ? "a" : parts[random.next() % parts.size()];
      const detail::Parsed guard =
          known.read.parse(x + " % " + parts[random.between(1, 10)] + " == 0");
      guards.push_back(known.read.arena.logical_and(guard.defined, guard.value));
    }
    for (const detail::MinimalGuard& guard : minimise(known.solver, guards, Effort::ranges)) {
      CHECK(guard.condition->depth < kShallow);
    }
    for (const detail::Expr guard : guards) known.solver.assume(guard);
    for (const std::string& part : parts) {
      detail::Expr value = known.read(part);
      for (int round = 0; round < 12; ++round) {
        // Each new fact makes the solver forget its results.
        const detail::Solver::Scope scope(known.solver);
        known.assume("a != 1000003");
        value = known.solver.simplify(value);
        CHECK(known.solver.simplify(value) == value);
      }
      CHECK(value->depth < kShallow);
    }
    CHECK_FALSE(known.solver.reserve().is_spent());
  }
}

}  // namespace
}  // namespace symshape::test
