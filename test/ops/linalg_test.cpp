#include <doctest/doctest.h>

#include <symshape/aten.hpp>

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

TEST_CASE_FIXTURE(Calls, "a least-squares solution lies in the room of its right-hand sides") {
  const Tensors results = aten::linalg_lstsq(context, tensor({2, 5, 3}), tensor({2, 5, 4}));
  CHECK(layout_of(results[0]) == "[2, 3, 4] by [20, 1, 5]");
  CHECK(results[1].str() == "float32[0]");
}

TEST_CASE_FIXTURE(Calls, "a spectrogram has a frame for each hop, and istft undoes its sizes") {
  const Tensor signal = tensor({4 * symbol("n", 7) + 16});
  const Tensor spectra =
      run("stft.center", {signal, 16, 4, {}, tensor({16}), true, "reflect", false, {}, true});
  CHECK(spectra.str() == "complex64[9, n + 5]");
  CHECK(run("istft", {spectra, 16, 4}).str() == signal.str());
}

TEST_CASE_FIXTURE(Calls, "a grouped product pads its rows to 16 bytes, and takes unbacked ones") {
  const Tensor tokens = tensor({env.unbacked("routed", {.min = 2}), 8});
  const Tensor experts = run("transpose.int", {tensor({4, 3, 8}), 1, 2});
  const Tensor offs = tensor({4}, DType::int32);
  CHECK(layout_of(run("_grouped_mm", {tokens, experts, offs})) == "[routed, 3] by [4, 1]");
  CHECK(asserts().empty());
  CHECK(refusal("_grouped_mm", {tokens, tensor({4, 8, 3}), offs}).find("16 bytes") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "collectives scale the first size by that of the group") {
  const Tensor shard = tensor({symbol("n", 6), 3});
  const auto sizes = [&](const std::string& name, const Values& arguments) {
    return str(context.call("_c10d_functional." + name, arguments).as_tensor().sizes());
  };
  CHECK(sizes("all_gather_into_tensor", {shard, 4, "group"}) == "[4 * n, 3]");
  CHECK(guards().empty());
  CHECK(sizes("reduce_scatter_tensor", {shard, "sum", 2, "group"}) == "[n // 2, 3]");
  CHECK(guards() == Lines{"n % 2 == 0"});
}

TEST_CASE_FIXTURE(Calls, "an observer of channels sizes its state at its first call") {
  const Tensor on = tensor({1}, DType::int64);
  const Tensor lowest = tensor({0});
  run("fused_moving_avg_obs_fake_quant", {tensor({6, 3}), on, on, lowest, tensor({0}), tensor({1}),
                                          tensor({1}, DType::int32), 0.01, 0, 255, 0, true});
  CHECK(lowest.str() == "float32[6]");
}

TEST_CASE_FIXTURE(Calls, "packing gives sizes that depend on the lengths") {
  const Tensors packed =
      aten::_pack_padded_sequence(context, tensor({5, 2, 8}), tensor({2}, DType::int64), false);
  CHECK(packed[0].str() == "float32[u0, 8]");
  CHECK(packed[1].str() == "int64[u1]");
}

}  // namespace
}  // namespace symshape::test
