#include <doctest/doctest.h>

#include "expr/evaluate.hpp"
#include "expr/substitute.hpp"
#include "support/expressions.hpp"

namespace symshape::detail {
namespace {

struct Identity {
  const char* name;
  const char* left;
  const char* right;
};

constexpr Identity kIdentities[] = {
    {"products expand", "(a + b) * (a - b)", "a**2 - b**2"},
    {"a constant leaves a division", "1 + (a - 1) // 2", "(a + 1) // 2"},
    {"a multiple leaves a division", "(8*a + b + 17) // 4", "2*a + 4 + (b + 1) // 4"},
    {"a common divisor cancels", "(6*a + 3) // 4", "(3*a + 1) // 2"},
    {"a negative divisor", "a // -3", "-((a + 2) // 3)"},
    {"nested divisions fuse", "(((a + 1) // 2 + 1) // 2 + 1) // 2", "(a + 7) // 8"},
    {"a subtracted division fuses", "(5 - a // 2) // 3", "(11 - a) // 6"},
    {"padding to a multiple", "a + (7 - a % 7) % 7", "7 * ((a + 6) // 7)"},
    {"a remainder of a remainder", "a % 8 % 4", "a % 4"},
    {"a remainder drops multiples", "(8*b + a) % 4", "a % 4"},
    {"exact division", "(a*c + b*c) // c", "a + b"},
    {"exact division by a sum", "(a*a - b*b) // (a + b)", "a - b"},
    {"a shared sum cancels", "(a*b + a) // (2*b + 2)", "a // 2"},
    {"a shared factor leaves a remainder", "a % (a*b)", "a * (1 % b)"},
    {"a multiple leaves a symbolic division", "(a*b + c) // b", "a + c // b"},
    {"a symbolic remainder is idempotent", "a % b % b", "a % b"},
    {"extrema flatten", "min(a, min(b, a + 1))", "min(b, a)"},
    {"extrema absorb", "max(a, min(a, b))", "a"},
    {"absolute values", "abs(a - b)", "abs(b - a)"},
    {"shifts", "(a << 3) + (b >> 2)", "8*a + b // 4"},
    {"masks", "(a & 7) + (b & -8)", "a % 8 + b // 8 * 8"},
    {"a select keeps one of two conditions", "a if b > 0 else c", "c if b <= 0 else a"},
    {"a test of a select", "(1 if a > b else 0) == 1", "a > b"},
    {"strict comparisons", "2*a < 2*b + 1", "a <= b"},
    {"an equation has one sign", "3*a == 6*b", "2*b == a"},
    {"an equation without solutions", "2*a == 2*b + 1", "False"},
    {"a bound on a quotient", "(a + 1) // 2 >= 2", "a >= 3"},
    {"divisibility", "a // 4 * 4 == a", "a % 4 == 0"},
    {"De Morgan", "not (a > 0 and b == 1)", "b != 1 or a <= 0"},
    {"the excluded middle", "a > b or c == 0 or a <= b", "True"},
    {"an integer against a float", "a < 2.5 and float(b) >= 1.5", "a <= 2 and b >= 2"},
};

TEST_CASE("each identity of canonical form gives one node") {
  for (const Identity& identity : kIdentities) {
    INFO(std::string(identity.name));
    test::Expressions read;
    CHECK(read(identity.left) == read(identity.right));
  }
}

TEST_CASE("what is not always equal stays apart") {
  test::Expressions read;
  CHECK(read("a // b // c") != read("a // (b * c)"));
  CHECK(read("(f + 1.0) + 2.0") != read("f + 3.0"));
  CHECK(read("f + 0.0") != read("f"));
  CHECK(read("not f < 1.0") != read("f >= 1.0"));
  CHECK(read("f == f") != read("True"));
  CHECK(read("int(float(a))") != read("a"));
  CHECK(read("float(a) == 2.0**53") != read("a == 2**53"));
}

TEST_CASE("a node knows its symbols") {
  test::Expressions read;
  const Expr a = read("a");
  const Expr mixed = read("max(c, 2) * (a // 3)");
  CHECK(read("a // 2 + a * a")->sole_symbol == a);
  CHECK(mixed->sole_symbol == nullptr);
  std::vector<Expr> symbols;
  collect_symbols(mixed, symbols);
  CHECK(symbols == std::vector{a, read("c")});
  CHECK(contains(mixed, read("a // 3")));
  CHECK_FALSE(contains(mixed, read("a // 2")));
}

TEST_CASE("substitution respects what protects a division") {
  test::Expressions read;
  const auto at_zero = [&](const char* text) {
    return substitute(read.arena, read(text), read("b"), read("0"));
  };
  CHECK(at_zero("a // b") == nullptr);
  CHECK(at_zero("b == 0 or a // b > 1") == read("True"));
  CHECK(at_zero("a // b if b != 0 else a") == read("a"));
}

TEST_CASE("the evaluator says why there is no value, and follows its symbols") {
  test::Expressions read;
  Evaluator at;
  at.assign(read("a"), 7);
  CHECK_FALSE(at.integer(read("a // b")));
  CHECK(at.failure() == Evaluator::Failure::unassigned);
  at.assign(read("b"), 0);
  CHECK_FALSE(at.integer(read("a // b")));
  CHECK(at.failure() == Evaluator::Failure::undefined);
  at.assign(read("b"), -2);
  CHECK(at.integer(read("a // b")) == -4);
  at.assign(read("b"), 10000);
  CHECK_FALSE(at.integer(read("a ** b")));
  CHECK(at.failure() == Evaluator::Failure::too_large);
}

TEST_CASE("floats are evaluated as Python does") {
  test::Expressions read;
  Evaluator at;
  at.assign_real(read("f"), 2.5);
  at.assign(read("a"), (std::int64_t{1} << 53) + 1);
  CHECK(at.integer(read("round(f) * 10 + round(f + 1)")) == 24);
  CHECK(at.real(read("-f % 2")) == 1.5);
  CHECK(at.real(read("f // 0.1")) == 24);
  CHECK(at.real(read("a / 3")) == 3002399751580331.0);
  CHECK(at.real(read("float(a) / 3")) == 3002399751580330.5);
  CHECK(at.truth(read("a > float(a)")) == true);
  CHECK(at.truth(read("a < float(a)")) == false);
  CHECK_FALSE(at.real(read("math.sqrt(-f)")));
  CHECK_FALSE(at.real(read("(-f) ** 0.5")));
  CHECK_FALSE(at.integer(read("int(f * 1e308)")));
}

}  // namespace
}  // namespace symshape::detail
