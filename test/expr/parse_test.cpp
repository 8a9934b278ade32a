#include <doctest/doctest.h>

#include <functional>

#include "expr/evaluate.hpp"
#include "expr/substitute.hpp"
#include "support/errors.hpp"
#include "support/expressions.hpp"
#include "support/small_stack.hpp"

namespace symshape::detail {
namespace {

std::string error_in(const std::string& text, std::optional<Type> wanted = std::nullopt) {
  const std::string error = test::error_of([&] { test::Expressions().parse(text, wanted); });
  return error.substr(0, error.find('\n'));
}

std::string error_kind_in(const std::string& text) {
  return test::error_kind_of([&] { test::Expressions().parse(text); });
}

std::string defined(std::string_view text) {
  return print(test::Expressions().parse(text).defined);
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

// `pattern` with each number below `count` in place of its `#`, joined by `separator`.
std::string joined(std::string_view pattern, std::string_view separator, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) {
    if (i > 0) result += separator;
    for (const char c : pattern) result += c == '#' ? std::to_string(i) : std::string(1, c);
  }
  return result;
}

TEST_CASE("operators group as in Python") {
  test::Expressions read;
  CHECK(read("-2 ** 2") == read("-4"));
  CHECK(read("2 ** 3 ** 2") == read("512"));
  CHECK(read("2 ** -1") == read("0.5"));
  CHECK(read("-7 // 2 * 3 % 5") == read("3"));
  CHECK(read("1 | 6 ^ 3 & 1 << 1 + 0") == read("5"));
  CHECK(read("1 <= a < b != 3") == read("1 <= a and a < b and b != 3"));
  CHECK(read("not a == 1 or b == 1 and c == 1") == read("(a != 1) or (b == 1 and c == 1)"));
  CHECK(read("1 if a else 2 if b else 3") == read("1 if a != 0 else (2 if b != 0 else 3)"));
  CHECK(read("a or 5") == read("a if a != 0 else 5"));
  CHECK(read("True + (a > 0) + ~b") == read("(1 if a > 0 else 0) - b"));
}

TEST_CASE("literals and names are read as in Python") {
  test::Expressions read;
  CHECK(read("0x1F + 0b11 + 0o7 + 1_000 + 00") == read("1041"));
  CHECK(read("1e999") == read("float('inf')"));
  CHECK(read("1e-999 + .5 + 1.") == read("1.5"));
  CHECK(read("18446744073709551616") == read("2 ** 64"));
  CHECK(read.printed(" 高さ *\tбатч\n") == "高さ * батч");
}

TEST_CASE("SymPy's srepr is read") {
  test::Expressions read;
  CHECK(read("Add(Mul(Integer(-2), Symbol('a', positive=True, integer=True)), Integer(1))") ==
        read("1 - 2*a"));
  CHECK(read("And(true, StrictLessThan(PythonMod(a, Integer(4)), Max(Integer(1), b)))") ==
        read("a % 4 < max(1, b)"));
  CHECK(read("TruncToInt(Mul(Float('0.75', precision=53), ToFloat(a)))") == read("int(0.75 * a)"));
  CHECK(read("Piecewise(ExprCondPair(a, Equality(b, Integer(1))), ExprCondPair(c, true))") ==
        read("a if b == 1 else c"));
}

TEST_CASE("parsing gives the condition under which the text has a value") {
  CHECK(defined("a // 2") == "True");
  CHECK(defined("a // a") == "a != 0");
  CHECK(defined("a % 0") == "False");
  CHECK(defined("1 << a") == "a >= 0");
  CHECK(defined("0 * (1.5 / a)") == "a != 0");
  CHECK(defined("b != 0 and a // b > 1") == "True");
  CHECK(defined("b == 0 or a // b > 1") == "True");
  CHECK(defined("a // b if b else 0") == "True");
  CHECK(defined("(b != 0 and (1 + a // b) > 1) == ((1 + a // b) > 2)") == "b != 0");
  CHECK(defined("a == 1 != 1 // 0") == "a != 1");
  CHECK(defined("10.0 ** 400 if a == 1 else 0.0") == "a != 1");
}

TEST_CASE("a syntax error gives its cause and its column") {
  CHECK(error_in("a + * b") == "syntax: expected a value, but found `*` at column 5");
  CHECK(error_in("(a + b") == "syntax: expected `)`, but the text ends at column 7");
  CHECK(error_in("") == "syntax: expected a value, but the text ends at column 1");
  CHECK(error_in("a = 1") == "syntax: write `==` for `=` at column 3");
  CHECK(error_in("a && b") == "syntax: write `and` for `&&` at column 3");
  CHECK(error_in("高さ ? 1") == "syntax: unexpected `?` at column 4");
  CHECK(error_in("2n") == "syntax: malformed number `2n` at column 1");
  CHECK(error_in("010") == "syntax: malformed number `010` at column 1");
  CHECK(error_in("1 + erf(a)") == "syntax: unknown function `erf` at column 5");
  CHECK(error_in("math.tau") == "syntax: unknown symbol `math.tau` at column 1");
  CHECK(error_in("min(a)") == "syntax: too few arguments for `min` at column 1");
  CHECK(error_in("f << 1") == "syntax: this operator needs integers, not floats at column 3");
  CHECK(error_in("a / 2", Type::integer) == "syntax: expected an integer, not a float at column 1");
  CHECK(test::error_of([] { test::Expressions().parse("a b"); }) ==
        "syntax: expected an operator, but found `b` at column 3\n  a b\n    ^");
}

TEST_CASE("text past a limit is refused, in a thread with a small stack") {
  test::on_a_small_stack([] {
    for (const char* opening : {"(", "-", "not ", "abs(", "2 ** ", "1 if a else ", "Piecewise((",
                                "a or b and c < d | e ^ g & h << i + j * ("}) {
      CHECK(error_kind_in(repeated(opening, 100'000)) == "limit");
    }
    CHECK(error_kind_in("9**9**9") == "limit");
    CHECK(error_kind_in("1 << 10**12") == "limit");
    CHECK(error_kind_in("max(" + joined("a#", ", ", 1000) + ")") == "limit");
    CHECK(error_kind_in("a" + repeated(" // b", 1000)) == "limit");
    CHECK(error_kind_in("a" + repeated(" * a", 5000)) == "limit");
  });
}

TEST_CASE("the deepest expression can be walked in a thread with a small stack") {
  test::on_a_small_stack([] {
    test::Expressions read;
    const Expr deep = read("a" + repeated(" // b", kMaxDepth - 1));
    CHECK(deep->depth == kMaxDepth);
    CHECK(read(print(deep)) == deep);
    CHECK(substitute(read.arena, deep, read("b"), read("1")) == read("a"));
    CHECK(definedness(read.arena, deep) == read("b != 0"));
    Evaluator at;
    at.assign(read("a"), 5);
    at.assign(read("b"), 1);
    CHECK(at.integer(deep) == 5);
  });
}

TEST_CASE("a product of many sums stays factored, and a long sum is one node") {
  test::Expressions read;
  const Expr product = read(joined("(a# + 1)", " * ", 40));
  CHECK(read.arena.size() < 2000);
  Evaluator at;
  for (const Expr symbol : read.arena.symbols()) at.assign(symbol, 1);
  CHECK(at.integer(product) == std::int64_t{1} << 40);
  CHECK(at.integer(read(print(product))) == std::int64_t{1} << 40);

  const std::size_t before = read.arena.size();
  CHECK(read(joined("b#", " + ", 5000))->size == 5000);
  CHECK(read.arena.size() - before < 5020);
}

TEST_CASE("an expression whose text would be exponentially long is evaluated but not printed") {
  test::Expressions read;
  Expr value = read("a");
  for (int i = 0; i < 60; ++i) value = read.arena.floordiv(read.arena.add(value, 1), value);
  Evaluator at;
  at.assign(read("a"), 1);
  CHECK(at.integer(value) == 1);
  CHECK(test::error_kind_of([&] { print(value); }) == "limit");
}

}  // namespace
}  // namespace symshape::detail
