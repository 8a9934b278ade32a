#include <doctest/doctest.h>

#include <symshape/inspect.hpp>
#include <symshape/prove.hpp>
#include <symshape/simplify.hpp>
#include <symshape/source_text.hpp>

#include "support/errors.hpp"
#include "support/trace.hpp"

namespace symshape::test {
namespace {

TextLines simplified_list(ShapeEnv& env, std::initializer_list<std::string_view> guards) {
  std::vector<SymBool> conditions;
  for (const std::string_view guard : guards)
    conditions.push_back(parse_declaring(env, guard, {.min = 0}));
  TextLines lines;
  for (const SimplifiedGuard& guard : simplify_guards(env, conditions).guards) {
    lines.push_back(guard.text);
  }
  return lines;
}

Verdict verdict_on(std::string_view query, const SymbolSpec& bounds) {
  ShapeEnv env({.use_smt = false});
  return prove(env, parse_declaring(env, query, bounds)).verdict;
}

TEST_CASE("a guard on a zero tells the two zeros apart") {
  for (const double zero : {0.0, -0.0}) {
    ShapeEnv env;
    env.guard(env.float_symbol("x", {.hint = zero}));
    SymBool all = true;
    for (const Guard& guard : env.guards()) all = all && guard.condition;
    CHECK(accepts(all, {{"x", zero}}));
    CHECK_FALSE(accepts(all, {{"x", -zero}}));
  }
}

TEST_CASE("a float that may overflow is guarded, and one that cannot is not") {
  Trace trace;
  const SymFloat x = trace.env.float_symbol("x", {.min = 0.0, .hint = 1.0});
  const SymFloat y = trace.env.float_symbol("y", {.min = 0.0, .max = 4.0, .hint = 1.0});
  trunc(to_float(trace.size("n", 8)) * y);
  CHECK(trace.guards().empty());
  trunc(x * 1e308);
  CHECK(trace.guards() == TextLines{"abs(x * 1e+308) < math.inf"});
}

TEST_CASE("simplifying and proving do not step over an overflow") {
  ShapeEnv env;
  env.float_symbol("x", {.min = 0.0});
  CHECK(simplified_list(env, {"int(x * 1e308) >= 0"}) == TextLines{"abs(x * 1e+308) < math.inf"});
  CHECK(prove(env, env.parse_bool("0 * int(x * 1e308) == 0 and x < 5")).verdict == Verdict::always);
}

TEST_CASE("same padding needs only lower bounds, however large the sizes may be") {
  Trace trace;
  SymInt sides[] = {trace.size("h", 224), trace.size("w", 256)};
  for (const int kernel : {3, 3, 5, 3, 5}) {
    for (SymInt& side : sides) {
      const SymInt padded = side + max((ceil(truediv(side, 2)) - 1) * 2 + kernel - side, 0);
      trace.env.check(padded >= kernel);
      side = floordiv(padded - kernel, 2) + 1;
      CHECK(trace.env.guard(side != 1));
    }
    CHECK(trace.env.guard(sides[0] * sides[1] > sides[1]));
  }
  CHECK(trace.guards() == TextLines{"h >= 33", "w >= 33"});
}

TEST_CASE("rounded floats are proved in integers while they are exact, and by their error above") {
  CHECK(verdict_on("math.ceil(n / 2) < n", {.min = 2}) == Verdict::always);
  CHECK(verdict_on("n > 2**52 or math.ceil(n / 2) == (n + 1) // 2", {.min = 2}) == Verdict::always);
  CHECK(verdict_on("math.ceil(n / 2) == (n + 1) // 2", {.min = 2}) == Verdict::contingent);
  CHECK(verdict_on("math.floor((n - 3) / 2 + 1) <= n", {.min = 1}) == Verdict::always);
  CHECK(verdict_on("round(n * 1.5) >= n", {.min = 0}) == Verdict::always);
  CHECK(verdict_on("int(n * 0.7) < n", {.min = 1}) == Verdict::always);
  const SymbolSpec large{.min = 0, .max = std::int64_t{1} << 40};
  CHECK(verdict_on("round(n / 2) + round((n + 2) / 2) == n + 1", large) == Verdict::always);
  CHECK(verdict_on("int(math.sqrt(n * n)) == n", large) == Verdict::always);
  CHECK(verdict_on("int(math.sqrt((n + 2) ** 2)) == n + 2", large) == Verdict::always);
  CHECK(verdict_on("int(math.sqrt(n * n)) == n", {.min = 0}) == Verdict::contingent);
  CHECK(verdict_on("int((n * n) ** 0.5) == n", {.min = 0, .max = 1 << 26}) == Verdict::always);
}

TEST_CASE("a condition on a logarithm is one on its argument") {
  ShapeEnv env;
  CHECK(simplified_list(env, {"int(math.log2(n)) == 7"}) == TextLines{"n // 128 == 1"});
  CHECK(simplified_list(env, {"math.ceil(math.log2(n)) > 4"}) == TextLines{"n >= 17"});
}

TEST_CASE("simplifying leaves a shift no harder to compute than it was") {
  ShapeEnv env;
  CHECK(simplified_list(env, {"a >> b >= 1"}) == TextLines{"a >> b >= 1"});
  CHECK(simplified_list(env, {"(1 << min(b, 66)) + b <= a", "a <= 763"}) ==
        TextLines{"a <= 763", "b + (1 << min(b, 66)) <= a"});
  CHECK(verdict_on("a >> b <= a", {.min = 0}) == Verdict::always);
  CHECK(verdict_on("a >> b == a // 2 ** b", {.min = 0}) == Verdict::always);
}

TEST_CASE("text may name a number by its source, in PyTorch's spelling or ours") {
  Trace trace;
  const Source x = Source::local("x");
  const SymInt rows = trace.size("rows", 8, x.size(0));
  trace.size("columns", 8, Source::named("y").size(1));
  trace.env.bind(x.stride(0), rows * 4);
  for (const char* text : {"L['x'].size()[0]", "L[\"x\"].size(0)", "L['x'].shape[0]"}) {
    CHECK(trace.env.parse_int(text).identical(rows));
  }
  CHECK(trace("L['x'].stride()[0] > y.size(1)").identical(trace("4 * rows > columns")));
  CHECK(
      error_of([&] { trace("y.size(2) > 1"); }).starts_with("syntax: unknown symbol `y.size(2)`"));
}

TEST_CASE("a log's names and sources can be declared as they are met") {
  ShapeEnv env;
  const SymBool guard = parse_declaring(env, "L['a]'].size()[1] < min(n, len(L['b']), int_oo)");
  CHECK(str_by_source(guard) == "L['a]'].size(1) < min(n, len(L['b']))");
  CHECK(env.parse_bool(str_by_source(guard)).identical(guard));
  CHECK(error_kind_of([&] { parse_declaring(env, "m < math.flor(n)"); }) == "syntax");
  CHECK(error_kind_of([&] { parse_declaring(env, "m < math.pi"); }) == "syntax");
  CHECK(env.symbols().size() == 3);
}

}  // namespace
}  // namespace symshape::test
