// Shapes that a model computes with tensors.

#include <doctest/doctest.h>

#include <cmath>

#include "import/onnx_run.hpp"

namespace symshape::test {
namespace {

/// A model whose `y` has the size `k`, which `steps` compute from `n`, or from `f`, its `float32`.
std::string sized_by(const std::string& steps) {
  return "x: float32[n]; n = Shape(x); f = Cast(n, to=float32);" + steps +
         "; size = Cast(k, to=int64); y = ConstantOfShape(size)";
}

TEST_CASE("a node whose input has an unknown rank is listed as unchecked") {
  const OnnxRun run("x: float32[n, 1]; w: float32[3]; s = Squeeze(x); y = Add(s, w)");
  REQUIRE(run.inference.unchecked().size() == 1);
  CHECK(run.inference.unchecked()[0].target.starts_with("onnx.Add"));
  CHECK(OnnxRun("x: float32[n]; y = Relu(x)").inference.unchecked().empty());
}

TEST_CASE("a size in an int32 is followed only as far as it fits") {
  const OnnxRun run(sized_by("small = Cast(n, to=int32); k = Add(small, small)"));
  CHECK(run["y"].str() == "float32[2 * n]");
  CHECK(run.runs_at({{"n", (std::int64_t{1} << 30) - 1}}));
  CHECK(!run.runs_at({{"n", std::int64_t{1} << 30}}));
}

TEST_CASE("a shape is followed through the operators that move elements") {
  CHECK(failures({
            {"x: float32[n, m]; s = Shape(x); a = Gather(s, 1); b = Unsqueeze(a, [0]); t = "
             "Concat(b, [-1], axis=0); y = Reshape(x, t)",
             "float32[m, n]"},
            {"x: float32[n, 2, m]; s = Shape(x); t = Slice(s, [-1], [-9], [0], [-1]); y = "
             "ConstantOfShape(t, value=[1])",
             "int64[m, 2, n]"},
            {"x: float32[n, m]; s = Shape(x); a, b = Split(s, num_outputs=2); t = Tile(b, [2]); y "
             "= ConstantOfShape(t)",
             "float32[m, m]"},
            {"x: float32[n, m]; s = Shape(x); t = ScatterND(s, [0], 7); y = ConstantOfShape(t)",
             "float32[7, m]"},
            {"x: float32[n, m]; s = Shape(x); t = ReduceProd(s); y = Reshape(x, t)",
             "float32[n * m]"},
            {"x: float32[n]; s = Size(x); y = Range(2, s, 3)", "int64[n // 3]"},
            // PyTorch's `expand(-1, 3)`.
            {"x: float32[n, 1]; e = Equal([-1, 3], -1); t = Where(e, [1, 1], [-1, 3]); y = "
             "Expand(x, t)",
             "float32[n, 3]"},
            // PyTorch's `pad`, which reverses its pairs.
            {"x: float32[n, m]; s = Shape(x); p = Concat(s, [1, 2], axis=0); q = Reshape(p, [-1, "
             "2]); r = Transpose(q); t = Reshape(r, [-1]);"
             "y = Pad(x, t)",
             "float32[2 * n + m, m + 3]"},
            {"x: float32[n]; c = Constant(value_ints=[2, 1]); y = Expand(x, c)", "float32[2, n]"},
        }) == "");
}

TEST_CASE("integers divide towards zero, and Mod takes the sign that it is asked to") {
  CHECK(failures({
            {sized_by("d = Sub(n, 9); q = Div(d, 4); k = Add(q, 2)"),
             "float32[int((n - 9) / 4) + 2]"},
            {sized_by("d = Sub(n, 9); k = Mod(d, 4)"), "float32[(n - 9) % 4]"},
            {sized_by("d = Sub(n, 9); r = Mod(d, 4, fmod=1); k = Add(r, 3)"),
             "float32[n - 6 - 4 * int((n - 9) / 4)]"},
            {sized_by("k = Clip(n, 3, 7)"), "float32[min(max(n, 3), 7)]"},
            {sized_by("k = Sub(n, 4)"), "float32[n - 4]", "n >= 4"},
            // It would wrap.
            {sized_by("k = Cast(n, to=uint8)"), "float32[?]"},
            {sized_by("k = Mul([9223372036854775807], [2])"), "float32[?]"},
        }) == "");
}

TEST_CASE("a size in float32 is an integer expression, as far as float32 is exact") {
  OnnxRun run(sized_by("q = Div(f, 3.0); k = Ceil(q)"));
  CHECK(run["y"].size(0).identical(run.env.parse_int("(n + 2) // 3")));
  CHECK(run.runs_at({{"n", 1 << 24}}));
  CHECK(!run.runs_at({{"n", (1 << 24) + 1}}));
  // A size that only scales the data needs no guard.
  CHECK(OnnxRun("x: float32[n]; s = Shape(x); f = Cast(s, to=float32); r = Sqrt(f); y = Div(x, r)")
            .guards.empty());
}

TEST_CASE("a size in float32 is what float32 computes") {
  struct Formula {
    std::string steps;
    float (*value)(float);
  };
  const std::vector<Formula> formulas = {
      {"k = Mul(f, 0.7)", [](float n) { return n * 0.7F; }},
      {"k = Mul(f, 0.29)", [](float n) { return n * 0.29F; }},
      {"k = Mul(f, 1.3)", [](float n) { return n * 1.3F; }},
      {"k = Mul(f, 0.33333334)", [](float n) { return n * 0.33333334F; }},
      {"k = Div(f, 0.1)", [](float n) { return n / 0.1F; }},
      {"q = Mul(f, 0.1); k = Ceil(q)", [](float n) { return std::ceil(n * 0.1F); }},
      {"q = Div(f, 2.0); k = Round(q)", [](float n) { return std::nearbyint(n / 2); }},
      {"q = Div(f, 41.0); k = Mul(q, 41.0)", [](float n) { return n / 41 * 41; }},
      {"q = Div(100.0, f); k = Mul(q, f)", [](float n) { return 100 / n * n; }},
      {"q = Sub(f, 7.5); r = Div(q, 3.0); k = Relu(r)",
       [](float n) { return std::fmax((n - 7.5F) / 3, 0.0F); }},
      {"k = Sqrt(f)", [](float n) { return std::sqrt(n); }},
  };
  for (const Formula& formula : formulas) {
    CAPTURE(formula.steps);
    const OnnxRun run(sized_by(formula.steps));
    const SymInt size = run["y"].size(0);
    std::int64_t n = 1;
    while (n < 400 && run.runs_at({{"n", n}}) &&
           evaluate(size, {{"n", n}}) ==
               static_cast<std::int64_t>(formula.value(static_cast<float>(n)))) {
      ++n;
    }
    CHECK(n == 400);
  }
}

TEST_CASE("Resize rounds its product to float32") {
  CHECK(OnnxRun("x: float32[10]; y = Resize(x, _, [0.7])")["y"].str() == "float32[7]");
  CHECK(OnnxRun("x: float32[n]; y = Resize(x, _, [0.7])").mismatch("y", "float32[7 * n // 10]") ==
        "");
  CHECK(OnnxRun("y = Range(0.0, 1.0, 0.1)")["y"].str() == "float32[10]");
}

}  // namespace
}  // namespace symshape::test
