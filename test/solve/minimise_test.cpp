#include "solve/minimise/minimise.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "expr/evaluate.hpp"
#include "solve/explainer.hpp"
#include "solve/minimise/rewrites.hpp"
#include "support/expressions.hpp"
#include "support/random_expression.hpp"

namespace symshape::detail {
namespace {

using Lines = std::vector<std::string>;
using Places = std::vector<std::size_t>;

// Guards over `a`, `b` and `c`, which are at least `lowest`.
struct Guards {
  Guards(const Lines& texts, std::optional<Integer> lowest) {
    for (const char* name : {"a", "b", "c"}) solver.declare(read(name), {.min = lowest});
    for (const std::string& text : texts) {
      const Parsed parsed = read.parse(text);
      inputs.push_back(read.arena.logical_and(parsed.defined, parsed.value));
    }
  }

  Lines minimised() {
    Lines lines;
    for (const MinimalGuard& guard : minimise(solver, inputs))
      lines.push_back(print(guard.condition));
    return lines;
  }

  // Calls `visit` at each point of a small box from `low`.
  template <class Visit>
  void for_each_point(int low, int side, Visit visit) {
    for (int i = 0; i < side * side * side; ++i) {
      const test::NamedValues point{
          {"a", low + i % side}, {"b", low + i / side % side}, {"c", low + i / side / side}};
      for (const auto& [name, value] : point) at.assign(read.symbol(name), value);
      visit(point);
    }
  }

