#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "operands broadcast, and only sizes that must be equal are guarded") {
  const SymInt n = symbol("n", 8);
  const SymInt m = symbol("m", 8);
  CHECK(run("add.Tensor", {tensor({n, 1}), tensor({m})}).str() == "float32[n, m]");
  CHECK(guards().empty());
  run("mul.Tensor", {tensor({n}), tensor({m})});
  CHECK(guards().size() == 1);
}

TEST_CASE_FIXTURE(Calls, "a number promotes only to a higher category") {
  const Tensor bytes = tensor({2}, DType::uint8);
  CHECK(run("add.Scalar", {bytes, 1}).dtype() == DType::uint8);
  CHECK(run("mul.Tensor", {bytes, 0.5}).dtype() == DType::float32);
  CHECK(run("div.Tensor", {bytes, bytes}).dtype() == DType::float32);
  CHECK(run("div.Tensor_mode", {bytes, bytes}, {{"rounding_mode", "floor"}}).dtype() ==
        DType::uint8);
  CHECK(run("clamp", {bytes, 0.5}).dtype() == DType::float32);
  CHECK(run("lt.Scalar", {bytes, 0.5}).dtype() == DType::boolean);
  CHECK(run("abs", {tensor({2}, DType::complex64)}).dtype() == DType::float32);
}

TEST_CASE_FIXTURE(Calls, "the first operand orders the strides, and rsub swaps its operands") {
  const Tensor rows = tensor({2, 3});
  const Tensor columns = strided({2, 3}, {1, 2});
  CHECK(layout_of(run("sub.Tensor", {columns, rows})) == "[2, 3] by [1, 2]");
  CHECK(layout_of(run("rsub.Tensor", {columns, rows})) == "[2, 3] by [3, 1]");
  CHECK(layout_of(run("masked_fill.Scalar", {columns, tensor({3}, DType::boolean), 0})) ==
        "[2, 3] by [3, 1]");
}

TEST_CASE_FIXTURE(Calls, "an unbacked size that may be 1 does not stop a layout") {
  const SymInt u = env.unbacked("u", {.min = 0});
  const Tensor sum = run("add.Tensor", {strided({u, 1}, {1, 1}), strided({u, 3}, {1, u})});
  CHECK(sum.str() == "float32[u, 3]");
  CHECK(asserts().empty());
  env.check(u == 5);
  CHECK(env.known(equal(sum.strides(), {1, 5})) == Truth::yes);
}

TEST_CASE_FIXTURE(Calls, "an in-place result must fit its target") {
  const Tensor counts = tensor({3}, DType::int64);
  CHECK(run("add_.Tensor", {counts, 1}) == counts);
  CHECK(refusal("div_.Tensor", {counts, 2}).find("cannot be cast to int64") != std::string::npos);
  CHECK(refusal("add_.Tensor", {counts, tensor({2, 3}, DType::int64)})
            .starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Calls, "only a fill may write to an expanded tensor") {
  const Tensor expanded = strided({4}, {0});
  CHECK(run("zero_", {expanded}) == expanded);
  CHECK(refusal("relu_", {expanded}).find("lie at one place") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "what eager refuses is refused") {
  const Tensor flags = tensor({2}, DType::boolean);
  const Tensor counts = tensor({2}, DType::int64);
  CHECK(refusal("sub.Tensor", {flags, counts}).find("other than bool") != std::string::npos);
  CHECK(refusal("add.Tensor", {counts, counts}, {{"alpha", 0.5}}).find("alpha is 0.5") !=
        std::string::npos);
  CHECK(refusal("pow.Tensor_Scalar", {counts, -1}).find("negative power") != std::string::npos);
  CHECK(refusal("remainder.Scalar", {counts, 0}).find("division by 0") != std::string::npos);
  CHECK(refusal("masked_fill.Scalar", {tensor({2}, DType::float16), flags, -1e9})
            .find("float16 cannot hold") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "a foreach operator runs its operator on each item") {
  const Value weights = list({tensor({2, 3}), tensor({4}, DType::float64)});
  CHECK(call("_foreach_norm.Scalar", {weights}).str() == "[float32[], float64[]]");
  CHECK(call("_foreach_add_.List", {weights, weights}).is_none());
  CHECK(refusal("_foreach_mul.List", {weights, list({tensor({2, 3})})}).find("2 and 1 items") !=
        std::string::npos);
}

}  // namespace
}  // namespace symshape::test
