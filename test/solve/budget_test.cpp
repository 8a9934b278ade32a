#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "expr/evaluate.hpp"
#include "solve/minimise/minimise.hpp"
#include "support/knowledge.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

using detail::Reserve;

TEST_CASE("a call that has spent its budget leaves questions open, and the next answers them") {
  Knowledge known({"a == b + 1", "b < c", "c < d"});
  {
    const Reserve::Call call(known.solver.reserve(), 0);
    CHECK(known.decide("a < d") == Truth::unknown);
    CHECK(known.simplified("b - a") == "b - a");
  }
  CHECK(known.decide("a < d") == Truth::yes);
  CHECK(known.simplified("b - a") == "-1");
}

TEST_CASE("after hard questions have emptied the reserve, each new one still gets a share") {
  Knowledge known({"a < b", "b < c"});
  {
    const Reserve::Question hard(known.solver.reserve());
    known.solver.reserve().charge(10 * detail::kCallTicks);
  }
  CHECK(known.decide("a + 2 <= c") == Truth::yes);
  CHECK(known.prove("x**3 + y**3 != z**3 or x*y*z == 0", Effort::full).conclusion ==
        detail::Conclusion::unknown);
  CHECK(known.solver.reserve().left() < 10 * detail::kQuestionTicks);
}

TEST_CASE("a product that is too large to multiply out is not given to Z3") {
  Knowledge known({"a >= 2", "b >= 2", "c >= 2"});
  const Reserve::Call call(known.solver.reserve());
  CHECK(known.prove("(a + b + c)**16 > a**16 + b**16 + c**16", Effort::full).conclusion !=
        detail::Conclusion::never);
  CHECK_FALSE(known.solver.reserve().is_spent());
}

TEST_CASE("wherever the budget ends, facts, answers and minimised lists stay right") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    RandomTrees trees(seed, {.bit_operations = false, .huge_constants = false});
    Knowledge known;
    std::vector<Tree> texts;
    std::vector<detail::Expr> conditions;
    for (int i = 0; i < 3; ++i) {
      const detail::Parsed parsed = known.read.parse(texts.emplace_back(trees.condition(3)).text());
      conditions.push_back(known.read.arena.logical_and(parsed.defined, parsed.value));
    }
    const detail::Ticks ticks = trees.random.between(0, 1 << trees.random.between(6, 14));
    std::vector<detail::MinimalGuard> shorter;
    {
      const Reserve::Call call(known.solver.reserve(), ticks);
      shorter = minimise(known.solver, conditions);
    }
    const Reserve::Call call(known.solver.reserve(), ticks);
    const bool consistent =
        known.solver.assume(conditions[0]) && known.solver.assume(conditions[1]);
    const Truth answer = known.solver.decide(conditions[2], Effort::built_in);
    detail::Evaluator at;
    for (int code = 0; code < 64; ++code) {
      const NamedValues point{{"a", code % 4 - 1}, {"b", code / 4 % 4 - 1}, {"c", code / 16 * 2}};
      for (const auto& [name, value] : point) at.assign(known.read.symbol(name), value);
      const auto accepts = [&](const Tree& text) { return text.value(point) == 1; };
      CHECK(std::ranges::all_of(texts, accepts) ==
            std::ranges::all_of(shorter, [&](const detail::MinimalGuard& guard) {
              return at.truth(guard.condition) == true;
            }));
      if (!accepts(texts[0]) || !accepts(texts[1])) continue;
      CHECK(consistent);
      CHECK(answer != (accepts(texts[2]) ? Truth::no : Truth::yes));
    }
  }
}

std::vector<std::string> shortened(const std::string& text) {
  Knowledge known;
  const detail::Parsed parsed = known.read.parse(text);
  for (const detail::Expr symbol : known.read.arena.symbols())
    known.solver.declare(symbol, {.min = 0});
  const detail::Expr condition = known.read.arena.logical_and(parsed.defined, parsed.value);
  std::vector<std::string> lines;
  for (const detail::MinimalGuard& guard : minimise(known.solver, {&condition, 1})) {
    lines.push_back(print(guard.condition));
  }
  return lines;
}

TEST_CASE("a minimised list is never longer than its input") {
  std::string divisions = "s0 // (s1 - 3) >= 4";
  for (int i = 1; i < 64; ++i) {
    divisions += " or s" + std::to_string(i) + " // (s" + std::to_string(i + 1) + " - 3) >= 4";
  }
  CHECK(shortened(divisions) == std::vector{divisions});
  CHECK(shortened("min(a, b, c) >= 8") == std::vector<std::string>{"min(a, b, c) >= 8"});
  CHECK(shortened("min(a, b) >= 8 and a != 8") == std::vector<std::string>{"b >= 8", "a >= 9"});
}

}  // namespace
}  // namespace symshape::test
