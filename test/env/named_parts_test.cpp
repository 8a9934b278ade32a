#include <algorithm>
#include <symshape/inspect.hpp>
#include <symshape/named_parts.hpp>

#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

SymInt halved_often(SymInt x, SymInt k, int times) {
  for (int i = 0; i < times; ++i) x = x - min(k, floordiv(x, 2));
  return x;
}

}  // namespace

TEST_CASE("named parts keep a repeated step short") {
  ShapeEnv env;
  const SymInt x = env.unbacked("x");
  const SymInt k = env.unbacked("k");
  CHECK(str_with_parts(env, halved_often(x, k, 1)) == "x - min(k, x // 2)");
  CHECK(str_with_parts(env, halved_often(x, k, 3), {.longest = 40}) ==
        "t0 = x - min(k, x // 2); t1 = t0 - min(k, t0 // 2); t1 - min(k, t1 // 2)");

  const SymInt last = halved_often(x, k, 40);
  const std::string text = str_with_parts(env, last);
  CHECK(text.size() < 40 * 32);
  CHECK(env.parse_int(text).identical(last));
}

TEST_CASE("an expression too long to write out names its parts by itself") {
  ShapeEnv env;
  const SymInt x = env.symbol("x", {.min = 0, .hint = 1000});
  const SymInt last = halved_often(x, env.symbol("t0", {.min = 0, .hint = 3}), 24);
  CHECK(last.str().starts_with("t_0 = x - min(t0, x // 2); "));
  env.guard(last % 2 == 0);
  const SymBool guard = env.parse_bool(env.recorded_guards().at(0).text);
  CHECK(accepts(guard, {{"x", 1000}, {"t0", 3}}));
  CHECK_FALSE(accepts(guard, {{"x", 1001}, {"t0", 3}}));
}

TEST_CASE("the parts of a report grow in step with its values") {
  ShapeEnv env;
  PartPrinter printer(env, {.longest = 40});
  std::vector<SymValue> totals;
  std::string texts;
  SymInt total = 0;
  for (int i = 0; i < 200; ++i) {
    total += env.unbacked("");
    totals.emplace_back(total);
    texts += (i == 0 ? "" : "; ") + printer.str(total);
  }
  CHECK(printer.str(totals[1]) == "u0 + u1");
  std::string parts;
  for (const NamedPart& part : printer.parts()) parts += part.name + " = " + part.text + "; ";
  CHECK(parts.size() < 200 * 24);
  for (const std::string& text : {parts + texts, str_with_parts(env, totals)}) {
    const std::vector<SymValue> read = parse_all(env, text);
    CHECK(std::ranges::equal(read, totals, std::equal_to<SymValue>()));
  }
}

TEST_CASE("a part needs a value only where it is used") {
  ShapeEnv env;
  env.unbacked("a");
  env.unbacked("d");
  const Assignment at = {{"a", 1}, {"d", 0}};
  CHECK(accepts(env.parse_bool("q = a // d; d == 0 or q > 1"), at));
  CHECK_FALSE(accepts(env.parse_bool("one = d // d; one == 1"), at));
  CHECK(error_of([&] {
          env.parse_int("a = 1; a");
        }).starts_with("syntax: a part cannot take the used name `a` at column 1"));
  CHECK(error_kind_of([&] { env.parse_int("p = p + 1; p"); }) == "syntax");
  CHECK(error_kind_of([&] { env.parse_int("a; d"); }) == "syntax");
  CHECK(error_of([&] { env.parse_bool("a = 1"); }).starts_with("syntax: write `==`"));
}

TEST_CASE("text with named parts reads back with the same meaning") {
  RandomTrees trees(16, {.huge_constants = false});
  int abbreviated = 0;
  for (int sample = 0; sample < 150; ++sample) {
    ShapeEnv env;
    for (const char* name : {"a", "b", "c"}) env.unbacked(name);
    const Tree tree = trees.condition(5);
    SymBool condition;
    if (error_kind_of([&] { condition = env.parse_bool(tree.text()); }) != "no error") continue;
    const std::string text = str_with_parts(env, condition, {.longest = 0});
    CAPTURE(tree.text());
    CAPTURE(text);
    abbreviated += text.find(';') != std::string::npos ? 1 : 0;
    const SymBool again = env.parse_bool(text);
    for (int point = 0; point < 12; ++point) {
      Assignment at;
      for (const char* name : {"a", "b", "c"}) at.push_back({name, trees.random.between(-3, 5)});
      CHECK(accepts(again, at) == accepts(condition, at));
    }
  }
  CHECK(abbreviated > 75);
}
