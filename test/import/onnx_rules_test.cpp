#include <doctest/doctest.h>

#include "import/onnx_run.hpp"
#include "ops/onnx/registry.hpp"

namespace symshape::test {
namespace {

TEST_CASE("every schema of ONNX's parses, and its rule reads no more than it has") {
  ShapeEnv env;
  Context context(env);
  for (const Operator* op : onnx::registry().operators()) {
    CAPTURE(op->name());
    CHECK(error_kind_of([&] { context.call(*op, Values(op->parameters().size())); }) != "internal");
  }
  CHECK(onnx::registry().operators().size() > 240);
  CHECK(Registry::aten().find("onnx.Add") == nullptr);
}

TEST_CASE("ONNX broadcasts either way") {
  CHECK(
      failures({
          {"a: float32[n, 1]; b: float32[m]; y = Add(a, b)", "float32[n, m]"},
          {"a: float32[n]; b: float32[m]; y = Less(a, b)", "bool[max(n, m)]",
           "n == m or n == 1 or m == 1"},
          {"a: float32[n]; b: float32[3]; y = Max(a, b, a)", "float32[3]", "n == 1 or n == 3"},
          {"a: float32[n]; weight w: float32[9]; s = Shape(a); p = Slice(w, [0], s); y = Add(p, a)",
           "float32[n]", "n <= 9"},
          {"c: bool[n, 1]; a: int32[4]; y = Where(c, a, a)", "int32[n, 4]"},
          {"a: float32[n, 1]; y = Expand(a, [2, 1, 5])", "float32[2, n, 5]"},
          {"a: float32[b, 1, n, 4]; w: float32[2, k, 5]; y = MatMul(a, w)", "float32[b, 2, n, 5]",
           "k == 4"},
          {"a: float32[4]; w: float32[b, 4, 5]; y = MatMul(a, w)", "float32[b, 5]"},
          {"a: float32[4, n]; w: float32[5, 4]; c: float32[m]; y = Gemm(a, w, c, transA=1, "
           "transB=1)",
           "float32[n, 5]", "m == 1 or m == 5"},
          {"a: float32[b, n, 4]; y = Einsum(a, a, equation='...ik,...jk->...ij')",
           "float32[b, n, n]"},
      }) == "");
  CHECK(onnx_error("a: float32[2]; b: float32[3]; y = Add(a, b)")
            .starts_with("invalid_argument: node y"));
}

TEST_CASE("a size from data may be the 1 that is stretched") {
  OnnxRun run(
      "x: float32[n]; w: float32[1, 3]; hits = NonZero(x); y = Cast(hits, to=float32); z = Add(y, "
      "w)");
  CHECK(run.mismatch("z", "float32[1, 3]") == "");
  const std::vector<Guard> asserts = run.env.asserts();
  REQUIRE(asserts.size() == 1);
  CHECK(accepts(asserts[0].condition, {{"n", 5}, {"u0", 1}}));
  CHECK(!accepts(asserts[0].condition, {{"n", 5}, {"u0", 2}}));
}

TEST_CASE("Reshape copies at 0 and solves for -1") {
  CHECK(failures({
            {"x: float32[n, 6]; y = Reshape(x, [0, -1, 2])", "float32[n, 3, 2]"},
            {"x: float32[n, 6]; y = Reshape(x, [-1, 4])", "float32[3 * n // 2, 4]", "n % 2 == 0"},
            {"x: float32[n, m]; y = Reshape(x, [3, 4])", "float32[3, 4]", "n * m == 12"},
            {"x: float32[0, 3]; y = Reshape(x, [3, 0], allowzero=1)", "float32[3, 0]"},
            {"x: float32[n, 6]; s: int64[1]; t = Concat(s, [2], axis=0); y = Reshape(x, t)",
             "float32[3 * n, 2]"},
            // Padded to windows of 3, it has the same area only if nothing was padded.
            {"x: float32[h, w]; s = Shape(x); p = Add(s, 2); q = Div(p, 3); t = Concat(q, [9], "
             "axis=0); y = Reshape(x, t)",
             "float32[h // 3, w // 3, 9]", "h % 3 == 0 and w % 3 == 0"},
            // One side may make up for the other.
            {"x: float32[h, w]; s = Shape(x); p = Add(s, [1, -1]); y = Reshape(x, p, allowzero=1)",
             "float32[h + 1, w - 1]", "w == h + 1"},
            // At n = 1 the entry is 0, and copies the 2.
            {"x: float32[2, n]; s = Shape(x, start=1); k = Sub(s, [1]); t = Concat(k, [-1], "
             "axis=0); y = Reshape(x, t)",
             "float32[2 if n == 1 else n - 1, 1 if n == 1 else 2 * n // (n - 1)]", "n <= 3"},
        }) == "");
}

TEST_CASE("ONNX's operators that rearrange") {
  CHECK(failures({
            {"x: float32[n, 3, m]; y = Transpose(x)", "float32[m, 3, n]"},
            {"x: float32[n, 3, m]; y = Flatten(x, axis=-1)", "float32[3 * n, m]"},
            {"x: float32[n, m]; y = Squeeze(x, [1])", "float32[n]", "m == 1"},
            {"opset 11; x: float32[n]; y = Unsqueeze(x, axes=[-1, 0])", "float32[1, n, 1]"},
            {"x: float32[n, 2]; y = Tile(x, [3, 2])", "float32[3 * n, 4]"},
            {"x: float32[1, 2, h, 4]; y = SpaceToDepth(x, blocksize=2)", "float32[1, 8, h // 2, 2]",
             "h % 2 == 0"},
            {"x: float32[1, 8, h, 4]; y = DepthToSpace(x, blocksize=2)", "float32[1, 2, 2 * h, 8]"},
            {"a: float32[n, 2]; b: float32[m, k]; y = Concat(a, b, axis=0)", "float32[n + m, 2]",
             "k == 2"},
            {"opset 13; x: float32[n]; z, y = Split(x)", "float32[n // 2]", "n % 2 == 0"},
            {"x: float32[n]; a, b, y = Split(x, num_outputs=3)", "float32[n - 2 * ((n + 2) // 3)]",
             "n == 3 or n >= 5"},
            {"x: float32[n]; z, y = Split(x, [2, 3])", "float32[3]", "n == 5"},
            {"x: float32[n, 2]; y = Pad(x, [1, 0, -3, 0])", "float32[n - 2, 2]", "n >= 2"},
            {"x: float32[n, 2]; y = Pad(x, [1, 2], _, [-1])", "float32[n, 5]"},
            {"opset 9; x: float32[n]; y = Pad(x, pads=[1, 1], mode='reflect')", "float32[n + 2]",
             "n >= 2"},
            {"x: float32[n, 2]; y = CenterCropPad(x, [7], axes=[0])", "float32[7, 2]"},
        }) == "");
}

TEST_CASE("Slice agrees with the specification's clamping at every size") {
  constexpr std::int64_t kFar = std::int64_t{1} << 62;
  const auto length = [](std::int64_t size, std::int64_t start, std::int64_t end,
                         std::int64_t step) {
    const std::int64_t last = step > 0 ? size : size - 1;
    start = std::clamp<std::int64_t>(start < 0 ? start + size : start, 0, last);
    end = std::clamp<std::int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
    std::int64_t count = 0;
    for (; step > 0 ? start < end : start > end; start += step) ++count;
    return count;
  };
  for (const std::int64_t start : {-kFar, -4L, -1L, 0L, 3L, kFar}) {
    for (const std::int64_t end : {-kFar, -3L, 0L, 5L}) {
      for (const std::int64_t step : {-2, 1, 3}) {
        const auto list = [](std::int64_t number) { return "[" + std::to_string(number) + "], "; };
        const std::string model =
            "x: float32[n]; y = Slice(x, " + list(start) + list(end) + "[0], " + list(step) + ")";
        CAPTURE(model);
        const OnnxRun run(model);
        for (std::int64_t n = 1; n < 9; ++n)
          CHECK(evaluate(run["y"].size(0), {{"n", n}}) == length(n, start, end, step));
      }
    }
  }
}

TEST_CASE("ONNX's operators that index and reduce") {
  CHECK(failures({
            {"x: float32[n, 4]; i: int64[2, m]; y = Gather(x, i, axis=1)", "float32[n, 2, m]"},
            {"x: float32[n, 4]; y = Gather(x, -3)", "float32[4]", "n >= 3"},
            {"x: float32[n, 4]; i: int64[m, 9]; y = GatherElements(x, i, axis=1)", "float32[m, 9]",
             "m <= n"},
            {"x: float32[n, 4, 5]; i: int64[n, m, 1]; y = GatherND(x, i, batch_dims=1)",
             "float32[n, m, 5]"},
            {"x: float32[n, 4]; i: int64[m, 1]; u: float32[2, 4]; y = ScatterND(x, i, u)",
             "float32[n, 4]", "m == 2"},
            {"i: int64[n]; y = OneHot(i, 5.0, [0.0, 1.0], axis=0)", "float32[5, n]"},
            {"x: float32[n, 4]; y = NonZero(x)", "int64[2, ?]"},
            {"x: float32[n, 4]; c: bool[n]; y = Compress(x, c, axis=0)", "float32[?, 4]"},
            {"x: float32[n, 4]; a, b, y = Unique(x)", "int64[4 * n]"},
            {"x: float32[n, 4]; y = ReduceSum(x, [-1])", "float32[n, 1]"},
            {"opset 11; x: float32[n, 4]; y = ReduceMean(x, axes=[0], keepdims=0)", "float32[4]"},
            {"x: float32[n, 4]; y = ReduceMax(x, noop_with_empty_axes=1)", "float32[n, 4]"},
            {"x: float32[n, 4]; y = ArgMin(x, axis=1, keepdims=0)", "int64[n]"},
            {"x: float32[n]; v, y = TopK(x, [3])", "int64[3]", "n >= 3"},
        }) == "");
}

TEST_CASE("ONNX's kernels that slide") {
  CHECK(
      failures({
          {"x: float32[1, 4, n]; weight w: float32[6, 2, 3]; y = Conv(x, w, group=2, strides=[2], "
           "dilations=[2], pads=[1, 0])",
           "float32[1, 6, (n - 4) // 2 + 1]", "n >= 4"},
          {"x: float32[1, 2, n]; weight w: float32[6, 2, 5]; y = Conv(x, w, strides=[3], "
           "auto_pad='SAME_LOWER')",
           "float32[1, 6, (n + 2) // 3]"},
          {"x: float32[1, 2, n]; weight w: float32[2, 3, 4]; y = ConvTranspose(x, w, strides=[2], "
           "pads=[2, 2], output_padding=[1])",
           "float32[1, 3, 2 * n - 1]"},
          // A window that overhangs by less than its stride still counts.
          {"x: float32[1, 2, n]; y = MaxPool(x, kernel_shape=[2], strides=[2])",
           "float32[1, 2, max(1, n // 2)]"},
          {"x: float32[1, 2, n]; y = AveragePool(x, kernel_shape=[5], strides=[2])",
           "float32[1, 2, int((n - 5) / 2) + 1]", "n >= 2"},
          {"x: float32[1, 2, n]; z, y = MaxPool(x, kernel_shape=[1], strides=[2], ceil_mode=1)",
           "int64[1, 2, (n + 1) // 2]"},
          {"x: float32[n, 2, 5, 5]; y = GlobalMaxPool(x)", "float32[n, 2, 1, 1]"},
          {"x: float32[1, 2, n]; i: int64[1, 2, n]; y = MaxUnpool(x, i, kernel_shape=[3], "
           "strides=[2])",
           "float32[1, 2, 2 * n + 1]"},
          {"x: float32[1, 8, n]; y = Col2Im(x, [5, 5], [2, 2])", "float32[1, 2, 5, 5]", "n == 16"},
      }) == "");
}

TEST_CASE("a U-Net says what its height must be a multiple of") {
  std::string model = "x: float32[1, 1, h]; x0 = Relu(x);";
  for (const char level : {'0', '1', '2', '3'}) {
    model += std::string("x") + static_cast<char>(level + 1) + " = MaxPool(x" + level +
             ", kernel_shape=[2], strides=[2]);";
  }
  model += "u4 = Identity(x4);";
  for (const char level : {'3', '2', '1', '0'}) {
    model += std::string("r") + level + " = Resize(u" + static_cast<char>(level + 1) +
             ", _, [1.0, 1.0, 2.0]); u" + level + " = Concat(r" + level + ", x" + level +
             ", axis=1);";
  }
  OnnxRun run(model);
  REQUIRE(run.guards.size() == 1);
  CHECK(run.guards[0].text == "h % 16 == 0");
  CHECK(run["x4"].str() == "float32[1, 1, h // 16]");
  CHECK(run.inference.nodes_of(run.guards[0].node).at(0).target == "onnx.Concat");
}

TEST_CASE("ONNX's operators on images and signals") {
  CHECK(
      failures({
          {"x: float32[n, 4]; y = Resize(x, _, [1.5, 0.5])", "float32[3 * n // 2, 2]"},
          {"opset 10; x: float32[n, 4]; y = Resize(x, [2.0, 1.0])", "float32[2 * n, 4]"},
          {"opset 7; x: float32[n, 4]; y = Upsample(x, scales=[2.0, 1.0])", "float32[2 * n, 4]"},
          {"x: float32[n, 4]; y = Resize(x, _, _, [9], axes=[1])", "float32[n, 9]"},
          {"x: float32[2, 4]; y = Resize(x, _, _, [3, 3], keep_aspect_ratio_policy='not_smaller')",
           "float32[3, 6]"},
          {"x: float32[n, 3, 8, 8]; g: float32[n, h, 5, 2]; y = GridSample(x, g)",
           "float32[n, 3, h, 5]"},
          {"x: float32[1, 3, 8, 8]; r: float32[n, 4]; i: int64[n]; y = RoiAlign(x, r, i, "
           "output_height=2, output_width=5)",
           "float32[n, 3, 2, 5]"},
          {"b: float32[1, n, 4]; s: float32[1, 2, m]; y = NonMaxSuppression(b, s, [5])",
           "int64[?, 3]", "n == m"},
          {"x: float32[1, n, 1]; y = DFT(x, onesided=1)", "float32[1, n // 2 + 1, 2]"},
          {"x: float32[1, n, 1]; y = STFT(x, 4, _, 16)", "float32[1, (n - 16) // 4 + 1, 9, 2]",
           "n >= 16"},
          {"y = HannWindow(10, output_datatype=float64)", "float64[10]"},
      }) == "");
}

TEST_CASE("ONNX's layers") {
  CHECK(
      failures({
          {"x: float16[n, 4, m]; weight g: float16[6]; z, y = LayerNormalization(x, g)",
           "float32[n, 4, 1]", "m == 6"},
          {"x: float32[n, c, 2]; weight g: float32[3]; y = BatchNormalization(x, g, g, g, g)",
           "float32[n, 3, 2]", "c == 3"},
          {"x: float32[n, 5, 2]; t: int64[n, 2]; y = SoftmaxCrossEntropyLoss(x, t, "
           "reduction='none')",
           "float32[n, 2]"},
          {"x: float32[t, n, 3]; weight w: float32[2, 20, 3]; weight r: float32[2, 20, 5];"
           "y = LSTM(x, w, r, hidden_size=5, direction='bidirectional')",
           "float32[t, 2, n, 5]"},
          {"x: float32[n, t, 3]; weight w: float32[1, 15, 3]; weight r: float32[1, 15, 5]; _, y = "
           "GRU(x, w, r, layout=1)",
           "float32[n, 1, 5]"},
          {"opset 23; q: float32[1, n, 32]; k: float32[1, n, 16]; p: float32[1, 2, past, 8];"
           "z, y = Attention(q, k, k, _, p, p, q_num_heads=4, kv_num_heads=2)",
           "float32[1, 2, past + n, 8]"},
          {"x: float32[n, 4]; weight s: float32[4]; weight z: int4[4]; y = QuantizeLinear(x, s, z)",
           "int4[n, 4]"},
          {"x: int8[n, 4]; weight s: float16[2, 4]; y = DequantizeLinear(x, s, axis=0, "
           "block_size=3)",
           "float16[n, 4]", "4 <= n <= 6"},
          {"a: uint8[n, 4]; weight b: int8[4, 2]; y = MatMulInteger(a, b)", "int32[n, 2]"},
          {"x: string[n]; y = StringSplit(x)", "string[n, ?]"},
          {"x: string[n]; y = ai.onnx.ml.LabelEncoder(x, values_floats=[1.0])", "float32[n]"},
      }) == "");
}

TEST_CASE("onnxruntime's fused operators") {
  CHECK(failures({
            {"x: float32[1, n, 8]; weight w: float32[8, 24]; p: float32[2, 1, 2, past, 4];"
             "z, y = microsoft.Attention(x, w, _, _, p, num_heads=2)",
             "float32[2, 1, 2, past + n, 4]"},
            {"q: float32[1, n, 8]; k: float32[1, m, 8]; v: float32[1, m, 6]; y = "
             "microsoft.MultiHeadAttention(q, k, v, num_heads=2)",
             "float32[1, n, 6]"},
            {"q: float32[1, n, 64]; p: float32[1, 2, past, 8]; mask: int64[total]; lengths: "
             "int32[1]; s = Size(mask); t = Cast(s, to=int32);"
             "z, y, v = microsoft.GroupQueryAttention(q, _, _, p, p, lengths, t, num_heads=4, "
             "kv_num_heads=2)",
             "float32[1, 2, max(past, total), 8]", "n <= total"},
            {"x: float16[n, k]; weight w: uint8[5, 1, 16]; weight s: float16[5]; y = "
             "microsoft.MatMulNBits(x, w, s, K=8, N=5, block_size=32)",
             "float16[n, 5]", "k == 8"},
            {"x: float32[n, 3, 4]; weight g: float32[4]; z, _, _, y = "
             "microsoft.SkipSimplifiedLayerNormalization(x, x, g)",
             "float32[n, 3, 4]"},
            {"i: int32[2, n]; weight e: float32[9, 4]; weight g: float32[4]; y = "
             "microsoft.EmbedLayerNormalization(i, _, e, e, _, g, g)",
             "float32[2, n, 4]", "n <= 9"},
            {"x: float32[b, n, 8]; c: int32[b]; weight w: float32[8, 12]; t, o, l, m = "
             "microsoft.RemovePadding(x, c);"
             "a = microsoft.PackedAttention(t, w, w, o, l, num_heads=2); y = "
             "microsoft.RestorePadding(a, o)",
             "float32[b, n, 4]"},
            {"a: float32[n, 2, 4]; y = microsoft.FusedMatMul(a, a, transB=1, transBatchA=1, "
             "transBatchB=1)",
             "float32[2, n, n]"},
            {"x: uint8[n, 5, 5, 3]; y = microsoft.QLinearGlobalAveragePool(x, 0.5, _, 0.5, _, "
             "channels_last=1)",
             "uint8[n, 1, 1, 3]"},
        }) == "");
}

TEST_CASE("a rank that is not known stays so, until an operator fixes it") {
  CHECK(failures({
            {"x: float32[...]; z = Relu(x); y = Equal(z, x)", "bool[...]"},
            {"x: float32[n, 1]; y = Squeeze(x)", "float32[...]"},
            {"x: float32[...]; y = Reshape(x, [2, -1])", "float32[2, ?]"},
            {"x: float32[...]; weight w: float32[4, 3, 1]; y = Conv(x, w)", "float32[?, 4, ?]"},
            {"x: float32[4]; s: int64[n]; y = Reshape(x, s)", "float32[...]"},
        }) == "");
}

}  // namespace
}  // namespace symshape::test
