#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "a strided convolution halves an image of any size, without a guard") {
  const Tensor image = tensor({symbol("n", 4), 3, symbol("h", 224, 1), symbol("w", 160, 1)});
  const Tensor result = run("conv2d", {image, tensor({64, 3, 7, 7}), {}, 2, 3});
  CHECK(str(result.sizes()) == "[n, 64, (h + 1) // 2, (w + 1) // 2]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "an unpadded kernel must fit") {
  run("conv1d", {tensor({1, 2, symbol("length", 20)}), tensor({4, 2, 3}), {}, 1, 0, 2});
  CHECK(guards() == Lines{"length >= 5"});
}

TEST_CASE_FIXTURE(Calls, "a convolution names the channels that it lacks") {
  CHECK(refusal("conv2d", {tensor({1, 4, 8, 8}), tensor({8, 3, 3, 3})})
            .find("input float32[1, 4, 8, 8] must have 3 channels") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "a channels-last input or weight makes the result channels-last") {
  CHECK(layout_of(run("conv2d", {channels_last({2, 3, 5, 5}), tensor({4, 3, 3, 3})})) ==
        "[2, 4, 3, 3] by [36, 1, 12, 4]");
  CHECK(layout_of(run("conv2d", {tensor({2, 3, 5, 5}), channels_last({4, 3, 3, 3})})) ==
        "[2, 4, 3, 3] by [36, 1, 12, 4]");
}

TEST_CASE_FIXTURE(Calls, "a convolution in one dimension ignores a transposed input") {
  CHECK(layout_of(run("conv1d", {strided({2, 3, 5}, {15, 1, 3}), tensor({4, 3, 2})})) ==
        "[2, 4, 4] by [16, 4, 1]");
}

TEST_CASE_FIXTURE(Calls, "only oneDNN keeps volumes channels-last") {
  const auto strides = [&](DType dtype) {
    const Tensor volume(dense_layout({2, 3, 2, 2, 2}, MemoryFormat::channels_last_3d), dtype);
    return str(run("conv3d", {volume, tensor({4, 3, 3, 3, 3}, dtype), {}, 1, 1}).strides());
  };
  CHECK(strides(DType::float32) == "[32, 1, 16, 8, 4]");
  CHECK(strides(DType::float64) == "[32, 8, 4, 2, 1]");
}

TEST_CASE_FIXTURE(Calls, "'same' padding keeps the sizes for a kernel of any parity") {
  const SymInt k = symbol("k", 4);
  const Tensor result =
      run("conv2d.padding", {tensor({3, symbol("h", 9), 7}), tensor({5, 3, k, k}), {}, 1, "same"});
  CHECK(str(result.sizes()) == "[5, h, 7]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a transposed convolution undoes a stride") {
  const Tensor result = run("conv_transpose2d.input",
                            {tensor({1, 8, symbol("h", 6), 5}), tensor({8, 4, 3, 3}), {}, 2, 1, 1});
  CHECK(str(result.sizes()) == "[1, 4, 2 * h, 10]");
}

TEST_CASE_FIXTURE(Calls, "a convolution takes an unbacked batch") {
  const Tensor crops = channels_last({env.unbacked("boxes", {.min = 0}), 3, 7, 7});
  CHECK(layout_of(run("conv2d", {crops, tensor({4, 3, 3, 3})})) ==
        "[boxes, 4, 5, 5] by [100, 1, 20, 4]");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls,
                  "the backward pass of a convolution gives the gradients that are asked for") {
  const Values gradients = flatten(
      call("convolution_backward",
           {tensor({2, 4, 3, 3}), tensor({2, 3, 5, 5}), tensor({4, 3, 3, 3}), list({4}), list({1}),
            list({0}), list({1}), false, list({0}), 1, list({false, true, true})}));
  CHECK(Value(gradients).str() == "[None, float32[4, 3, 3, 3], float32[4]]");
}

}  // namespace
}  // namespace symshape::test
