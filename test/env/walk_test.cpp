#include <limits>
#include <symshape/build.hpp>
#include <symshape/inspect.hpp>
#include <symshape/walk.hpp>
#include <unordered_set>

#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

struct Letters : ShapeEnv {
  SymInt a = unbacked("a");
  SymInt b = unbacked("b");
  SymInt c = unbacked("c");
  SymFloat x = float_symbol("x");

  /// Conditions are what they print as, and numbers may lack a value without a check.
  SymValue read(const std::string& text) {
    const Transaction undone(*this);
    const Walk steps = walk(parse(*this, text));
    return steps.parts[steps.roots[0]].value;
  }

  /// As nested calls of the kinds.
  std::string calls(const std::string& text) {
    std::vector<std::string> texts;
    for (const Part& part : walk(read(text)).parts) {
      std::string call = std::string(name(part.kind));
      const char* before = "(";
      for (const std::size_t operand : part.operands) {
        call += std::exchange(before, ", ") + texts[operand];
      }
      texts.push_back(part.operands.empty()
                          ? std::visit([](auto leaf) { return leaf.str(); }, part.value)
                          : call + ")");
    }
    return texts.back();
  }

  bool rebuilds(const SymValue& value) {
    std::vector<SymValue> built;
    for (const Part& part : walk(value).parts) {
      std::vector<SymValue> operands;
      for (const std::size_t operand : part.operands) operands.push_back(built[operand]);
      built.push_back(operands.empty() ? part.value : build(*this, part.kind, operands));
      if (!identical(built.back(), part.value)) return false;
    }
    return true;
  }
};

}  // namespace

TEST_CASE("a walk shows the operations that a person writes") {
  Letters env;
  CHECK(env.calls("a % 8") == "mod(a, 8)");
  CHECK(env.calls("a // 4 % 8 * b + c") == "add(c, mul(b, mod(floordiv(a, 4), 8)))");
  CHECK(env.calls("(a % 8 + b) % 3") == "mod(add(b, mod(a, 8)), 3)");
  CHECK(env.calls("(a - 1) // 2") == "floordiv(sub(a, 1), 2)");
  CHECK(env.calls("(a + b) * c") == "mul(add(a, b), c)");
  CHECK(env.calls("3 - abs(a)") == "sub(3, abs(a))");
  CHECK(env.calls("a > b") == "lt(b, a)");
  CHECK(env.calls("a % 4 == 0") == "eq(mod(a, 4), 0)");
  CHECK(env.calls("a // b > 1") == "logical_and(ne(b, 0), le(2, floordiv(a, b)))");
  CHECK(env.calls("math.floor(x * a) + 2**64") ==
        "add(floor(mul(x, to_float(a))), 18446744073709551616)");
  CHECK((env.a + 1).kind() == SymKind::add);
  CHECK(identical((env.a + 1).operands().at(1), SymInt(1)));
  CHECK(SymFloat(0.5).kind() == SymKind::constant);
}

TEST_CASE("a walk visits a shared part once") {
  Letters env;
  SymInt rest = env.a;
  for (int i = 0; i < 30; ++i) rest -= min(env.b, floordiv(rest, 2));
  CHECK(walk(rest).parts.size() < 200);
  CHECK(env.rebuilds(rest));

  const SymValue both[] = {env.a * env.b + 1, env.a * env.b};
  const Walk steps = walk(both);
  CHECK(steps.parts.size() == 5);
  CHECK(steps.parts[steps.roots[0]].operands[0] == steps.roots[1]);
}

TEST_CASE("rebuilding an expression from its walk gives the same node") {
  RandomTrees trees(15);
  Letters env;
  int rebuilt = 0;
  for (int sample = 0; sample < 600; ++sample) {
    const std::string text = (sample % 3 == 0 ? trees.condition(4) : trees.integer(4)).text();
    CAPTURE(text);
    SymValue value;
    if (error_kind_of([&] { value = env.read(text); }) == "arithmetic") continue;
    CHECK(env.rebuilds(value));
    ++rebuilt;
  }
  CHECK(rebuilt > 500);
  for (const char* text :
       {"x / 3 + a / b", "not x < a", "x != 0.5", "max(-x, abs(x) ** 0.5) // 2 % x",
        "round(math.sqrt(x)) - math.ceil(x) * int(x)", "x if a > 0 else 1.5",
        "(a + 1) * (b + 1) * 3 + (a + b + c + 1)**4 * (a - b + c)**5 * (a + 1) * (b + 1)"}) {
    CAPTURE(text);
    CHECK(env.rebuilds(env.read(text)));
  }
}

