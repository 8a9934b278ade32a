#include "base/integer.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "support/errors.hpp"
#include "support/random_expression.hpp"

namespace symshape::detail {
namespace {

const Integer kLowest = std::numeric_limits<std::int64_t>::min();
const Integer kHighest = std::numeric_limits<std::int64_t>::max();

Integer two_to(int exponent) { return pow(Integer(2), exponent); }

TEST_CASE("integers leave 64 bits and come back") {
  CHECK((kHighest + 1).str() == "9223372036854775808");
  CHECK((-kLowest).str() == "9223372036854775808");
  CHECK(floordiv(kLowest, -1) == kHighest + 1);
  CHECK(kLowest % -1 == 0);
  CHECK(gcd(kLowest, 0) == kHighest + 1);
  CHECK(kHighest + 1 != kHighest);
  CHECK(kLowest - 1 < kLowest);
  CHECK_FALSE((kHighest + 1).to_int64());
  CHECK((kHighest + 1 - 1).is_small());
}

TEST_CASE("integer division floors, and the remainder has the divisor's sign") {
  CHECK(floordiv(Integer(-7), 2) == -4);
  CHECK(floordiv(Integer(7), -2) == -4);
  CHECK(ceildiv(Integer(7), 2) == 4);
  CHECK(Integer(-7) % 2 == 1);
  CHECK(Integer(7) % -2 == -1);
  CHECK(test::error_kind_of([] { return Integer(1) % 0; }) == "arithmetic");
}

TEST_CASE("integer operations obey their laws on small and huge values") {
  test::Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const Integer a = random.value() * random.value();
    const Integer b = random.value();
    CAPTURE(a.str());
    CAPTURE(b.str());
    REQUIRE(a + b - b == a);
    REQUIRE((a & b) + (a | b) == a + b);
    REQUIRE((a ^ b) == (a | b) - (a & b));
    REQUIRE(Integer::parse(a.str()) == a);
    REQUIRE((a < b) == ((a - b).sign() < 0));
    if (b.is_zero()) continue;
    const Integer rest = a % b;
    REQUIRE(floordiv(a, b) * b + rest == a);
    REQUIRE((abs(rest) < abs(b) && rest.sign() != -b.sign()));
    REQUIRE(gcd(a, b) * lcm(a, b) == abs(a * b));
  }
}

TEST_CASE("integers become doubles with one rounding, to even") {
  CHECK((two_to(80) + two_to(27)).to_double() == 0x1p80);
  CHECK((two_to(80) + two_to(27) + 1).to_double() == 0x1.0000000000001p80);
  CHECK(std::isinf(two_to(1024).to_double()));
  CHECK(truediv(two_to(53) + 1, 3) == 3002399751580331.0);
  CHECK(truediv(Integer(3), two_to(1075)) == 0x1p-1073);
  CHECK(truediv(Integer(1), two_to(1075)) == 0);
  CHECK(truediv(-two_to(2000), two_to(1999)) == -2);
  CHECK(Integer::from_double(-0x1p70) == -two_to(70));
}

TEST_CASE("an integer is compared with a double without rounding") {
  CHECK(std::is_gt(compare_exactly(two_to(53) + 1, 0x1p53)));
  CHECK(std::is_gt(compare_exactly(Integer(0), -0.5)));
  CHECK(std::is_lt(compare_exactly(two_to(2000), INFINITY)));
  CHECK((compare_exactly(Integer(0), NAN) == std::partial_ordering::unordered));
}

TEST_CASE("an integer past the limit of size is refused") {
  CHECK(test::error_kind_of([] { return pow(Integer(9), 387420489); }) == "limit");
  CHECK(test::error_kind_of([] { return Integer::parse(std::string(100000, '7')); }) == "limit");
  CHECK(pow(Integer(-1), two_to(100) + 1) == -1);
}

}  // namespace
}  // namespace symshape::detail
