#include <doctest/doctest.h>

#include "support/ops.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE_FIXTURE(Calls, "a view solves its -1 and guards that it divides") {
  const Tensor x = tensor({symbol("n", 8), 6});
  CHECK(layout_of(run("view", {x, list({-1, 4})})) == "[3 * n // 2, 4] by [4, 1]");
  CHECK(guards() == Lines{"n % 2 == 0"});
}

TEST_CASE_FIXTURE(Calls, "splitting a transposed dimension needs no guard, even at size 1") {
  const SymInt n = symbol("n", 8, 1);
  const Tensor x = run("t", {tensor({6, n})});
  CHECK(layout_of(run("view", {x, list({n, 2, 3})})) == "[n, 2, 3] by [1, 3 * n, n]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "reshape copies only where no view exists") {
  const Tensor x = run("t", {tensor({6, symbol("n", 8, 1)})});
  CHECK(error_kind_of([&] { run("view", {x, list({-1})}); }) == "invalid_argument");
  CHECK_FALSE(run("reshape", {x, list({-1})}).shares_storage(x));
  CHECK(guards() == Lines{"n >= 2"});
}

TEST_CASE_FIXTURE(Calls, "a slice clamps without a guard") {
  const Tensor x = tensor({symbol("n", 8), 3});
  CHECK(run("slice.Tensor", {x, 0, 0, 5}).size(0).str() == "min(n, 5)");
  CHECK(layout_of(run("slice.Tensor", {x, 0, 1})) == "[n - 1, 3] by [3, 1] at 3");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "narrowing by an unbacked length leaves run-time assertions") {
  const SymInt u = env.unbacked("u", {.min = 0});
  CHECK(run("narrow", {tensor({8}), 0, 2, u}).size(0).identical(u));
  CHECK(asserts() == Lines{"u <= 6"});
}

TEST_CASE_FIXTURE(Calls, "the number of pieces is guarded, but not their lengths") {
  const Value parts = call("split.Tensor", {tensor({symbol("n", 10)}), 4});
  CHECK(parts.str() == "[float32[4], float32[4], float32[n - 8]]");
  CHECK(guards() == Lines{"n >= 9", "n <= 12"});
}

TEST_CASE_FIXTURE(Calls, "expand gives stretched dimensions a stride of 0") {
  const Tensor x = tensor({3, 1});
  CHECK(layout_of(run("expand", {x, list({2, -1, 4})})) == "[2, 3, 4] by [0, 1, 0]");
  CHECK(error_kind_of([&] { run("expand", {x, list({2, 4})}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "as_strided must stay in the storage") {
  const Tensor x = tensor({symbol("n", 12)});
  run("as_strided", {x, list({3, 2}), list({4, 1})});
  CHECK(guards() == Lines{"n >= 10"});
}

TEST_CASE_FIXTURE(Calls, "in-place and copy forms follow from the view's rule") {
  const Tensor x = tensor({2, 3});
  CHECK(layout_of(run("t_copy", {x})) == "[3, 2] by [2, 1]");
  CHECK(run("t_", {x}) == x);
  CHECK(layout_of(x) == "[3, 2] by [1, 3]");
}
