#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE("gathered masks with dimensions of size 1 broadcast together without a guard") {
  Calls calls;
  const SymInt batch = calls.symbol("batch", 3);
  const SymInt n = calls.symbol("n", 7);
  const Tensor table = tensor({batch, n});
  const Tensor rows = tensor({batch, 1, 1, 1}, DType::int64);
  const Tensor keys =
      calls.run("index.Tensor", {table, list({rows, tensor({1, 1, 1, n}, DType::int64)})});
  const Tensor queries =
      calls.run("index.Tensor", {table, list({rows, tensor({1, 1, n, 1}, DType::int64)})});
  CHECK(layout_of(keys) == "[batch, 1, 1, n] by [n, n, n, 1]");
  CHECK(is_contiguous(calls.run("eq.Tensor", {queries, keys}).layout()).is(true));
  CHECK(calls.guards().empty());
}

TEST_CASE("a mask without dimensions takes no part in the layout") {
  Calls calls;
  const Tensor permuted = calls.run("permute", {tensor({2, 3, 4}), list({2, 1, 0})});
  const Tensor picked = calls.run(
      "index.Tensor", {permuted, list({tensor({}, DType::int64), tensor({}, DType::boolean)})});
  CHECK(layout_of(picked) == "[3, 2] by [1, 3]");
}

}  // namespace
}  // namespace symshape::test
