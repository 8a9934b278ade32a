// Sizes stay short through long chains of operators that each use a size twice.

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

constexpr std::int64_t kOpenEnd = std::numeric_limits<std::int64_t>::max();

TEST_CASE_FIXTURE(Calls, "a sliding cache has a short size after 1,000 steps") {
  const Tensor x = tensor({symbol("x", 24)});
  Tensor y = tensor({symbol("y", 30)});
  for (int step = 0; step < 1000; ++step) {
    y = run("slice.Tensor", {run("cat", {Values{y, x}, 0}), 0, -512, kOpenEnd});
  }
  CHECK(y.size(0).str() == "512");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a sliding cache of sizes that may be 0 is one minimum") {
  const Tensor x = tensor({symbol("x", 24, 0)});
  Tensor y = tensor({symbol("y", 30, 0)});
  for (int step = 0; step < 100; ++step) {
    y = run("slice.Tensor", {run("cat", {Values{y, x}, 0}), 0, -512, kOpenEnd});
  }
  CHECK(y.size(0).str() == "min(100 * x + y, 512)");
}

TEST_CASE_FIXTURE(Calls, "dropping the first row 1,000 times leaves a short size and offset") {
  const SymInt s = symbol("s", 24);
  Tensor x = tensor({s, symbol("w", 5)});
  for (int step = 0; step < 1000; ++step) x = run("slice.Tensor", {x, 0, 1, kOpenEnd});
  CHECK(layout_of(x) == "[max(s - 1000, 0), w] by [w, 1] at w * min(s, 1000)");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "slices of every kind in turn leave a short size") {
  const SymInt s = symbol("s", 900, 0);
  Tensor x = tensor({s});
  for (int step = 0; step < 20; ++step) {
    x = run("slice.Tensor", {x, 0, 1, -2});
    x = run("slice.Tensor", {x, 0, -700 + 5 * step, kOpenEnd});
    x = run("clone", {run("slice.Tensor", {x, 0, 0, 800 - 9 * step})});
  }
  CHECK(x.size(0).str().size() < 40);
  CHECK(env.hint(x.size(0)) == 605);
}

TEST_CASE_FIXTURE(Calls, "a view by a size and its quotient needs only that they divide") {
  const SymInt a = symbol("a", 6);
  const SymInt b = symbol("b", 3);
  const Tensor groups = run("view", {tensor({a}), Values{b, floordiv(a, b), -1}});
  CHECK(str(groups.sizes()) == "[b, a // b, 1]");
  CHECK(guards() == Lines{"a % b == 0"});
}

}  // namespace
}  // namespace symshape::test
