#include <symshape/arithmetic.hpp>

#include "support/errors.hpp"
#include "support/trace.hpp"

namespace symshape::test {
namespace {

TEST_CASE("arithmetic by name has the functions that exported graphs hold") {
  Trace trace;
  const Value n = trace.size("n", 200);
  const auto computed = [&](std::string_view name, const std::vector<Value>& operands) {
    return compute(trace.env, parse_arithmetic(name).value(), operands).str();
  };
  CHECK(computed("log2", {n}) == "math.log2(n)");
  CHECK(computed("cos", {n}) == "math.cos(n)");
  CHECK(computed("round_digits", {2.675, 2}) == "2.67");
  CHECK(computed("round_digits", {250, -2}) == "200");
  CHECK(computed("round_digits", {n, 1}) == "n");
  CHECK(computed("copysign", {2, -0.0}) == "-2.0");
  CHECK(trace.guards().empty());
  CHECK(computed("exp", {n}) == "math.exp(n)");
  CHECK(trace.guards() == TextLines{"n <= 709"});
  CHECK(error_kind_of([&] { computed("acos", {n}); }) == "arithmetic");
}

}  // namespace
}  // namespace symshape::test
