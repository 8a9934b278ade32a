#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "expr/evaluate.hpp"
#include "expr/operations.hpp"
#include "expr/substitute.hpp"
#include "support/errors.hpp"
#include "support/expressions.hpp"

namespace symshape::detail {
namespace {

TEST_CASE("a tilde before a condition is `not`, and before an integer inverts its bits") {
  test::Expressions read;
  CHECK(read("~(Eq(a, 7) & Eq(b, 9))") == read("a != 7 or b != 9"));
  CHECK(read("~a") == read("-a - 1"));
}

TEST_CASE("PyTorch's infinite integer bounds nothing") {
  test::Expressions read;
  CHECK(read("(a <= int_oo) & (a > -int_oo)")->is_true());
  CHECK(read("NegativeIntInfinity() < a <= IntInfinity()")->is_true());
  CHECK(read("Min(a, int_oo) + Max(b, -int_oo)") == read("a + b"));
}

TEST_CASE("each of PyTorch's printers gives the same expression") {
  test::Expressions read;
  CHECK(read("torch.sym_max(a, torch.sym_min(b, 3))") == read("max(a, min(b, 3))"));
  CHECK(read("torch.sym_int(torch._sym_sqrt(torch.sym_float(a)))") == read("int(math.sqrt(a))"));
  CHECK(read("torch.sym_ite(torch.sym_not(a > 1), 2, b)") == read("b if a > 1 else 2"));
  CHECK(read("cast_symbool_to_symint_guardless(a > 1)") ==
        read("Piecewise((1, a > 1), (0, True))"));
  CHECK(read("not math.isnan(f)") == read("f == f"));
  CHECK(read("2 <= a  # (user code shown is first use of this value)") == read("a >= 2"));
  CHECK(read.printed("RoundDecimal(f, -2)") == "round(f, -2)");
  for (auto op = RealOp::sqrt; op <= RealOp::log2; op = RealOp(static_cast<int>(op) + 1)) {
    const std::string call = std::string(name_of(op)) + "(a)";
    CHECK(read.printed("OpaqueUnaryFn_" + call) == "math." + call);
    CHECK(read("torch._sym_" + call) == read("math." + call));
  }
}

TEST_CASE("rounding to digits is Python's") {
  test::Expressions read;
  CHECK(read.printed("round(2.675, 2)") == "2.67");
  CHECK(read.printed("round(0.125, 2)") == "0.12");
  CHECK(read.printed("round(-0.4, 0)") == "-0.0");
  CHECK(read.printed("round(250.0, -2)") == "200.0");
  CHECK(read.printed("round(250.5, -2)") == "300.0");
  CHECK(read.printed("round(1e308, 400)") == "1e+308");
  CHECK(read.printed("round(-350, -2)") == "-400");
  CHECK(read.printed("round(250, -2)") == "200");
  CHECK(read.parse("round(1.7e308, -308)").defined->is_false());
  CHECK(test::error_kind_of([&] { read("round(f, a)"); }) == "syntax");
}

TEST_CASE("the indicator of a dense layout sorts the dimensions by stride") {
  test::Expressions read;
  const auto is_dense = [&](const std::string& layout) {
    return read("IsNonOverlappingAndDenseIndicator(" + layout + ")")->is(1);
  };
  CHECK(is_dense("2, 3, 4, 1, 8, 2"));
  CHECK(is_dense("2, 1, 4, 4, 77, 1"));
  CHECK(is_dense("0, 5"));
  CHECK_FALSE(is_dense("2, 3, 4, 1"));
  CHECK_FALSE(is_dense("2, 2, 1, 1"));
}

TEST_CASE("a shift is printed and computed as a shift") {
  test::Expressions read;
  CHECK(read.printed("(a >> b) + 1") == "(a >> b) + 1");
  CHECK(read.printed("3 * a << b + 1") == "(3 * a) << (b + 1)");
  CHECK(read("a << b >> b") == read("a"));
  Evaluator point;
  point.assign(read("a"), 5);
  point.assign(read("b"), 20'000);
  CHECK(point.integer(read("a >> b")) == 0);
  CHECK(point.integer(read("-a >> 20000")) == -1);
}

TEST_CASE("the domain of a float operation is where it has a value") {
  constexpr double kMost = std::numeric_limits<double>::max();
  const double values[] = {0,      5e-324, 1e-160, 0.5,   1,     2,     3,        709.78,
                           709.79, 711,    1024,   1e154, 2e154, kMost, HUGE_VAL, NAN};
  for (const char* text : {"int(f * 1e308)",
                           "round(f / fy)",
                           "math.ceil(f)",
                           "f ** 2",
                           "f ** -2",
                           "f ** 1.5",
                           "2.0 ** f",
                           "0.5 ** f",
                           "f ** fy",
                           "math.exp(f)",
                           "math.cosh(f)",
                           "math.sinh(f)",
                           "math.log(f)",
                           "math.log2(f)",
                           "math.asin(f)",
                           "math.acos(f)",
                           "math.tan(f)",
                           "math.cos(f)",
                           "math.tanh(f)",
                           "round(f, -308)",
                           "float(int(f) * int(fy))",
                           "int(f) * 9 / int(fy)"}) {
    test::Expressions read;
    const Parsed parsed = read.parse(text);
    Evaluator point;
    std::string faults;
    for (std::size_t i = 0; i < 4 * std::size(values) * std::size(values); ++i) {
      const double x = (i % 2 == 0 ? 1 : -1) * values[i / 4 % std::size(values)];
      const double y = (i % 4 < 2 ? 1 : -1) * values[i / 4 / std::size(values)];
      point.assign_real(read.symbol("f"), x);
      point.assign_real(read.symbol("fy"), y);
      const bool has_value = point.integer(parsed.value).has_value();
      if ((point.truth(parsed.defined) == true) == has_value) continue;
      faults += " (" + print(read.arena.real(x)) + ", " + print(read.arena.real(y)) + ")";
    }
    INFO(std::string(text));
    CHECK(faults == "");
  }
}

TEST_CASE("floats that are made from sizes need no condition against overflow") {
  test::Expressions read;
  CHECK(read.parse("math.ceil(math.ceil(a * b / 2) * 0.3 + math.sqrt(a * a) ** 3)").defined ==
        read("a * a >= 0"));
  CHECK(print(read.parse("int(a * 1e300)").defined) == "abs(a * 1e+300) < math.inf");
}

}  // namespace
}  // namespace symshape::detail
