#include <symshape/inspect.hpp>

#include "env/access.hpp"
#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

detail::Env& inside(ShapeEnv& env) { return detail::SymAccess::env(env); }

/// Builds about `megabytes` of values, in transactions that are rolled back.
void churn(ShapeEnv& env, SymInt size, int megabytes) {
  const SymInt huge = env.parse_int("2**13000");
  for (int i = 0; i < megabytes * 300; ++i) {
    const ShapeEnv::Transaction undone(env);
    static_cast<void>(size + (huge + i));
  }
}

}  // namespace

TEST_CASE("transactions that are rolled back give their memory back") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  const SymInt before = n * n + 1;
  trace.guard("n % 8 == 0");
  churn(trace.env, n, 30);
  CHECK(inside(trace.env).arena().bytes() < 10 << 20);
  CHECK(before.identical(n * n + 1));
  CHECK(trace.env.known(before > 64) == Truth::yes);
  CHECK(trace.guards() == TextLines{"n % 8 == 0"});
}

TEST_CASE("a value from a rolled-back transaction lasts if it is used, and else fails cleanly") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  trace.guard("n % 8 == 0");
  SymInt used;
  SymInt forgotten;
  SymInt over_undone_symbol;
  {
    const ShapeEnv::Transaction undone(trace.env);
    used = 3 * n;
    forgotten = 5 * n;
    over_undone_symbol = n + trace.count("u");
    trace.env.guards();
  }
  inside(trace.env).collect();
  CHECK(trace.env.hint(used) == 72);
  CHECK(error_kind_of([&] { over_undone_symbol.str(); }) == "misuse");
  churn(trace.env, n, 10);
  CHECK(used.identical(3 * n));
  CHECK(error_of([&] { trace.env.hint(forgotten); }) ==
        "misuse: a symbolic value was made in a transaction that was rolled back, and is gone");
  CHECK_FALSE(forgotten.identical(5 * n));
  CHECK(trace.env.guards()[0].condition.str() == "n % 8 == 0");
}

TEST_CASE("an environment that a transaction has filled works again once that is rolled back") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  const SymInt huge = trace.env.parse_int("2**13000");
  CHECK(error_kind_of([&] {
          const ShapeEnv::Transaction undone(trace.env);
          for (int i = 0; i < 1'000'000; ++i) static_cast<void>(huge + i);
        }) == "limit");
  CHECK(trace.env.guard(n % 5 == 4));
}

TEST_CASE("giving memory back inside open scopes changes no answer and no guard") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const auto run = [&](bool collects) {
      Random random(seed);
      Trace trace{{.use_smt = false}};
      std::vector<SymInt> values{trace.size("a", 12), trace.size("b", 5), trace.count("u")};
      std::vector<std::string> answers;
      const auto value = [&] { return values[random.next() % values.size()]; };
      const auto condition = [&] {
        const SymInt x = value();
        const SymInt y = value() + random.between(-2, 2);
        return random.pick({x <= y, x == y, x % 4 == 0});
      };
      const auto steps = [&](const auto& self, int depth) -> void {
        for (int step = 0; step < 5; ++step) {
          if (random.one_in(2) && collects) inside(trace.env).collect();
          const std::int64_t choice = random.between(0, depth < 2 ? 5 : 3);
          const SymBool asked = condition();
          if (choice == 0) values.push_back(value() + random.between(1, 3) * values[step % 3]);
          if (choice == 1) answers.emplace_back(trace.env.guard_or(asked, true) ? "yes" : "no");
          if (choice == 2) answers.emplace_back(trace.env.try_check(asked) ? "holds" : "fails");
          if (choice == 3) answers.emplace_back(1, char('0' + int(trace.env.known(asked))));
          if (choice == 4) {
            ShapeEnv::Transaction scope(trace.env);
            self(self, depth + 1);
            if (random.one_in(3)) scope.commit();
          }
          if (choice == 5 && trace.env.known(asked) == Truth::unknown) {
            const ShapeEnv::Assume scope(trace.env, asked);
            self(self, depth + 1);
          }
        }
      };
      steps(steps, 0);
      for (std::int64_t point = 0; point < 16; ++point) {
        const Assignment at{{"a", 2 + point}, {"b", 2 + point % 5}, {"u", point % 7}};
        bool accepted = true;
        for (const Guard& guard : trace.env.guards()) accepted &= accepts(guard.condition, at);
        for (const Guard& guard : trace.env.asserts()) accepted &= accepts(guard.condition, at);
        answers.emplace_back(accepted ? "accepted" : "rejected");
      }
      return TextLines(answers);
    };
    CAPTURE(seed);
    CHECK(run(true) == run(false));
  }
}
