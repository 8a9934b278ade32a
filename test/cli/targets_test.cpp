#include <doctest/doctest.h>

#include "support/command.hpp"

using namespace symshape::test;

namespace {

/// Attention on a GPU under autocast, and a view of its result.
constexpr const char* kAttendAndView = R"({"version": 1,
  "symbols": {"n": {"min": 2, "hint": 5}}, "inputs": [{"ref": 0}], "outputs": [{"ref": 2}],
  "calls": [{"op": "aten.scaled_dot_product_attention.default", "result": {"ref": 1},
             "args": [{"ref": 0}, {"ref": 0}, {"ref": 0}],
             "autocast": "float16", "autocast_device": "cuda"},
            {"op": "aten.view.default", "args": [{"ref": 1}, [2, -1]], "result": {"ref": 2}}],
  "tensors": [{"name": "x", "sizes": [2, 4, "n", 8], "dtype": "float32", "device": "cuda:0"},
              {"name": "heads"}, {"name": "rows"}]})";

constexpr const char* kColumnTransform =
    R"({"id": "a", "op": "aten.fft_rfft", "args": [{"tensor": {"sizes": [6, 3]}}, null, 0]})";

}  // namespace

TEST_CASE("infer gives all sizes past attention on a GPU, and names the view that may fail") {
  const CommandResult text = run_symshape({"infer", "-", "--all"}, kAttendAndView);
  CHECK(text.status == 0);
  CHECK(contains(text.out, "float16[2, 32 * x.size(2)] strides"));
  CHECK(contains(text.out, "(not promised; may fail)"));
  CHECK(contains(text.out, "warning: these need certain strides"));
  const std::string json = run_symshape({"infer", "-", "--json"}, kAttendAndView).out;
  CHECK(contains(json, R"("strides_promised")"));
  CHECK(contains(json, R"("may_fail")"));
  CHECK(contains(json, R"("cuda:0")"));
}

TEST_CASE("a graph's JSON keeps the device of its autocast") {
  CHECK(contains(run_symshape({"graph", "-", "--json"}, kAttendAndView).out, "autocast_device"));
}

TEST_CASE("op promises the strides of the back end that --cpu names") {
  CHECK(contains(run_symshape({"op", "-", "--json"}, kColumnTransform).out, "strides_promised"));
  CHECK(run_symshape({"op", "-", "--cpu", "x86"}, kColumnTransform).out ==
        "a: output  complex64[4, 3], strides [1, 4]\n");
  const CommandResult unknown = run_symshape({"op", "-", "--cpu", "sparc"}, kColumnTransform);
  CHECK(unknown.status == 2);
  CHECK(contains(unknown.err, "--cpu takes any, x86, x86-native or arm"));
}
