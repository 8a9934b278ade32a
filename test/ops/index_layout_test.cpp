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

}  // namespace
}  // namespace symshape::test