  test::Expressions read;
  Solver solver{read.arena};
  std::vector<Expr> inputs;
  Evaluator at;
};

Lines of_sizes(const Lines& texts) { return Guards(texts, 2).minimised(); }
Lines of_integers(const Lines& texts) { return Guards(texts, std::nullopt).minimised(); }

TEST_CASE("monotone guards become bounds") {
  CHECK(of_sizes({"(a + 1) // 2 != 1"}) == Lines{"a >= 3"});
  CHECK(of_sizes({"(a + 1) // 2 != 1", "(a + 3) // 4 != 1", "(a + 7) // 8 != 1"}) ==
        Lines{"a >= 9"});
  CHECK(of_sizes({"a * a + a <= 110"}) == Lines{"a <= 10"});
  CHECK(of_sizes({"a + a // 2 >= 15"}) == Lines{"a >= 10"});
  CHECK(of_sizes({"math.trunc(0.75 * a) >= 3"}) == Lines{"a >= 4"});
  CHECK(of_sizes({"a != 3", "a != 2", "a != 7"}) == Lines{"a >= 4", "a != 7"});
  CHECK(of_sizes({"a // 8 == 0"}) == Lines{"a <= 7"});
}

TEST_CASE("periodic guards become congruences") {
  CHECK(of_sizes({"a % 4 == 0", "a % 8 == 0"}) == Lines{"a % 8 == 0"});
  CHECK(of_sizes({"a % 4 == 0", "a % 6 == 0"}) == Lines{"a % 12 == 0"});
  CHECK(of_sizes({"(3 * a + 1) % 8 == 0"}) == Lines{"a % 8 == 5"});
  CHECK(of_sizes({"(7 - a % 7) % 7 > 0"}) == Lines{"a % 7 != 0"});
  CHECK(of_sizes({"a % 4 == 0", "a // 4 % 4 != 0"}) == Lines{"a % 4 == 0", "a % 16 != 0"});
}

TEST_CASE("equalities are solved and products are split") {
  CHECK(of_sizes({"a * c == b * c"}) == Lines{"a == b"});
  CHECK(of_sizes({"a <= b + c", "a >= b + c"}) == Lines{"a == b + c"});
  CHECK(of_sizes({"a >= 5", "a <= 5"}) == Lines{"a == 5"});
  CHECK(of_sizes({"a == b", "a * b == 49"}).size() == 2);
  CHECK(of_sizes({"(a // 2 - 1) * (b // 2 - 1) != 0"}) == Lines{"a >= 4", "b >= 4"});
  CHECK(of_sizes({"a == b * (a // b)"}) == Lines{"a % b == 0"});
  CHECK(of_sizes({"min(a // 4, b // 4) > 4"}) == Lines{"a >= 20", "b >= 20"});
}

TEST_CASE("a guard that divides by zero still rejects") {
  CHECK(of_integers({"a // a == 1"}) == Lines{"a != 0"});
  CHECK(of_integers({"b == 0 or a // b == 2"}) == Lines{"b == 0 or a // b == 2"});
  CHECK(of_integers({"a // 0 == 1"}) == Lines{"False"});
}

TEST_CASE("the domain of a power is stated, since Python does not raise outside it") {
  CHECK(of_integers({"3 ** a != b"}) == Lines{"a >= 0", "b != 3 ** a"});
  CHECK(of_sizes({"1 << a != b"}) == Lines{"b != 1 << a"});
}

TEST_CASE("a list that accepts everything is empty, and one that accepts nothing is False") {
  CHECK(of_sizes({"a * b != 1", "a % 8 < 8", "True"}).empty());
  CHECK(of_sizes({"b >= 3", "a % 2 == 0", "a % 4 == 1"}) == Lines{"False"});
}

TEST_CASE("background facts are used, and are left as they were") {
  Guards guards({"a % 2 == 0", "b >= 3"}, 2);
  guards.solver.assume(guards.read("a % 4 == 0"));
  CHECK(guards.minimised() == Lines{"b >= 3"});
  CHECK(guards.solver.facts().size() == 1);
}

TEST_CASE("a result knows its inputs, and an input what implies it") {
  Guards guards({"a * b > 1", "(b + 1) // 2 != 1", "a * b >= 6", "c == 4"}, 2);
  const std::vector<MinimalGuard> result = minimise(guards.solver, guards.inputs);
  REQUIRE(result.size() == 2);
  CHECK(result[0].inputs == Places{1});
  CHECK(result[1].inputs == Places{3});
  Explainer explainer(guards.solver, {result[0].condition, result[1].condition}, Effort::built_in);
  CHECK(explainer.needed_for(guards.inputs[0]).empty());
  CHECK(explainer.needed_for(guards.inputs[2]) == Places{0});
}

TEST_CASE("each guard rewrite fires, and keeps the value") {
  struct Case {
    const char* fact;
    const char* guard;
  };
  constexpr Case kCases[] = {
      {"True", "(a + 1) % 4 == 0"},
      {"a >= 0", "a * b + a > 0"},
      {"a < 0", "a * b + a >= 0"},
      {"True", "a * b != a"},
      {"a >= 0", "a // 2 != 0"},
      {"a <= b", "a >= b"},
      {"a <= b", "a != b"},
      {"True", "min(a, b) >= 1"},
      {"True", "max(a, 1) > 1"},
      {"True", "a == b * (a // b)"},
      {"b >= 0", "1 % b != 0"},
      {"b >= 0", "a // b >= 1"},
      {"b >= 0", "3 // b <= 1"},
      {"a <= 1", "a // 2 == 0"},
      {"a >= 1 and b >= 1", "a * b == 6 * (a // 2) * (b // 3)"},
      {"a >= 0 and b >= 1", "a * b == 6 * (a // 2) * (b // 3)"},
  };
  std::set<std::string_view> fired;
  for (const Case& example : kCases) {
    Guards guards({example.fact}, std::nullopt);
    REQUIRE(guards.solver.assume(guards.inputs[0]));
    const Expr guard = guards.read(example.guard);
    for (const GuardRewrite& rewrite : guard_rewrites()) {
      const Expr result = rewrite.apply(guards.solver, guard);
      if (!result) continue;
      fired.insert(rewrite.name);
      INFO(rewrite.name, " on ", std::string(example.guard));
      guards.for_each_point(-4, 9, [&](const test::NamedValues&) {
        const std::optional<bool> before = guards.at.truth(guard);
        if (before && *guards.at.truth(guards.inputs[0]))
          REQUIRE(guards.at.truth(result) == before);
      });
    }
  }
  CHECK(fired.size() == guard_rewrites().size());
}

TEST_CASE("the printed result accepts just what random guards accept") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    test::RandomTrees random(seed, {.bit_operations = seed % 5 == 0, .huge_constants = false});
    const int lowest = random.random.pick({-3, 0, 1, 2});
    // Guards from a trace all hold at its hints.
    const test::NamedValues hints{{"a", lowest + 3}, {"b", lowest + 5}, {"c", lowest + 1}};
    std::vector<test::Tree> trees;
    Lines texts;
    for (std::uint64_t i = 0; i <= seed % 4; ++i) {
      test::Tree tree = random.condition(2 + seed % 3);
      if (tree.value(hints) == 0) tree = {"not", {tree}};
      texts.push_back(trees.emplace_back(tree).text());
    }
    Guards guards(texts, lowest < 0 ? std::nullopt : std::optional<Integer>(lowest));
    std::vector<Parsed> outputs;
    for (const std::string& text : guards.minimised()) outputs.push_back(guards.read.parse(text));
    CAPTURE(seed);
    guards.for_each_point(lowest, 7, [&](const test::NamedValues& point) {
      const bool expected = std::all_of(trees.begin(), trees.end(), [&](const test::Tree& tree) {
        return tree.value(point) == 1;
      });
      const bool actual = std::all_of(outputs.begin(), outputs.end(), [&](const Parsed& output) {
        return guards.at.truth(output.defined) == true && guards.at.truth(output.value) == true;
      });
      REQUIRE(actual == expected);
    });
  }
}

}  // namespace
}  // namespace symshape::detail
