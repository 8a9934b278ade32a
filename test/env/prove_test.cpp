#include <doctest/doctest.h>

#include <symshape/prove.hpp>

namespace symshape {
namespace {

TEST_CASE("a proof uses the guards so far, and adds none") {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 2, .hint = 48});
  const SymInt m = env.symbol("m", {.min = 2, .hint = 5});
  REQUIRE(env.guard(n % 8 == 0));
  REQUIRE(env.guard(m < 100));
  const Proof proof = prove(env, n + m >= 11, {.assumptions = {n < 64, m != 2}, .explain = true});
  CHECK(proof.verdict == Verdict::always);
  CHECK(proof.facts_used == std::vector<std::string>{"n % 8 == 0"});
  CHECK(proof.assumptions_used == std::vector<std::size_t>{1});
  CHECK(env.known(m != 2) == Truth::unknown);
  CHECK(env.guards().size() == 2);
}

TEST_CASE("witnesses are small even where the hints are not") {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 2, .hint = 4096});
  const Proof proof = prove(env, n > 20);
  REQUIRE(proof.verdict == Verdict::contingent);
  CHECK(std::get<SymInt>(proof.true_at.at(0).value).is(21));
  CHECK(std::get<SymInt>(proof.false_at.at(0).value).is(2));
}

TEST_CASE("assumptions that nothing meets are an error, and are forgotten") {
  ShapeEnv env;
  const SymInt n = env.unbacked("n", {.min = 0});
  CHECK_THROWS_AS(prove(env, n == 1, {.assumptions = {n > 5, n < 3}}), Error);
  CHECK(prove(env, n > 5).verdict == Verdict::contingent);
}

}  // namespace
}  // namespace symshape
