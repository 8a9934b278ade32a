#include <doctest/doctest.h>

#include "analysis/costed.hpp"

namespace symshape::test {
namespace {

std::optional<std::int64_t> flops_at_10(const std::string& model) {
  return Costed(model + "; return y;").flops_at({{"n", 10}});
}

TEST_CASE("ONNX's products count 2 for each multiplication") {
  const std::string x = "x: float32[n, 3]; weight w: float32[3, 5]; weight v: float32[5, 3];";
  CHECK(flops_at_10(x + "y = MatMul(x, w)") == 300);
  CHECK(flops_at_10(x + "y = Gemm(x, v, transB=1)") == 300);
  CHECK(flops_at_10(x + "y = Gemm(x, x, transA=1)") == 180);
  CHECK(flops_at_10(x + "y = microsoft.FusedMatMul(x, x, transA=1)") == 180);
  CHECK(flops_at_10(x + "y = Einsum(x, w, v, equation='ab,bc,cd->ad')") == 600);
  CHECK(flops_at_10(x + "y = Relu(x)") == 0);
}

TEST_CASE("ONNX's convolutions, recurrent layers and attentions count their products") {
  const std::string image = "x: float32[1, 4, n]; weight w: float32[4, 2, 3];";
  CHECK(flops_at_10(image + "y = Conv(x, w, group=2)") == 2 * (4 * 8) * (2 * 3));
  CHECK(flops_at_10(image + "y = ConvTranspose(x, w)") == 2 * (4 * 10) * (2 * 3));
  CHECK(flops_at_10("x: float32[n, 2, 3]; weight w: float32[1, 20, 3]; weight r: float32[1, 20, 5];"
                    "_, y = LSTM(x, w, r, hidden_size=5)") == 2 * 20 * (60 + 100));

  // 2 heads of 4, and 10 queries for 7 past keys and 10 new ones.
  const std::string past = "x: float32[1, n, 8]; p: float32[1, 2, 7, 4];";
  const std::int64_t attended = 4 * 80 * 17;
  CHECK(flops_at_10("opset 23;" + past +
                    "y, k, v = Attention(x, x, x, _, p, p, q_num_heads=2, kv_num_heads=2)") ==
        attended);
  CHECK(
      flops_at_10(past + "y = microsoft.MultiHeadAttention(x, x, x, _, _, _, p, p, num_heads=2)") ==
      attended);
  CHECK(flops_at_10(past + "l: int32[1]; y = microsoft.GroupQueryAttention(x, x, x, p, p, l, 17, "
                           "num_heads=2, kv_num_heads=2)") == attended);
  CHECK(flops_at_10("x: float32[1, n, 8]; weight w: float32[8, 24];"
                    "y = microsoft.Attention(x, w, num_heads=2)") == 2 * 10 * 192 + 4 * 80 * 10);
}

TEST_CASE("in ONNX a reshape shares its input, and any other result is new") {
  const Costed run("x: float32[n, 4]; a = Relu(x); b = Reshape(a, [-1]); c = Neg(b); return b, c;");
  CHECK(run.peak() == "32 * n");
  CHECK(Costed("x: float32[n, 4]; s = SplitToSequence(x); return s;").peak() == "16 * n");
}

TEST_CASE("an ONNX loop counts its trips, and an unknown rank leaves the costs unknown") {
  const std::string x = "x: float32[n, 3]; weight w: float32[3, 3];";
  CHECK(flops_at_10(x +
                    "y = Loop(7, _, x, body={ i: int64[]; go: bool[]; v: ?; next = MatMul(v, w);"
                    "return go, next; })") == 7 * 180);
  const Costed run("x: float32[...]; weight w: float32[3, 3]; y = MatMul(x, w); return y;");
  CHECK(run.flops() == "unknown");
  CHECK(run.peak() == "unknown");
}

}  // namespace
}  // namespace symshape::test
