#include <cmath>
#include <limits>
#include <symshape/inspect.hpp>
#include <type_traits>

#include "support/errors.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

constexpr std::int64_t kInt64Max = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();

TEST_CASE("concrete integers have Python's meaning") {
  CHECK(floordiv(SymInt(-7), 2).is(-4));
  CHECK(ceildiv(SymInt(-7), 2).is(-3));
  CHECK((SymInt(7) % -2).is(-1));
  CHECK((SymInt(kLeast) % -1).is(0));
  CHECK((SymInt(-5) >> 200).is(-1));
  CHECK((SymInt(0) << 200).is(0));
  CHECK((SymInt(-1) << 63).is(kLeast));
  CHECK(pow(SymInt(-1), SymInt(kInt64Max)).is(-1));
}

TEST_CASE("concrete arithmetic never overflows silently") {
  CHECK(error_kind_of([] { SymInt(kInt64Max) + 1; }) == "arithmetic");
  CHECK(error_kind_of([] { -SymInt(kLeast); }) == "arithmetic");
  CHECK(error_kind_of([] { floordiv(SymInt(kLeast), -1); }) == "arithmetic");
  CHECK(error_kind_of([] { SymInt(1) << 63; }) == "arithmetic");
  CHECK(error_kind_of([] { pow(SymInt(3), SymInt(kInt64Max)); }) == "arithmetic");
  CHECK(error_kind_of([] { SymInt(1) % 0; }) == "arithmetic");
}

TEST_CASE("concrete floats have Python's meaning") {
  CHECK(floordiv(SymFloat(1.0), 0.1).concrete() == 9.0);
  CHECK(round(SymFloat(2.5)).is(2));
  CHECK(truediv(1, 3).concrete() == 1.0 / 3);
  CHECK((SymFloat(NAN) != SymFloat(NAN)).is(true));
  CHECK(SymFloat(2.0).str() == "2.0");
  CHECK(error_kind_of([] { SymFloat(1.0) / 0.0; }) == "arithmetic");
  CHECK(error_kind_of([] { floor(SymFloat(1e30)); }) == "arithmetic");
}

TEST_CASE("a result that is a constant is held concretely") {
  Trace trace;
  const SymInt n = trace.size("n", 8);
  CHECK((n + 3 - n).is(3));
  CHECK((n * 0).is(0));
  CHECK((n - kLeast + kLeast).identical(n));
  CHECK((2 * n == n + n).is(true));
  CHECK(min(n, 1).is(1));
}

TEST_CASE("the facts keep sizes small, without a guard") {
  Trace trace;
  const SymInt a = trace.size("a", 4);
  const SymInt b = trace.size("b", 5);
  const SymInt c = trace.size("c", 6);
  CHECK(floordiv(a * b * c, a * b).identical(c));
  CHECK(((a * b) % b).is(0));
  CHECK(max(a, 1).identical(a));
  CHECK(abs(-a).identical(a));
  CHECK(select(a > 0, b, c).identical(b));
  CHECK(trace.guards().empty());
}

TEST_CASE("a division guards that its divisor is not zero, even if it cancels") {
  Trace trace;
  const SymInt n = trace.env.symbol("n", {.min = 0, .hint = 3});
  CHECK(floordiv(n, n).is(1));
  CHECK(trace.guards() == TextLines{"n >= 1"});
  CHECK(error_of([&] { floordiv(1, n - 3); }) ==
        "arithmetic: division by zero: it needs `n != 3`: it fails at the hints, n = 3");
}

TEST_CASE("a parsed condition is guarded to have a value, as Python's order has it") {
  Trace trace;
  trace.env.symbol("n", {.min = 0, .hint = 3});
  CHECK(trace.env.guard(trace("n == 0") || trace("n // n == 1")));
  CHECK(trace.guards().empty());
  CHECK(trace.guard("n // n == 1"));
  CHECK(trace.guards() == TextLines{"n >= 1"});
}

TEST_CASE("values of two environments do not mix") {
  Trace one;
  Trace other;
  const SymInt a = one.size("n", 2);
  const SymInt b = other.size("n", 2);
  CHECK(error_kind_of([&] { a + b; }) == "misuse");
  CHECK(error_kind_of([&] { (void)(a > 3 && b > 3); }) == "misuse");
  CHECK(error_kind_of([&] { other.env.guard(a > 3); }) == "misuse");
}

TEST_CASE("values are evaluated exactly, and substituted all at once") {
  Trace trace;
  const SymInt a = trace.size("a", 4);
  const SymInt b = trace.size("b", 5);
  const Assignment huge = {{"a", kInt64Max}, {"b", kInt64Max}};
  CHECK(evaluate(floordiv(a * a + 1, b), huge) == kInt64Max);
  CHECK(error_kind_of([&] { evaluate(a * b, huge); }) == "arithmetic");
  CHECK(error_kind_of([&] { evaluate(a * b, {{"a", 1}}); }) == "invalid_argument");
  CHECK_FALSE(evaluate(floordiv(a, b), {{"a", 1}, {"b", 0}}));
  CHECK_FALSE(accepts(trace("a // a == 1"), {{"a", 0}}));
  CHECK(substitute(a - 2 * b, {{a, b}, {b, a}}).identical(b - 2 * a));
  CHECK_FALSE(accepts(substitute(floordiv(a, b) == 1, {{a, b}}), {{"b", 0}}));
  CHECK(TextLines(free_symbols(b * a)) == TextLines{"a", "b"});
}

TEST_CASE("an unsigned number does not wrap around") {
  CHECK(SymInt(std::uint64_t{INT64_MAX}).is(INT64_MAX));
  CHECK(error_kind_of([] { return SymInt(UINT64_MAX); }) == "arithmetic");
}

static_assert(!std::is_constructible_v<ShapeEnv::Origin, ShapeEnv&, std::string>);
static_assert(std::is_constructible_v<ShapeEnv::Origin, ShapeEnv&, const std::string&>);
