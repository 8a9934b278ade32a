#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "solve/audit.hpp"
#include "solve/z3_check.hpp"
#include "support/knowledge.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

using detail::Conclusion;
using detail::Integer;
using detail::Solver;

std::string link(int i, const char* relation) {
  return "u" + std::to_string(i) + relation + "u" + std::to_string(i + 1);
}

TEST_CASE("a fact becomes a bound on its symbol") {
  Knowledge known{"h >= 1", "(h + 1) // 2 != 1", "h % 4 == 0"};
  const detail::Range range = known.solver.range(known.read("h"));
  CHECK(range.lower() == Integer(4));
  CHECK(range.remainder(4) == 0);
  CHECK(known.decide("h // 2 >= 2", Effort::ranges) == Truth::yes);
  CHECK(known.simplified("max(1, 4 * (h // 4))") == "h");
}

TEST_CASE("an equality replaces a symbol without a hint, or else the newest") {
  Knowledge known;
  known.declare("u", {.min = 0});
  known.declare("a", {.min = 2, .hint = 6});
  known.declare("b", {.max = 9, .hint = 6});
  known.declare("v", {});
  REQUIRE(known.assume("a == b"));
  REQUIRE(known.assume("u == b + 1"));
  REQUIRE(known.assume("a == 2 * v"));
  CHECK(known.simplified("u") == "a + 1");
  CHECK(known.decide("a <= 8", Effort::ranges) == Truth::yes);
}

TEST_CASE("a roll-back forgets the facts and all that followed") {
  Knowledge known{"n >= 0"};
  {
    const Solver::Scope scope(known.solver);
    REQUIRE(known.assume("n == m + 1 and m >= 4"));
    CHECK(known.decide("n > m") == Truth::yes);
    CHECK(known.decide("n >= 5") == Truth::yes);
  }
  CHECK(known.decide("n > m") == Truth::unknown);
  CHECK(known.decide("n >= 5") == Truth::unknown);
  CHECK(known.solver.facts().size() == 1);
}

TEST_CASE("a fact that ranges rule out is refused and leaves no trace") {
  Knowledge known{"n >= 0"};
  CHECK_FALSE(known.assume("n >= 7 and n % 2 == 0 and n % 4 == 1"));
  CHECK(known.decide("n >= 7") == Truth::unknown);
}

TEST_CASE("facts that no values meet are a contradiction") {
  CHECK(Knowledge{"a < b", "b < c", "c < a"}.prove("a == 0").conclusion ==
        Conclusion::contradiction);
}

TEST_CASE("a repeat comes from the memo, and a contingent question from probing") {
  Knowledge known;
  known.declare("h", {.min = 1, .hint = 224});
  known.declare("w", {.min = 1, .hint = 224});
  for (int i = 0; i < 2; ++i) CHECK(known.decide("h * w != 1", Effort::full) == Truth::unknown);
  CHECK(known.solver.counts().probing == 1);
  CHECK(known.solver.counts().memo == 1);
  REQUIRE(known.assume("w > 1"));
  CHECK(known.decide("h * w != 1") == Truth::yes);
}

TEST_CASE(
    "a failed search for a proof is remembered, and does not stand for one for a refutation") {
  Knowledge known{"a >= 4", "b >= 4",
                  "(a // 4) * (b // 4) == 16 * ((a + 12) // 16) * ((b + 12) // 16)"};
  const detail::Expr claim = known.read("(a + 4) // 8 == a // 8");
  for (int i = 0; i < 2; ++i) CHECK_FALSE(known.solver.implies(claim, Effort::built_in));
  CHECK(known.solver.counts().memo == 1);
  known.solver.decide(claim, Effort::built_in);
  CHECK(known.solver.counts().memo == 1);
}

TEST_CASE("witnesses are small, and bind replaced and unrelated symbols") {
  Knowledge known{"a == b + 3", "b >= 2", "c > 40"};
  const detail::Judgement judgement = known.prove("a * a > 1000");
  REQUIRE(judgement.conclusion == Conclusion::contingent);
  REQUIRE(judgement.true_at.size() == 3);
  CHECK(judgement.true_at[0].integer == 32);
  CHECK(judgement.false_at[0].integer == 5);
  CHECK(judgement.false_at[2].integer == 41);
}

TEST_CASE("bounds and witnesses may pass 64 and 128 bits") {
  Knowledge known;
  known.declare("u", {.min = 0, .max = pow(Integer(2), 200)});
  CHECK(known.decide("u <= 2**200") == Truth::yes);
  CHECK(known.decide("u < 2**200") == Truth::unknown);
  CHECK(known.prove("u < 2**70").conclusion == Conclusion::contingent);
}

TEST_CASE("a long chain of facts is followed in any order") {
  constexpr int kLength = 1000;
  for (const char* relation : {" < ", " == 1 + "}) {
    for (const int stride : {1, kLength - 1, 377}) {
      Knowledge known;
      for (int i = 0; i <= kLength; ++i) known.declare("u" + std::to_string(i), {.min = 0});
      for (int i = 0; i < kLength; ++i) REQUIRE(known.assume(link(i * stride % kLength, relation)));
      CHECK(known.decide("abs(u1000 - u0) >= 1000", Effort::full) == Truth::yes);
      CHECK(known.decide("abs(u1000 - u0) > 1000", Effort::full) != Truth::yes);
    }
  }
}

