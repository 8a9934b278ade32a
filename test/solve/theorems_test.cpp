#include <doctest/doctest.h>

#include "support/knowledge.hpp"

namespace symshape::test {
namespace {

using detail::Conclusion;

bool follows(std::string_view query, std::initializer_list<std::string_view> facts = {}) {
  Knowledge known(facts);
  return known.consistent && known.proves(query) && known.solver.counts().smt == 0;
}

bool is_contingent(std::string_view query, std::initializer_list<std::string_view> facts = {}) {
  return Knowledge(facts).prove(query).conclusion == Conclusion::contingent;
}

TEST_CASE("floor division obeys its axioms over the integers") {
  CHECK(follows("n // 4 * 4 == n", {"n % 8 == 0"}));
  CHECK(follows("(n + -n % 8) % 8 == 0"));
  CHECK(follows("n // 2 + (n + 1) // 2 == n"));
  CHECK(follows("n // 3 + (n + 1) // 3 + (n + 2) // 3 == n"));
  CHECK(follows("(10 * n + 7) // 3 != 0"));
  CHECK(follows("(a + b) // 5 - a // 5 - b // 5 <= 1"));
  CHECK(follows("(a + b) % 2 == 0", {"(a + b) % 6 == 4"}));
  CHECK(is_contingent("(a + b) // 5 == a // 5 + b // 5"));
}

TEST_CASE("a gap between the integers is no solution") {
  CHECK(follows("not (27 <= 11*x + 13*y <= 45 and -10 <= 7*x - 9*y <= 4)"));
  CHECK(follows("6 * a + 10 * b != 15 * c + 1 or (c % 2 == 1 and a % 5 == 1)"));
}

TEST_CASE("min, max, conditionals and disequalities are split into cases") {
  CHECK(follows("min(a, b) + max(a, b) == a + b"));
  CHECK(follows("abs(a + b) <= abs(a) + abs(b)"));
  CHECK(follows("(a if a > b else b) == max(a, b)"));
  CHECK(follows("a + 2 <= c", {"a <= b", "b <= c", "a != b", "b != c"}));
  CHECK(follows("n >= 4", {"n != 3", "n != 2", "n != 1", "n >= 1"}));
  CHECK(follows("max(0, a + b - min(n, a)) == b", {"a + b <= n", "b >= 1"}));
}

TEST_CASE("products are monotone") {
  CHECK(follows("a * b >= a + b", {"a >= 2", "b >= 2"}));
  CHECK(follows("i * w + j < h * w", {"0 <= i < h", "0 <= j < w"}));
  CHECK(follows("max(1, a) * max(1, b) == a * b", {"a >= 0", "b >= 0", "a * b != 0"}));
  CHECK(follows("a * c <= b * c", {"a <= b", "c >= 0"}));
  CHECK(follows("a * a >= a"));
  CHECK(follows("(i * w + j) * c + k < h * w * c", {"0 <= i < h", "0 <= j < w", "0 <= k < c"}));
  CHECK(follows("i == p", {"i * w + j == p * w + q", "0 <= j < w", "0 <= q < w"}));
  CHECK(follows("min(a * c, b * c) == c * min(a, b)", {"c >= 0"}));
  CHECK(follows("n * (n + 1) % 2 == 0"));
  CHECK(is_contingent("a * b > a + b", {"a >= 2", "b >= 2"}));
}

TEST_CASE("symbolic divisors have lemmas of their own") {
  CHECK(follows("p // (p // 2) == 2", {"p >= 4"}));
  CHECK(follows("a % (a * b) != 0", {"a >= 1", "b >= 2"}));
  CHECK(follows("a * b * c % (a * b) == 0"));
  CHECK(follows("a % c == 0", {"a % b == 0", "b % c == 0"}));
  CHECK(follows("a // b * b == a", {"a % b == 0"}));
  CHECK(follows("a // b * b + a % b == a"));
  CHECK(follows("(i * w + j) // w == i", {"0 <= j < w"}));
  CHECK(follows("x // a // b == x // (a * b)", {"a > 0", "b > 0"}));
  CHECK(follows("i // w < h", {"0 <= i < h * w", "w >= 1"}));
  CHECK(follows("(n + d - 1) // d * d >= n", {"d >= 1"}));
  CHECK(follows("-(-x // d) == (x + d - 1) // d", {"d >= 1"}));
  CHECK(follows("(a + b) // c == a // c + b // c", {"a % c == 0"}));
  CHECK(follows("n // (n // k) == k", {"n % k == 0"}));
  CHECK(follows("x % (a * b) // a == x // a % b", {"a > 0", "b > 0"}));
  CHECK(follows("(a * c + r) // (b * c) == a // b", {"0 <= r < c", "b > 0"}));
  CHECK(is_contingent("p // (p // 2) == 2", {"p >= 2"}));
  CHECK(is_contingent("x // a // b == x // (a * b)"));
}

TEST_CASE("a protected division says nothing of its divisor") {
  CHECK(is_contingent("d == 0", {"d >= 0", "d == 0 or x % d < d"}));
  CHECK(is_contingent("d != 0 and x // d >= 0", {"d >= 0", "x >= 0"}));
  CHECK(follows("d != 0", {"x // d == 3"}));
}

TEST_CASE("floats round as doubles do") {
  CHECK(follows("math.ceil(n / 2) == (n + 1) // 2", {"0 <= n <= 10**9"}));
  CHECK(follows("int(0.75 * n) == 3 * n // 4", {"0 <= n <= 10**9"}));
  CHECK(follows("n >= 4", {"n >= 0", "int(0.75 * n) >= 3"}));
  CHECK(follows("int(0.3 * n) <= n", {"n >= 0"}));
  CHECK(follows("f * 2.0 <= 3.0", {"0.0 <= f <= 1.5"}));
  CHECK(is_contingent("math.floor(n / 3) == n // 3", {"0 <= n <= 2**62"}));
  CHECK(is_contingent("math.floor(n * (1 / n)) == 1", {"1 <= n <= 100"}));
  CHECK_FALSE(follows("f == f"));
  CHECK_FALSE(follows("f < 1.0 or f >= 1.0"));
}

}  // namespace
}  // namespace symshape::test