TEST_CASE("values are keys by identity") {
  Letters env;
  const std::unordered_set<SymInt> sizes = {env.a + env.b, env.b + env.a, 3, 3, env.a};
  CHECK(sizes.size() == 3);
  const std::unordered_set<SymValue> values = {SymInt(1), SymBool(true), env.x, env.x};
  CHECK(values.size() == 3);
}

TEST_CASE("an analysis builds a division without recording anything") {
  ShapeEnv env;
  const SymInt a = env.unbacked("a", {.min = 0});
  const SymInt d = env.unbacked("d", {.min = 0});
  const SymInt safe = select(d == 0, 0, unchecked::floordiv(a, d));
  CHECK(env.known(safe <= a) == Truth::yes);
  CHECK(evaluate(safe, {{"a", 7}, {"d", 0}}) == 0);
  CHECK(env.known(d >= 1) == Truth::unknown);
  CHECK(env.asserts().empty());
  const ShapeEnv::Assume zero(env, d == 0);
  CHECK(env.simplify(safe).is(0));
}

TEST_CASE("building refuses operands that do not fit the kind") {
  Letters env;
  CHECK(error_of([&] { build(env, SymKind::sub, {env.a}); }) ==
        "invalid_argument: `sub` takes 2 operands, not 1");
  CHECK(error_of([&] {
          build(env, SymKind::add, {env.a, env.x});
        }) == "invalid_argument: `add` takes integers or else floats");
  CHECK(error_kind_of([&] { build(env, SymKind::symbol, {}); }) == "invalid_argument");
  CHECK(error_kind_of([&] { build(env, SymKind::mod, {env.a, SymInt(0)}); }) == "arithmetic");
  // A parsed condition without a value is not made true by a negation.
  const SymValue opposite = build(env, SymKind::logical_not, {env.parse_bool("a // b > 0")});
  CHECK_FALSE(accepts(std::get<SymBool>(opposite), {{"a", 1}, {"b", 0}}));
}

TEST_CASE("truncating division is C's") {
  Letters env;
  const SymInt quotient = unchecked::truncdiv(env.a, env.b);
  const SymInt remainder = unchecked::truncmod(env.a, env.b);
  for (std::int64_t a = -7; a <= 7; ++a) {
    for (const std::int64_t b : {-4, -3, -1, 1, 2, 5}) {
      const Assignment at = {{"a", a}, {"b", b}};
      CHECK(evaluate(quotient, at) == a / b);
      CHECK(evaluate(remainder, at) == a % b);
      CHECK(evaluate(truncdiv(env.a, b), at) == a / b);
      CHECK(evaluate(truncmod(env.a, b), at) == a % b);
      CHECK(truncdiv(a, b).is(a / b));
      CHECK(truncmod(a, b).is(a % b));
    }
  }
  const SymInt least = std::numeric_limits<std::int64_t>::min();
  CHECK(truncmod(least, -1).is(0));
  CHECK(error_kind_of([&] { truncdiv(least, -1); }) == "arithmetic");
  CHECK(error_kind_of([&] { truncmod(env.a, 0); }) == "arithmetic");

  const SymInt size = env.unbacked("size", {.min = 0});
  CHECK(truncdiv(size, 4).identical(floordiv(size, 4)));
}

TEST_CASE("symbols of either type are listed and replaced") {
  Letters env;
  const SymValue value = env.read("math.floor(x * b) + a");
  const std::vector<SymValue> symbols = symbols_in(value);
  REQUIRE(symbols.size() == 3);
  CHECK(identical(symbols[2], env.x));
  CHECK(identical(replace_symbols(value, {{env.x, SymFloat(0.5)}, {env.b, SymInt(9)}}), env.a + 4));
  CHECK(error_kind_of([&] { replace_symbols(value, {{env.x, env.a}}); }) == "invalid_argument");
}
