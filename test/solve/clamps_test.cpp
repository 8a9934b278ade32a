#include <doctest/doctest.h>

#include <string>

#include "expr/evaluate.hpp"
#include "support/knowledge.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

std::string collapsed(std::string_view text, std::string_view fact = "True") {
  Knowledge known;
  for (const char* name : {"s", "x", "w"}) known.declare(name, {.min = 0});
  known.assume(fact);
  return print(known.solver.collapse_clamps(known.read(text)));
}

TEST_CASE("nested clamps collapse") {
  CHECK(collapsed("max(s - 4, 0) - min(max(s - 4, 0), 1)") == "max(s - 5, 0)");
  CHECK(collapsed("min(min(s + x, 512) + x, 512)") == "min(s + 2 * x, 512)");
  CHECK(collapsed("w * min(s, 4) + w * min(max(s - 4, 0), 1) + 7") == "w * min(s, 5) + 7");
  CHECK(collapsed("max(min(max(s - 1, 0), 9) - 2, 0)").size() <= sizeof "max(min(s - 3, 7), 0)");
}

TEST_CASE("a collapsed clamp does not rest on facts, which a scope may take back") {
  CHECK(collapsed("max(s - 4, 0) - min(max(s - 4, 0), 1)", "s >= 9") == "max(s - 5, 0)");
}

std::string some_clamps(Random& random, int depth) {
  const std::string constant = std::to_string(random.between(-3, 5));
  if (depth == 0) return random.pick<std::string>({"a", "a", "b", "a + b", "a // 2", constant});
  const std::string inner = "(" + some_clamps(random, depth - 1) + ")";
  const std::string other = random.one_in(2) ? constant : some_clamps(random, 0);
  const std::string clamp = random.pick({"min(", "max("}) + inner + ", " + other + ")";
  return random.pick<std::string>({clamp, clamp + " + " + constant, inner + " - " + clamp,
                                   "2 * " + clamp + " - b", "b * " + inner + " + b * " + clamp});
}

TEST_CASE("collapsing keeps the value of random clamps") {
  int shortened = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::string text = some_clamps(random, static_cast<int>(random.between(2, 3)));
    const std::int64_t least = random.between(-3, 2);
    INFO(text, " from ", least);
    Knowledge known;
    for (const char* name : {"a", "b"}) known.declare(name, {.min = least});
    const detail::Expr original = known.read(text);
    const detail::Expr result = known.solver.collapse_clamps(original);
    shortened += result->weight < original->weight ? 1 : 0;
    detail::Evaluator point;
    bool agree = true;
    for (int code = 0; code < 12 * 12; ++code) {
      point.assign(known.read.symbol("a"), least + code % 12);
      point.assign(known.read.symbol("b"), least + code / 12);
      agree &= point.integer(result) == point.integer(original);
    }
    CHECK(agree);
  }
  CHECK(shortened >= 50);
}

}  // namespace
}  // namespace symshape::test
