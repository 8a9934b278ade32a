#include <doctest/doctest.h>

#include "support/expressions.hpp"

namespace symshape::detail {
namespace {

std::string printed(std::string_view text) { return test::Expressions().printed(text); }

TEST_CASE("what a person would write is printed as it was written") {
  for (const std::string text : {
           "n % 8 == 0",
           "n % 8 != 3",
           "-n % 8",
           "(n + 3) % 8",
           "n // 4 % 4 != 0",
           "a * b % 8 == 0",
           "(a + b) % 3 % 2",
           "a * (n % 7)",
           "a % 2 + b % 3",
           "(a % 2) * (b % 2)",
           "(h + 31) // 32",
           "(h - 1) // 2",
           "(8 - n) // 2",
           "8 * (n // 8)",
           "3 * n // 4",
           "a // (b * c)",
           "a + b <= c",
           "a < b",
           "h >= 3",
           "h <= -3",
           "a * b >= 2",
           "a == 2 * b + 1",
           "5 - a",
           "-a - b",
           "3 * (a + b)",
           "a * (b + c)",
           "(a + 1) * (b - 2)",
           "(a + b) * (c + d + 1)",
           "64 * n * ((h - 1) // 2) * ((w - 1) // 2)",
           "a ** 3",
           "(-2) ** a",
           "abs(a - b)",
           "max(a, b, 1)",
           "(a | b) & 5",
           "a if b >= 1 else c",
           "a == 1 and (b == 1 or c == 1)",
           "b == 0 or a // b == 2",
           "math.trunc(0.75 * n)",
           "f1 + (f2 + f3)",
           "f1 * (f2 * f3)",
           "f1 * (f2 / f3)",
           "not f > 2.0",
           "f != 1e-07",
           "f > -math.inf",
           "f + math.nan",
           "a / b",
           "float(a) / b",
       }) {
    CHECK(printed(text) == text);
  }
}

TEST_CASE("a longer spelling is printed shorter") {
  CHECK(printed("n - n // 8 * 8") == "n % 8");
  CHECK(printed("(8 - n % 8) % 8") == "-n % 8");
  CHECK(printed("a*b + a + b + 1") == "(a + 1) * (b + 1)");
  CHECK(printed("1 + (1 + (h - 1) // 2 - 1) // 2") == "(h + 3) // 4");
  CHECK(printed("0 <= c - a - b") == "a + b <= c");
}

TEST_CASE("symbols are written by the callback") {
  test::Expressions read;
  const auto source = [](Expr symbol) { return "x.size(" + std::to_string(symbol->index) + ")"; };
  CHECK(print(read("a * b >= 2"), source) == "x.size(0) * x.size(1) >= 2");
}

TEST_CASE("operators are counted as printed") {
  test::Expressions read;
  CHECK(operator_count(read("n % 8 == 0")) == 2);
  CHECK(operator_count(read("max(a, b, -1) if a == b or b == 1 else -a")) == 7);
}

}  // namespace
}  // namespace symshape::detail
