#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "a reduction is contiguous whatever its input") {
  CHECK(layout_of(run("mean.dim", {channels_last({2, 3, 4, 5}), list({-1}), true})) ==
        "[2, 3, 4, 1] by [12, 4, 1, 1]");
}

TEST_CASE_FIXTURE(Calls, "an empty list means all dimensions, but none for any") {
  const Tensor flags = tensor({2, 3}, DType::boolean);
  CHECK(run("sum.dim_IntList", {flags, Values{}}).str() == "int64[]");
  CHECK(run("any.dims", {flags, Values{}}).str() == "bool[2, 3]");
  CHECK(refusal("sum.dim_IntList", {flags, list({0, -2})}).find("appears twice") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "only a reduction without an identity needs elements") {
  const Tensor rows = tensor({symbol("n", 4, 0), 3});
  run("sum.dim_IntList", {rows, list({0})});
  run("amax", {rows, list({1})});
  CHECK(guards().empty());
  CHECK(call("max.dim", {rows, 0}).str() == "[float32[3], int64[3]]");
  CHECK(guards() == Lines{"n >= 1"});
}

TEST_CASE_FIXTURE(Calls, "topk asserts that an unbacked size is large enough") {
  const Tensor scores = tensor({env.unbacked("u", {.min = 0})});
  CHECK(call("topk", {scores, 5}).str() == "[float32[5], int64[5]]");
  CHECK(asserts() == Lines{"u >= 5"});
}

TEST_CASE_FIXTURE(Calls, "sort keeps the order of the strides, and cumsum does not") {
  const Tensor columns = strided({2, 3}, {1, 2});
  CHECK(layout_of(run("argsort", {columns})) == "[2, 3] by [1, 2]");
  CHECK(layout_of(run("cumsum", {columns, 0})) == "[2, 3] by [3, 1]");
}

TEST_CASE_FIXTURE(Calls, "a sum accumulates in the dtype of its out") {
  const Tensor out = tensor({0}, DType::float64);
  CHECK(run("sum.IntList_out", {tensor({2, 3}), list({0})}, {{"out", out}}) == out);
  CHECK(out.str() == "float64[3]");
}

}  // namespace
}  // namespace symshape::test
