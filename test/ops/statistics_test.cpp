#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "quantiles come first in the result, but lie innermost") {
  CHECK(layout_of(run("quantile", {tensor({2, 3, 4}), tensor({5}), 1})) ==
        "[5, 2, 4] by [1, 20, 5]");
}

TEST_CASE_FIXTURE(Calls, "the covariance of one variable has no dimensions") {
  CHECK(run("cov", {tensor({symbol("n", 3), 8}, DType::int64)}).str() == "float32[n, n]");
  CHECK(run("cov", {tensor({8})}).str() == "float32[]");
}

TEST_CASE_FIXTURE(Calls, "a histogram has one edge more than it has bins") {
  CHECK(call("histogram.bins_tensor", {tensor({9}), tensor({symbol("k", 5)})}).str() ==
        "[float32[k - 1], float32[k]]");
}

TEST_CASE_FIXTURE(Calls, "losses that eager composes promote as their steps do") {
  const Tensor counts = tensor({5}, DType::int64);
  const Tensor points = tensor({5, 3}, DType::complex64);
  const Tensor flags = tensor({5, 3}, DType::boolean);
  CHECK(run("poisson_nll_loss", {counts, counts, true, false, 1e-8, 0}).str() == "float32[5]");
  CHECK(run("triplet_margin_loss", {points, points, points}).str() == "float32[]");
  CHECK(run("cosine_embedding_loss", {flags, flags, counts}).str() == "float32[]");
}

TEST_CASE_FIXTURE(Calls,
                  "the states of a CTC loss depend on data only if its lengths are tensors") {
  const Tensor scores = tensor({9, 2, 4});
  const Tensor targets = tensor({2, 5}, DType::int64);
  const Tensor lengths = tensor({2}, DType::int64);
  CHECK(call("_ctc_loss", {scores, targets, list({9, 9}), list({3, 2})}).str() ==
        "[float32[2], float32[2, 9, 7]]");
  CHECK(call("_ctc_loss.Tensor", {scores, targets, lengths, lengths}).str() ==
        "[float32[2], float32[2, 9, u0]]");
}

TEST_CASE_FIXTURE(Calls, "a factory resizes its out, and takes the dtype from it") {
  const Tensor out = tensor({0}, DType::int32);
  context.call("aten.zeros.out", {list({symbol("n", 3), 2})}, {{"out", out}});
  CHECK(out.str() == "int32[n, 2]");
}

TEST_CASE_FIXTURE(Calls, "a primitive broadcasts only when it is told to") {
  const Tensor row = tensor({3});
  CHECK_THROWS_AS(context.call("prims.add", {tensor({2, 3}), row}), Error);
  const Value rows = context.call("prims.broadcast_in_dim", {row, list({2, 3}), list({1})});
  CHECK(layout_of(rows.as_tensor()) == "[2, 3] by [0, 1]");
}

}  // namespace
}  // namespace symshape::test
