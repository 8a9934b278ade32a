#include <doctest/doctest.h>

#include "import/onnx_run.hpp"

namespace symshape::test {
namespace {

/// `x` is `float32[n, 3]`, `n` is its first size, and `big` says that this is over 4.
std::string with_x(const std::string& rest) {
  return "x: float32[n, 3]; s = Shape(x); n = Gather(s, 0); big = Greater(n, 4);" + rest;
}

/// A loop that carries `v`. Its `body` must define `next`, and `step` is scanned.
std::string loop_over(const std::string& arguments, const std::string& body) {
  return " = Loop(" + arguments + ", body={ i: int64[]; go: bool[]; v: ?;" + body +
         "; step = Gather(x, 0); return go, next, step; });";
}

TEST_CASE("If keeps both branches, and what each needs holds only there") {
  CHECK(failures({
            {with_x("y = If(big, then_branch={ a = Slice(x, [0], [4]); return a; }, else_branch={ "
                    "b = Concat(x, x, axis=0); return b; })"),
             "float32[4 if n > 4 else 2 * n, 3]"},
            {with_x("y = If(big, then_branch={ a = Reshape(x, [-1, 2]); return a; }, else_branch={ "
                    "return x; })"),
             "float32[3 * n // 2 if n > 4 else n, 2 if n > 4 else 3]", "n <= 4 or n % 2 == 0"},
            {with_x("y = If(big, then_branch={ a = Squeeze(x, [1]); return a; }, else_branch={ "
                    "return x; })"),
             "float32[n, 3]", "n <= 4"},
            {with_x("y = If(big, then_branch={ a = Unsqueeze(x, [0]); return a; }, else_branch={ "
                    "return x; })"),
             "float32[...]"},
            {with_x("y = If(false, then_branch={ a = Squeeze(x, [1]); return a; }, else_branch={ "
                    "return x; })"),
             "float32[n, 3]"},
            {with_x("c: bool[]; y = If(c, then_branch={ a = Concat(x, x, axis=0); return a; }, "
                    "else_branch={ return x; })"),
             "float32[?, 3]"},
            {with_x("t = If(big, then_branch={ return s; }, else_branch={ b = Constant(value=[1, "
                    "3]); return b; }); y = ConstantOfShape(t)"),
             "float32[n if n > 4 else 1, 3]"},
        }) == "");
}

TEST_CASE("Loop gives a size that grows evenly in closed form") {
  CHECK(failures({
            {with_x("y, z" + loop_over("n, _, x", "next = Relu(v)")), "float32[n, 3]"},
            {with_x("z, y" + loop_over("n, true, x", "next = Relu(v)")), "float32[n, 3]"},
            {with_x("z, y" + loop_over("7, big, x", "next = Relu(v)")),
             "float32[7 if n > 4 else 0, 3]"},
            {with_x("y, z" + loop_over("n, _, x", "next = Concat(v, x, axis=1)")),
             "float32[n, 3 + 3 * n]"},
            {with_x("y, z" + loop_over("0, _, x", "next = Concat(v, x, axis=1)")), "float32[n, 3]"},
            {with_x("y, z" + loop_over("n, _, x", "next = Concat(v, v, axis=1)")), "float32[n, ?]"},
            {with_x("y, z" + loop_over("n, _, x", "next = Unsqueeze(v, [0])")), "float32[...]"},
            {with_x("z, y" + loop_over("_, true, x", "next = Relu(v)")), "float32[?, 3]"},
            {with_x("y, z" + loop_over("2, _, x", "r = Reshape(v, [-1, 2]); next = Reshape(r, s)")),
             "float32[n, 3]", "n % 2 == 0"},
        }) == "");
}

TEST_CASE("what a loop changes only on a later trip is not taken for constant") {
  CHECK(failures({
            {with_x("y, z" + loop_over("n, _, x",
                                       "k = Unsqueeze(i, [0]); part = Slice(x, [0], k); next = "
                                       "Concat(v, part, axis=0)")),
             "float32[?, 3]"},
            {with_x("t, z" + loop_over("n, _, s", "next = Add(v, i)") + "y = ConstantOfShape(t)"),
             "float32[?, ?]"},
            // The second value takes the first one's size a trip later.
            {with_x("z, y = Loop(n, _, x, x, body={ i: int64[]; go: bool[]; a: ?; b: ?; c = "
                    "Concat(a, x, axis=0); return go, c, a; })"),
             "float32[?, 3]"},
            {with_x("y = Loop(n, true, body={ i: int64[]; go: bool[]; more = Less(i, 2); return "
                    "more, x; })"),
             "float32[?, n, 3]"},
        }) == "");
}

TEST_CASE("Scan takes and gives slices along its axes") {
  const std::string body = "body={ sum: ?; row: ?; next = Add(sum, row); return next, next; })";
  CHECK(failures({
            {"x: float32[3, n]; h: float32[3]; z, y = Scan(h, x, num_scan_inputs=1, "
             "scan_input_axes=[1], " +
                 body,
             "float32[n, 3]"},
            {"x: float32[n, 3]; h: float32[3]; z, y = Scan(h, x, num_scan_inputs=1, "
             "scan_output_axes=[-1], " +
                 body,
             "float32[3, n]"},
            {"opset 8; x: float32[b, n, 3]; h: float32[b, 3]; z, y = Scan(_, h, x, "
             "num_scan_inputs=1, " +
                 body,
             "float32[b, n, 3]"},
        }) == "");
}

TEST_CASE("sequences and optionals keep the sizes of their tensors") {
  CHECK(
      failures({
          {with_x("t = Transpose(x); q = SequenceConstruct(x, t); y = SequenceAt(q, -1)"),
           "float32[3, n]"},
          {with_x("t = Transpose(x); q = SequenceConstruct(t, x); r = SequenceErase(q, 0); y = "
                  "SequenceAt(r, 0)"),
           "float32[n, 3]"},
          {with_x("q = SplitToSequence(x, 4); y = SequenceAt(q, 1)"), "float32[min(4, n - 4), 3]",
           "n > 4"},
          {with_x("q = SplitToSequence(x, 4); y = ConcatFromSequence(q, axis=0)"), "float32[n, 3]"},
          {with_x(
               "q = SplitToSequence(x, keepdims=0); y = ConcatFromSequence(q, axis=1, new_axis=1)"),
           "float32[3, n]"},
          {with_x("e = SequenceEmpty(); q, z" +
                  loop_over("n, _, e", "next = SequenceInsert(v, x)") +
                  "y = ConcatFromSequence(q, axis=1)"),
           "float32[n, 3 * n]"},
          {with_x("q = SplitToSequence(x); r = SequenceMap(q, body={ a: ?; b = Transpose(a); "
                  "return b; }); y = ConcatFromSequence(r, axis=1)"),
           "float32[3, n]"},
          {"q: sequence float32[k, 3]; y = SequenceAt(q, 0)", "float32[?, 3]"},
          {"o: optional float32[2]; y = OptionalGetElement(o)", "float32[2]"},
          {with_x("o = If(big, then_branch={ a = Optional(x); return a; }, else_branch={ b = "
                  "Optional(type=float32); return b; });"
                  "y = OptionalGetElement(o)"),
           "float32[n, 3]", "n > 4"},
      }) == "");
}

TEST_CASE("a model's own function is inferred at each call, with that call's attributes") {
  const std::string join =
      "function join { a: ?; b: ?; c = Concat(a, b, axis=@along); return c; };";
  OnnxRun run(join +
              "x: float32[n, 3]; w: float32[m, 3]; y = local.join(x, w, along=0); z = "
              "local.join(x, w, along=1)");
  CHECK(run.mismatch("y", "float32[n + m, 3]") == "");
  CHECK(run.mismatch("z", "float32[n, 6]") == "");
  CHECK(run.inference.values().size() == 2);
  CHECK(run.inference.nodes_of(run.guards.at(0).node).back().name == "z");
  CHECK(onnx_error("function f { a: ?; b = local.f(a); return b; }; x: float32[1]; y = local.f(x)")
            .starts_with("limit"));
}

}  // namespace
}  // namespace symshape::test
