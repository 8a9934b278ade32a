#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "matmul broadcasts batches and drops the dimension of a vector") {
  const Tensor batch = tensor({symbol("b", 4), 1, 3, 5});
  CHECK(run("matmul", {batch, tensor({2, 5, 7})}).str() == "float32[b, 2, 3, 7]");
  CHECK(run("matmul", {batch, tensor({5})}).str() == "float32[b, 1, 3]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a product guards its inner sizes, and promotes nothing") {
  run("mm", {tensor({2, symbol("k", 3)}), tensor({3, 4})});
  CHECK(guards() == Lines{"k == 3"});
  CHECK(
      refusal("mm", {tensor({2, 3}), tensor({3, 4}, DType::float64)}).find("must have one dtype") !=
      std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "linear takes unbacked rows") {
  const Tensor tokens = tensor({env.unbacked("routed", {.min = 0}), 8});
  CHECK(run("linear", {tokens, tensor({32, 8}), tensor({32})}).str() == "float32[routed, 32]");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "addmm_ cannot broadcast the tensor that it writes") {
  CHECK(run("addmm", {tensor({4}), tensor({2, 3}), tensor({3, 4})}).str() == "float32[2, 4]");
  CHECK(refusal("addmm_", {tensor({4}), tensor({2, 3}), tensor({3, 4})})
            .starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Calls, "einsum keeps the layout of the matrix product behind it") {
  const Tensor result =
      run("einsum", {"bhqk,bhkd->bqhd", list({tensor({2, 3, 4, 5}), tensor({2, 3, 5, 6})})});
  CHECK(layout_of(result) == "[2, 4, 3, 6] by [72, 6, 24, 1]");
}

TEST_CASE_FIXTURE(Calls, "an einsum that sums nothing is a view") {
  const Tensor square = tensor({3, 3});
  const Tensor diagonal = run("einsum", {"ii->i", list({square})});
  CHECK(diagonal.shares_storage(square));
  CHECK(layout_of(diagonal) == "[3] by [4]");
}

TEST_CASE_FIXTURE(Calls, "einsum refuses a malformed equation") {
  for (const char* equation : {"i", "ij,jk", "i.j", "......", "ij->ii", "ij->k", "i1"}) {
    CAPTURE(equation);
    CHECK(refusal("einsum", {equation, list({tensor({2, 3})})}).starts_with("invalid_argument"));
  }
}

TEST_CASE_FIXTURE(Calls, "a factorisation needs no guard on which side is longer") {
  const Value factors = call("linalg_svd", {tensor({symbol("m", 5), symbol("n", 3)}), false});
  CHECK(factors.str() == "[float32[m, min(m, n)], float32[min(m, n)], float32[min(m, n), n]]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a solution is column-major") {
  CHECK(layout_of(run("linalg_solve", {tensor({2, 5, 5}), tensor({5, 3})})) ==
        "[2, 5, 3] by [15, 1, 5]");
}

TEST_CASE_FIXTURE(Calls, "a Fourier transform moves its dimension innermost") {
  const Tensor spectrum = run("fft_rfft", {tensor({6, 3}), {}, 0});
  CHECK(spectrum.dtype() == DType::complex64);
  CHECK(layout_of(spectrum) == "[4, 3] by [1, 4]");
}

TEST_CASE_FIXTURE(Calls, "a transform of a given length needs no guard on whether it pads") {
  CHECK(run("fft_fft", {tensor({2, symbol("n", 100)}), 128}).str() == "complex64[2, 128]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "pdist counts the pairs of rows") {
  CHECK(run("pdist", {tensor({5, 3})}).str() == "float32[10]");
}

TEST_CASE_FIXTURE(Calls,
                  "linalg.norm is that of a matrix when it has an order and two dimensions") {
  const Tensor matrices = tensor({symbol("n", 5), 3, 4}, DType::complex64);
  CHECK(run("linalg_norm", {matrices}).str() == "float32[]");
  CHECK(run("linalg_norm", {matrices, 2, list({1, 2})}).str() == "float32[n]");
  CHECK(refusal("linalg_norm", {matrices, 3, list({1, 2})}).starts_with("invalid_argument"));
  CHECK(run("linalg_pinv", {matrices, 0.1}).str() == "complex64[n, 4, 3]");
}

}  // namespace
}  // namespace symshape::test
