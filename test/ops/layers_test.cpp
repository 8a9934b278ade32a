#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls,
                  "batch norm keeps an image channels-last down to one pixel, without a guard") {
  const Tensor image = channels_last({symbol("n", 4), 8, symbol("h", 7, 1), symbol("w", 5, 1)});
  const Tensor values = tensor({8});
  const Tensor result =
      run("batch_norm", {image, values, values, values, values, false, 0.1, 1e-5, false});
  CHECK(identical(result.strides(), image.strides()));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "float32 parameters give a half-precision layer norm float32 statistics") {
  const Tensor input = tensor({symbol("n", 4), 16}, DType::bfloat16);
  CHECK(call("native_layer_norm", {input, list({16}), tensor({16}), {}, 1e-5}).str() ==
        "[bfloat16[n, 16], float32[n, 1], float32[n, 1]]");
}

TEST_CASE_FIXTURE(Calls, "group norm guards that the groups divide the channels") {
  run("group_norm", {tensor({2, symbol("c", 64), 5}), 32});
  CHECK(guards() == Lines{"c % 32 == 0"});
}

TEST_CASE_FIXTURE(Calls, "softmax and RMS norm make a transposed input contiguous") {
  const Tensor input = strided({2, 3}, {1, 2});
  CHECK(layout_of(run("softmax.int", {input, -1})) == "[2, 3] by [3, 1]");
  CHECK(layout_of(run("rms_norm", {input, list({3})})) == "[2, 3] by [3, 1]");
}

TEST_CASE_FIXTURE(Calls, "dropout returns its very input unless it trains") {
  const Tensor input = tensor({symbol("n", 4, 0), 3});
  CHECK(run("dropout", {input, 0.5, false}) == input);
  CHECK(guards().empty());
  CHECK(run("dropout", {input, 0.5, true}) != input);
  CHECK(guards() == Lines{"n >= 1"});
}

TEST_CASE_FIXTURE(Calls,
                  "fused attention is laid out like its query, and the fallback is contiguous") {
  const Tensor heads = strided({2, 4, 6, 8}, {192, 8, 32, 1});
  CHECK(str(run("scaled_dot_product_attention", {heads, heads, heads}).strides()) ==
        "[192, 8, 32, 1]");
  CHECK(str(run("scaled_dot_product_attention", {heads, heads, heads, {}, 0.5}).strides()) ==
        "[192, 48, 8, 1]");
}

TEST_CASE_FIXTURE(Calls, "attention takes an unbacked length") {
  const SymInt length = env.unbacked("length", {.min = 0});
  const Tensor heads = run("transpose.int", {tensor({2, length, 4, 8}), 1, 2});
  CHECK(run("scaled_dot_product_attention", {heads, heads, heads}).str() ==
        "float32[2, 4, length, 8]");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "the heads of grouped keys must divide those of the query") {
  const Tensor keys = tensor({1, 2, 5, 8});
  run("scaled_dot_product_attention", {tensor({1, symbol("heads", 8), 3, 8}), keys, keys},
      {{"enable_gqa", true}});
  CHECK(guards() == Lines{"heads % 2 == 0"});
}

TEST_CASE_FIXTURE(Calls, "a batch-first LSTM stacks its steps outermost") {
  const Tensor state = tensor({1, 2, 4});
  const Values results = flatten(call(
      "lstm.input", {tensor({2, symbol("t", 9), 3}), list({state, state}),
                     list({tensor({16, 3}), tensor({16, 4})}), false, 1, 0.0, false, false, true}));
  CHECK(layout_of(results[0].as_tensor()) == "[2, t, 4] by [4, 8, 1]");
  CHECK(results[2].str() == "float32[1, 2, 4]");
}

TEST_CASE_FIXTURE(Calls, "a recurrent layer refuses too few parameters") {
  CHECK(refusal("gru.input", {tensor({5, 2, 3}), tensor({1, 2, 4}), list({tensor({12, 3})}), false,
                              1, 0.0, false, false, false})
            .find("params must hold 2 tensors") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "glu halves an even dimension") {
  CHECK(run("glu", {tensor({3, symbol("d", 8)})}).str() == "float32[3, d // 2]");
  CHECK(guards() == Lines{"d % 2 == 0"});
}

TEST_CASE_FIXTURE(Calls, "the gradient of a threshold is laid out like the saved input") {
  CHECK(str(run("threshold_backward", {tensor({2, 3}), strided({2, 3}, {1, 2}), 0}).strides()) ==
        "[1, 2]");
}

TEST_CASE_FIXTURE(Calls, "the gradient of gelu broadcasts only off oneDNN") {
  CHECK(refusal("gelu_backward", {tensor({3}), tensor({2, 3})}).starts_with("invalid_argument"));
  CHECK(run("gelu_backward", {tensor({3}), tensor({2, 3})}, {{"approximate", "tanh"}}).rank() == 2);
}

TEST_CASE_FIXTURE(Calls, "cross entropy takes classes or probabilities") {
  const Tensor scores = tensor({symbol("n", 4), 10, 7});
  CHECK(
      run("cross_entropy_loss", {scores, tensor({scores.size(0), 7}, DType::int64), {}, 0}).str() ==
      "float32[n, 7]");
  CHECK(run("cross_entropy_loss", {scores, tensor(scores.sizes(), DType::float64)}).str() ==
        "float64[]");
}

TEST_CASE_FIXTURE(Calls, "a reduced loss adds no guard on its operands' layout") {
  const SymInt n = symbol("n", 4, 1);
  CHECK(run("mse_loss", {strided({n, 3, 2}, {1, 0, n}), tensor({n, 3, 2})}).rank() == 0);
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "the gradient of a selection must fit it") {
  CHECK(run("select_backward", {tensor({3}), list({5, 3}), 0, -1}).str() == "float32[5, 3]");
  CHECK(refusal("select_backward", {tensor({4}), list({5, 3}), 0, -1})
            .starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Calls, "the CTC loss guards that its longest input fits") {
  const Tensor log_probs = tensor({symbol("steps", 20), 2, 7});
  const Tensor targets = tensor({2, 4}, DType::int64);
  CHECK(run("ctc_loss.IntList", {log_probs, targets, list({9, 12}), list({4, 3}), 0, 0}).str() ==
        "float32[2]");
  CHECK(guards() == Lines{"steps >= 12"});
}

}  // namespace
}  // namespace symshape::test