TEST_CASE("a stated sum settles the bounds of a slice") {
  Knowledge known{"a >= 0", "b >= 1", "a + b <= n"};
  CHECK(known.simplified("max(0, min(a + b, n) - min(n, a))") == "b");
}

TEST_CASE("a maximum of hundreds of terms needs no search") {
  std::string list = "u0";
  std::string sum = "u0";
  Knowledge known;
  for (int i = 0; i < 300; ++i) {
    const std::string name = "u" + std::to_string(i);
    known.declare(name, {.min = 0});
    list += ", " + name;
    sum += " + " + name;
  }
  CHECK(known.proves("max(" + list + ") <= " + sum));
}

TEST_CASE("a proof names the facts that it needs") {
  Knowledge known{"a <= b", "x >= 3", "b <= c", "a <= d", "c <= 9"};
  CHECK(known.solver.facts_used(known.read("a <= 9")) == std::vector<std::size_t>{0, 2, 4});
}

TEST_CASE("an open question says which budget ran out") {
  Knowledge known{"a >= 1", "b >= 1", "c >= 1"};
  const detail::Judgement judgement = known.prove("a**3 + b**3 != c**3");
  CHECK(judgement.conclusion == Conclusion::unknown);
  CHECK(judgement.exhausted == detail::Exhausted::built_in);
}

TEST_CASE("a cancelled search throws, and the solver goes on") {
  Knowledge known{"a <= b", "b <= c"};
  detail::Cancellation cancellation;
  known.solver.options().cancellation = &cancellation;
  cancellation.request();
  CHECK_THROWS_AS(known.decide("a <= c"), Error);
  cancellation.clear();
  CHECK(known.decide("a <= c") == Truth::yes);
}

TEST_CASE("chains of equal symbols are followed rightly through any roll-backs") {
  constexpr std::int64_t kSymbols = 70;
  struct State {
    std::size_t mark = 0;
    std::vector<std::pair<std::int64_t, std::int64_t>> values;  // The oldest equal symbol, plus.
  };
  detail::Arena arena;
  detail::Solver solver(arena);
  Random random(1);
  State state;
  for (std::int64_t i = 0; i < kSymbols; ++i) {
    arena.symbol("s" + std::to_string(i));
    state.values.emplace_back(i, 0);
  }
  const std::vector<detail::Expr> s(arena.symbols().begin(), arena.symbols().end());
  std::vector<State> history{state};
  for (int step = 0; step < 4000; ++step) {
    const std::int64_t i = random.between(1, kSymbols - 1);
    if (random.one_in(40)) {
      history.resize(1 + random.next() % history.size());
      state = history.back();
      solver.roll_back(state.mark);
    } else if (state.values[i].first == i) {
      const std::int64_t offset = random.between(-3, 3);
      REQUIRE(solver.assume(arena.eq(s[i], arena.add(s[i - 1], offset))));
      const auto [root, base] = state.values[i - 1];
      for (auto& value : state.values) {
        if (value.first == i) value = {root, value.second + base + offset};
      }
      state.mark = solver.mark();
      history.push_back(state);
    } else {
      CAPTURE(step);
      const auto [root, offset] = state.values[i];
      REQUIRE(solver.simplify(s[i]) == arena.add(s[root], offset));
    }
  }
}

TEST_CASE("a request interrupts a listener, but only while that lives") {
  detail::Cancellation cancellation;
  int interrupts = 0;
  {
    const detail::Cancellation::Listener listener(cancellation, [&] { ++interrupts; });
    cancellation.request();
  }
  cancellation.request();
  CHECK(interrupts == 1);
  CHECK_THROWS_AS(detail::Cancellation::Listener(cancellation, [] {}), Error);
}

TEST_CASE("Z3 gets no huge numbers, and deep terms only in parts" *
          doctest::skip(!detail::has_z3())) {
  Expressions read;
  detail::SmtScript huge;
  huge.require(read("x * y == 2**1000 + 1"));
  CHECK(detail::check_with_z3(huge).outcome == detail::Outcome::unknown);
  std::string deep = "x";
  for (int i = 0; i < 50; ++i) deep = "(" + deep + " + 1 if x > " + std::to_string(i) + " else 0)";
  detail::SmtScript script;
  script.require(read("x == 100 and " + deep + " != 150"));
  CHECK(detail::check_with_z3(script).outcome == detail::Outcome::impossible);
}

TEST_CASE("Z3 reads division as Python does" * doctest::skip(!detail::has_z3())) {
  Expressions read;
  detail::SmtScript script;
  script.require(read("x == 7 and d == -2 and q == x // d and r == x % d"));
  const detail::Finding finding = detail::check_with_z3(script);
  REQUIRE(finding.outcome == detail::Outcome::found);
  const detail::Expr expected = read("q == -4 and r == -1");
  CHECK(detail::holds_at(finding.model, {&expected, 1}));
}

TEST_CASE("validation reports a claim that Z3 refutes" * doctest::skip(!detail::has_z3())) {
  Expressions read;
  const detail::Facts none(read.arena);
  CHECK_NOTHROW(detail::confirm_impossible(read.arena, none, read("n // 2 * 2 > n")));
  CHECK_THROWS_AS(detail::confirm_impossible(read.arena, none, read("n // 2 * 2 < n")), Error);
}

}  // namespace
}  // namespace symshape::test
