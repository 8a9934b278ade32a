#include <doctest/doctest.h>

#include "expr/evaluate.hpp"
#include "expr/substitute.hpp"
#include "support/expressions.hpp"
#include "support/random_expression.hpp"

namespace symshape::detail {
namespace {

constexpr std::uint64_t kSamples = 1500;
constexpr int kPoints = 6;

struct Sample {
  explicit Sample(std::uint64_t seed)
      : trees(seed),
        tree(seed % 2 == 0 ? trees.integer(2 + seed % 3) : trees.condition(2 + seed % 3)),
        text(tree.text()),
        parsed(read.parse(text)) {}

  test::NamedValues move_to_next_point() {
    test::NamedValues point = trees.point();
    for (const auto& [name, value] : point) evaluator.assign(read.symbol(name), value);
    return point;
  }

  test::RandomTrees trees;
  test::Tree tree;
  std::string text;
  test::Expressions read;
  Parsed parsed;
  Evaluator evaluator;
};

TEST_CASE("canonical form keeps the value, and `defined` says exactly where there is one") {
  for (std::uint64_t seed = 0; seed < kSamples; ++seed) {
    Sample sample(seed);
    CAPTURE(seed);
    CAPTURE(sample.text);
    for (int i = 0; i < kPoints; ++i) {
      const auto expected = sample.tree.value(sample.move_to_next_point());
      REQUIRE(sample.evaluator.truth(sample.parsed.defined) == expected.has_value());
      if (expected) REQUIRE(sample.evaluator.integer(sample.parsed.value) == expected);
    }
  }
}

TEST_CASE("printed text has the value of its node, and none where `definedness` fails") {
  for (std::uint64_t seed = 0; seed < kSamples; ++seed) {
    Sample sample(seed);
    const std::string printed = print(sample.parsed.value);
    CAPTURE(seed);
    CAPTURE(printed);
    const Parsed again = sample.read.parse(printed);
    const Expr defined = definedness(sample.read.arena, sample.parsed.value);
    for (int i = 0; i < kPoints; ++i) {
      sample.move_to_next_point();
      const auto expected = sample.evaluator.integer(sample.parsed.value);
      REQUIRE(sample.evaluator.truth(defined) == expected.has_value());
      REQUIRE(sample.evaluator.truth(again.defined) == expected.has_value());
      if (expected) REQUIRE(sample.evaluator.integer(again.value) == expected);
    }
  }
}

TEST_CASE("substituting every symbol by its value gives the value") {
  for (std::uint64_t seed = 0; seed < kSamples; ++seed) {
    Sample sample(seed);
    CAPTURE(seed);
    CAPTURE(sample.text);
    const test::NamedValues point = sample.move_to_next_point();
    const auto expected = sample.tree.value(point);
    if (!expected) continue;
    Arena& arena = sample.read.arena;
    Expr result = sample.parsed.value;
    for (const auto& [name, value] : point) {
      result = substitute(arena, result, sample.read.symbol(name), arena.integer(value));
      REQUIRE(result != nullptr);
    }
    REQUIRE(result->is_constant());
    REQUIRE(result->value == *expected);
  }
}

TEST_CASE("building a node again from its operands gives the same node") {
  for (std::uint64_t seed = 0; seed < kSamples; ++seed) {
    Sample sample(seed);
    CAPTURE(sample.text);
    const Expr node = sample.parsed.value;
    REQUIRE(sample.read.arena.rebuild(node, node->operands()) == node);
  }
}

}  // namespace
}  // namespace symshape::detail
