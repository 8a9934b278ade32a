#include <optional>
#include <symshape/inspect.hpp>

#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

bool all_accept(const std::vector<Guard>& guards, const Assignment& at) {
  return std::all_of(guards.begin(), guards.end(),
                     [&](const Guard& g) { return accepts(g.condition, at); });
}

}  // namespace

TEST_CASE("a transaction that is not committed leaves no trace") {
  Trace trace;
  trace.size("n", 24);
  {
    const ShapeEnv::Transaction transaction(trace.env);
    trace.guard("n % 8 == 0");
    trace.env.new_size(SizePolicy::duck, {.hint = 7});
    trace.env.bind(Source::named("x"), 3);
    CHECK(trace.guards().size() == 1);
  }
  CHECK(trace.guards().empty());
  CHECK(trace.env.bindings().empty());
  CHECK_FALSE(trace.knows("n % 8 == 0"));
  CHECK(trace.env.new_size(SizePolicy::dynamic, {.hint = 9}).str() == "s0");
  CHECK(trace.env.new_size(SizePolicy::duck, {.hint = 7}).str() == "s1");
}

TEST_CASE("a transaction is a checkpoint, and an outer one undoes what an inner one committed") {
  Trace trace;
  trace.size("n", 24);
  ShapeEnv::Transaction outer(trace.env);
  {
    ShapeEnv::Transaction inner(trace.env);
    trace.guard("n > 4");
    inner.commit();
    CHECK(error_kind_of([&] { outer.roll_back(); }) == "misuse");
  }
  CHECK(trace.guards() == TextLines{"n >= 5"});
  outer.roll_back();
  trace.guard("n > 3");
  CHECK(trace.guards() == TextLines{"n >= 4"});
}

TEST_CASE("an assumption holds even against the hints, and its guards survive under it") {
  Trace trace;
  trace.size("n", 5);
  {
    const ShapeEnv::Assume large(trace.env, trace("n > 10"));
    CHECK(trace.guard("n > 6"));
    trace.check("n % 2 == 0");
    trace.count("made");
  }
  CHECK_FALSE(trace.guard("n > 100"));
  CHECK_FALSE(trace.knows("n % 2 == 0"));
  CHECK(trace.knows("n != 11 and made >= 0"));
  for (const std::int64_t n : {5, 9, 11, 12})
    CHECK(all_accept(trace.env.guards(), {{"n", n}}) == (n != 11));
}

TEST_CASE("a number guarded under an assumption is one that the assumption allows") {
  Trace trace;
  const SymInt n = trace.size("n", 5);
  std::int64_t value = 0;
  {
    const ShapeEnv::Assume large(trace.env, n > 10);
    value = trace.env.guard(n);
  }
  CHECK(value > 10);
  CHECK(all_accept(trace.env.guards(), {{"n", 5}}));
  CHECK(all_accept(trace.env.guards(), {{"n", value}}));
  CHECK_FALSE(all_accept(trace.env.guards(), {{"n", value + 1}}));
}

TEST_CASE("under an unbacked assumption a branch stays a guard, and a check becomes an assertion") {
  Trace trace;
  trace.size("n", 5);
  trace.count("u");
  {
    const ShapeEnv::Assume some(trace.env, trace("u > 0"));
    trace.guard("n < 9");
    trace.check("n % 2 == 0");
  }
  CHECK(trace.guards() == TextLines{"n <= 8"});
  CHECK(all_accept(trace.env.asserts(), {{"n", 5}, {"u", 0}}));
  CHECK_FALSE(all_accept(trace.env.asserts(), {{"n", 5}, {"u", 1}}));
  CHECK(error_kind_of([&] { const ShapeEnv::Assume never(trace.env, trace("u < 0")); }) ==
        "contradiction");
}

TEST_CASE("suppressed guards answer from the hints and are forgotten") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  {
    const ShapeEnv::SuppressGuards quiet(trace.env);
    CHECK(trace.guard("n > 4"));
    CHECK(trace.env.guard(n) == 24);
    trace.check("n % 8 == 0");
    CHECK_FALSE(trace.env.try_check(n == 3));
  }
  CHECK(trace.guards().empty());
  trace.guard("n > 4");
  trace.check("n % 8 == 0");
  CHECK(trace.guards() == TextLines{"n % 8 == 0"});
}

TEST_CASE("a frozen environment answers what it knows, and refuses to learn") {
  Trace trace;
  trace.size("n", 24);
  trace.guard("n % 8 == 0");
  trace.env.freeze();
  CHECK(trace.guard("n % 4 == 0"));
  CHECK(error_kind_of([&] { trace.guard("n > 16"); }) == "misuse");
  CHECK_FALSE(trace.knows("n > 16"));
}

TEST_CASE("after random calls in random scopes, the lists accept just where the answers hold") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    RandomTrees trees(seed, {.bit_operations = false, .huge_constants = false});
    Trace trace({.use_smt = false});
    for (const char* name : {"a", "b", "c"}) {
      trace.env.symbol(name, {.min = -3, .max = 4, .hint = trees.random.between(-3, 4)});
    }
    struct Claim {
      std::optional<Tree> under;
      Tree condition;
      bool value;
    };
    std::vector<Claim> claims;
    for (int call = 0; call < 5; ++call) {
      Claim claim{std::nullopt, trees.condition(3), true};
      if (trees.random.one_in(3)) claim.under = trees.condition(2);
      ShapeEnv::Transaction transaction(trace.env);
      const std::string error = error_kind_of([&] {
        std::optional<ShapeEnv::Assume> scope;
        if (claim.under) scope.emplace(trace.env, trace(claim.under->text()));
        if (trees.random.one_in(3)) return trace.check(claim.condition.text());
        claim.value = trace.guard(claim.condition.text());
      });
      REQUIRE((error == "no error" || error == "contradiction" || error == "arithmetic"));
      if (error != "no error" || trees.random.one_in(4)) continue;
      transaction.commit();
      claims.push_back(std::move(claim));
    }
    const std::vector<Guard> guards = trace.env.guards();
    for (int sample = 0; sample < 60; ++sample) {
      NamedValues point;
      Assignment at;
      for (const SymbolInfo& symbol : trace.env.symbols()) {
        const std::int64_t value = sample == 0 ? *symbol.spec.hint : trees.random.between(-3, 4);
        point[symbol.name] = value;
        at.push_back({symbol.name, value});
      }
      const bool expected = std::all_of(claims.begin(), claims.end(), [&](const Claim& claim) {
        if (claim.under && claim.under->value(point) != 1) return true;
        return claim.condition.value(point) == (claim.value ? 1 : 0);
      });
      CAPTURE(str(at));
      REQUIRE(all_accept(guards, at) == expected);
      REQUIRE((expected || sample > 0));
    }
  }
}

TEST_CASE("no side is guessed of a condition that is too large to compute at the hints") {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 1, .hint = 100'000});
  const SymBool huge = pow(SymInt(2), n) == env.symbol("m", {.hint = 5});
  CHECK(error_kind_of([&] { const ShapeEnv::Assume scope(env, huge); }) == "limit");
  const ShapeEnv::Assume scope(env, env.unbacked("u") > 0);
  CHECK(error_kind_of([&] { env.guard(huge); }) == "limit");
}
