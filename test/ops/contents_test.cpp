#include <doctest/doctest.h>

#include <symshape/contents.hpp>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

std::string shown_contents(const Tensor& tensor) {
  const std::optional<Values> elements = contents(tensor);
  return elements ? Value(*elements).str() : "unknown";
}

TEST_CASE_FIXTURE(Calls, "every view shows its part of a tensor's contents") {
  const SymInt n = symbol("n", 5);
  const Tensor x = tensor({2, 3}, DType::int64);
  CHECK(shown_contents(x) == "unknown");
  set_contents(x, {n, 1, 2, 3, Value(), 2 * n});
  CHECK(shown_contents(run("t.default", {x})) == "[n, 3, 1, None, 2, 2 * n]");
  CHECK(str(*integer_contents(run("select.int", {x, 1, 2}))) == "[2, 2 * n]");
  CHECK(shown_contents(run("expand.default", {run("select.int", {x, 1, 0}), list({2, 2})})) ==
        "[n, 3, n, 3]");
  CHECK_FALSE(integer_contents(x));
  CHECK(borrowed_contents(run("select.int", {x, 0, 1}))[2].str() == "2 * n");
  CHECK(borrowed_contents(run("t.default", {x})).empty());
  CHECK(shown_contents(run("view.dtype", {x, DType::float64})) == "unknown");
  CHECK(shown_contents(run("_neg_view.default", {x})) == "unknown");
  CHECK(shown_contents(run("select.int", {x, 1, n - 4})) == "unknown");
}

TEST_CASE_FIXTURE(Calls, "a write through any alias makes the contents unknown") {
  const Tensor x = tensor({3}, DType::int64);
  set_contents(x, {1, 2, 3});
  run("unsqueeze_.default", {x, 0});
  CHECK(shown_contents(x) == "[1, 2, 3]");
  run("zero_.default", {run("detach.default", {run("select.int", {x, 1, 0})})});
  CHECK(shown_contents(x) == "unknown");
}

TEST_CASE("contents take the kind of the dtype, and only a small tensor keeps them") {
  const Tensor floats = tensor({2});
  set_contents(floats, {1, 0.5});
  CHECK(shown_contents(floats) == "[1.0, 0.5]");
  CHECK(error_of([&] { set_contents(floats, {1}); }) ==
        "invalid_argument: float32[2] has 2 elements, not 1");

  const Tensor large = tensor({5, 13}, DType::boolean);
  set_contents(large, Values(65, true));
  CHECK(shown_contents(large) == "unknown");
  CHECK(contents_capacity(tensor({8, 8})) == 64);
}

}  // namespace
}  // namespace symshape::test
