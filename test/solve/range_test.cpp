#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "expr/operations.hpp"
#include "solve/real_range.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

using detail::Integer;
using detail::Kind;
using detail::Range;
using detail::RealRange;

Range range_around(const Integer& member, Random& random) {
  const auto end = [&](int sign) {
    if (random.one_in(4)) return sign * detail::kInfinity;
    return detail::saturate(member + abs(random.value()) * (random.one_in(3) ? 0 : sign));
  };
  const std::int64_t modulus = random.pick({1, 1, 2, 3, 4, 12});
  const detail::Wide min = end(-1);
  return meet(Range::between(min, end(1)), Range::congruent((member % modulus).small(), modulus));
}

TEST_CASE("an operation on ranges holds its result on members") {
  Random random(1);
  for (int sample = 0; sample < 4000; ++sample) {
    const Integer x = random.value() * (random.one_in(10) ? random.value() : 1);
    const Integer y = random.value();
    const Range a = range_around(x, random);
    const Range b = range_around(y, random);
    CAPTURE(sample);
    REQUIRE(a.contains(x));
    CHECK((a + b).contains(x + y));
    CHECK((a - b).contains(x - y));
    CHECK((a * b).contains(x * y));
    CHECK(power(a, 2U).contains(x * x));
    CHECK(power(a, 3U).contains(x * x * x));
    CHECK(minimum(a, b).contains(std::min(x, y)));
    CHECK(maximum(a, b).contains(std::max(x, y)));
    CHECK(join(a, b).contains(y));
    CHECK(meet(a, range_around(x, random)).contains(x));
    CHECK(unscale(range_around(x * -6, random), -6).contains(x));
    if (y >= 0 && y < 9) CHECK(power(a, b).contains(pow(x, y)));
    if (y.is_zero()) continue;
    CHECK(quotient(a, b).contains(floordiv(x, y)));
    CHECK(remainder(a, b).contains(x % y));
  }
}

TEST_CASE("congruences combine, or clash") {
  CHECK(meet(Range::congruent(1, 4), Range::congruent(3, 6)) == Range::congruent(9, 12));
  CHECK(meet(Range::congruent(1, 4), Range::congruent(2, 6)).is_empty());
}

TEST_CASE("ranges of doubles hold infinities and NaN") {
  Random random(2);
  const auto value = [&] {
    return random.pick(
        {0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 7.0, 1e308, -1e308, 5e-324, HUGE_VAL, -HUGE_VAL});
  };
  const auto around = [&](double x) {
    const double min = std::min(x, value());
    return RealRange{min, std::max(x, value()), false};
  };
  for (int sample = 0; sample < 4000; ++sample) {
    const double x = value();
    const double y = value();
    const RealRange a = around(x);
    const RealRange b = around(y);
    CAPTURE(sample);
    CHECK(apply(Kind::real_add, a, b).contains(x + y));
    CHECK(apply(Kind::real_sub, a, b).contains(x - y));
    CHECK(apply(Kind::real_mul, a, b).contains(x * y));
    CHECK(apply(Kind::real_abs, a, a).contains(std::fabs(x)));
    if (y != 0) CHECK(apply(Kind::real_div, a, b).contains(x / y));
    if (x > 0) CHECK(apply(Kind::real_pow, a, b).contains(std::pow(x, y)));
    using detail::RealOp;
    const auto op = static_cast<RealOp>(
        random.between(static_cast<int>(RealOp::sqrt), static_cast<int>(RealOp::log2)));
    if (const auto result = apply_real(op, x)) CHECK(apply(kind_of(op), a, a).contains(*result));
    CHECK(apply(Kind::real_copysign, a, b).contains(std::copysign(x, y)));
    if (std::isfinite(x))
      CHECK(rounded(Kind::floor, a).contains(Integer::from_double(std::floor(x))));
  }
}

}  // namespace
}  // namespace symshape::test
