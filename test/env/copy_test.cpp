#include <thread>

#include "support/errors.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE("trials are undone, and a copy takes its own guards") {
  int fitting = 0;
  ShapeEnv env;
  SymInt rows = env.symbol("rows", {.min = 2, .hint = 48});
  for (int tile = 2; tile <= 64; ++tile) {
    ShapeEnv::Transaction trial(env);  // Undone at the end of each turn, and its memory comes back.
    fitting += env.guard(rows % tile == 0) ? 1 : 0;
  }

  std::unique_ptr<ShapeEnv> other = env.copy();
  SymInt own = other->carry(rows);
  other->guard(own % 16 == 0);  // A guard of the copy alone.
  SymInt tiles = env.carry(floordiv(own, 16));

  CHECK(fitting == 9);
  CHECK(env.hint(tiles) == 3);
  CHECK(env.guards().empty());
  CHECK(other->guards().size() == 1);
}

TEST_CASE("a copy knows what the original does, and goes its own way") {
  auto trace = std::make_unique<Trace>();
  const SymInt n = trace->size("n", 24, Source::named("x").size(0));
  const SymInt u = trace->env.unbacked("", {.min = 0, .max = n});
  trace->env.bind(Source::named("x").stride(0), 2 * n);
  trace->guard("n % 4 == 0");
  trace->env.guard_layout(n < 100);
  trace->env.rename(u, trace->count("kept"));
  trace->check("kept != 1");
  const std::vector<std::string> lines = trace->env.source_guards();

  const std::unique_ptr<ShapeEnv> copy = trace->env.copy();
  const SymInt own = copy->carry(n);
  CHECK(copy->simplify(copy->carry(u)).str() == "kept");
  CHECK(error_kind_of([&] { copy->guard(n > 3); }) == "misuse");
  trace->guard("n % 3 == 0");
  trace.reset();

  CHECK(copy->source_guards() == lines);
  CHECK(copy->find_symbol("u0")->spec.max->identical(own));
  CHECK(copy->known(own % 2 == 0 && copy->parse_bool("kept <= n")) == Truth::yes);
  CHECK(copy->known(own % 3 == 0) == Truth::unknown);
  CHECK(copy->guard(own % 8 == 0));
  CHECK(texts(copy->size_guards()) == TextLines{"n % 8 == 0"});
  CHECK(texts(copy->asserts()) == TextLines{"kept != 1"});
  CHECK(copy->unbacked("").str() == "u1");
}

TEST_CASE("values are carried in any direction, but not over different symbols of one name") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  const std::unique_ptr<ShapeEnv> left = trace.env.copy();
  const std::unique_ptr<ShapeEnv> right = trace.env.copy();
  const SymInt made = left->parse_int("n // 2 + n * n");
  CHECK(trace.env.carry(made).identical(floordiv(n, 2) + n * n));
  CHECK(right->copy()->carry(made).str() == made.str());
  CHECK(right->carry(left->parse_bool("7 // (n - 3) > 1"))
            .identical(right->parse_bool("7 // (n - 3) > 1")));
  CHECK(right->carry(left->parse_float("n / 3")).str() == "n / 3");

  const SymInt fresh = left->unbacked("");
  CHECK(error_kind_of([&] { right->carry(fresh); }) == "invalid_argument");
  right->unbacked("");
  CHECK(error_kind_of([&] { right->carry(fresh); }) == "invalid_argument");

  Trace stranger;
  const SymInt namesake = stranger.size("n", 5);
  CHECK(stranger.env.carry(n + 1).identical(namesake + 1));
}

TEST_CASE("a copy keeps what an open transaction has learnt, and is refused in an assumption") {
  Trace trace;
  trace.size("n", 24);
  std::unique_ptr<ShapeEnv> copy;
  {
    const ShapeEnv::Transaction undone(trace.env);
    trace.guard("n > 10");
    copy = trace.env.copy();
  }
  CHECK(texts(copy->guards()) == TextLines{"n >= 11"});
  const ShapeEnv::Assume scope(trace.env, trace("n < 9"));
  CHECK(error_kind_of([&] { trace.env.copy(); }) == "misuse");
}

TEST_CASE("a copy works on another thread while the original is busy") {
  Trace trace;
  const SymInt n = trace.size("n", 24);
  const SymInt area = n * n;
  const std::unique_ptr<ShapeEnv> copy = trace.env.copy();
  int proved = 0;
  std::thread other([&] {
    for (int i = 0; i < 200; ++i) proved += copy->known(copy->carry(area) + i >= 4) == Truth::yes;
  });
  for (int i = 0; i < 200; ++i) CHECK(trace.env.hint(area + i) == 576 + i);
  other.join();
  CHECK(proved == 200);
}
