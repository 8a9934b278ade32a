#include <doctest/doctest.h>

#include "support/devices.hpp"

namespace symshape::test {
namespace {

constexpr DType kHalf = DType::float16;

TEST_CASE_FIXTURE(Calls, "cuDNN keeps an image channels-last, but not in double precision") {
  const auto convolved = [&](DType dtype) {
    return promise_of(
        run("conv2d", {cuda_channels_last({2, 3, 5, 5}, dtype), cuda({4, 3, 3, 3}, dtype)}));
  };
  CHECK(convolved(kHalf) == "[2, 4, 3, 3] by [36, 1, 12, 4]");
  CHECK(convolved(DType::float64) == "[2, 4, 3, 3] by [36, 9, 3, 1]");
  CHECK(convolved(DType::bfloat16) == "likely [2, 4, 3, 3] by [36, 1, 12, 4]");
}

TEST_CASE_FIXTURE(Calls, "CUDA pads an image contiguously, and may upsample it either way") {
  const Tensor image = cuda_channels_last({2, 3, 4, 4});
  CHECK(promise_of(run("reflection_pad2d", {image, list({1, 1, 0, 0})})) ==
        "[2, 3, 4, 6] by [72, 24, 6, 1]");
  CHECK_FALSE(run("upsample_nearest2d", {image, list({8, 8})}).layout().promised);
  CHECK(run("upsample_nearest2d", {cuda({2, 3, 4, 4}), list({8, 8})}).layout().promised);
  CHECK(promise_of(run("max_pool2d", {image, list({2})})) == "[2, 3, 2, 2] by [12, 1, 6, 3]");
}

TEST_CASE_FIXTURE(Calls, "cuBLAS gives rows, and cuSOLVER columns but for Vh and eigenvectors") {
  CHECK(promise_of(run("mm", {run("t", {cuda({3, 2})}), cuda({3, 4})})) == "[2, 4] by [4, 1]");
  const Values parts = flatten(call("linalg_svd", {cuda({4, 3})}));
  CHECK(promise_of(parts[0].as_tensor()) == "[4, 4] by [1, 4]");
  CHECK(promise_of(parts[2].as_tensor()) == "[3, 3] by [3, 1]");
  CHECK(promise_of(flatten(call("linalg_eig", {cuda({3, 3})}))[1].as_tensor()) ==
        "[3, 3] by [3, 1]");
}

TEST_CASE_FIXTURE(Calls, "cuFFT promises the layout of a transform that it takes in one step") {
  CHECK(promise_of(run("fft_rfft2", {cuda({2, 4, 6})})) == "[2, 4, 4] by [16, 4, 1]");
  CHECK_FALSE(run("fft_rfft2", {cuda({4, 6})}).layout().promised);
}

TEST_CASE_FIXTURE(Calls, "log_sigmoid keeps no buffer on CUDA") {
  CHECK(types_of(call("log_sigmoid_forward", {cuda({2, 3})})) == "float32[2, 3] float32[0]");
  CHECK(types_of(call("log_sigmoid_forward", {tensor({2, 3})})) == "float32[2, 3] float32[2, 3]");
}

TEST_CASE_FIXTURE(Calls, "nonzero positions lie in columns on CUDA, of a given number too") {
  CHECK(promise_of(run("nonzero", {cuda({2, 3})})) == "[u0, 2] by [1, u0]");
  CHECK(promise_of(run("nonzero_static", {cuda({2, 3})}, {{"size", 5}})) == "[5, 2] by [1, 5]");
}

TEST_CASE_FIXTURE(Calls, "bags on CUDA map every index, and count every offset") {
  const Values arguments{cuda({9, 4}), cuda({6}, DType::int64), cuda({3}, DType::int64)};
  CHECK(types_of(call("_embedding_bag", arguments, {{"include_last_offset", true}})) ==
        "float32[2, 4] int64[6] int64[3] int64[0]");
  CHECK(types_of(call("_embedding_bag", arguments, {{"mode", 2}})) ==
        "float32[3, 4] int64[6] int64[3] int64[3, 4]");
}

TEST_CASE_FIXTURE(Calls, "each target has its own lists for autocast") {
  const Context::ModeScope autocast(context, {.autocast = kHalf});
  const auto dtypes = [&](std::string_view name, const Values& rest) {
    std::string both;
    for (const Device device : {Device(), kCuda}) {
      Values arguments{on(device, {2, 3}, kHalf)};
      arguments.insert(arguments.end(), rest.begin(), rest.end());
      both += std::string(symshape::name(run(name, arguments).dtype())) + " ";
    }
    return both;
  };
  CHECK(dtypes("softmax.int", {1}) == "float16 float32 ");
  CHECK(dtypes("softmax.int", {1, kHalf}) == "float16 float16 ");
  CHECK(dtypes("layer_norm", {list({3})}) == "float16 float32 ");
  CHECK(dtypes("pow.Tensor_Scalar", {2}) == "float16 float32 ");
  CHECK(dtypes("reflection_pad1d", {list({1, 1})}) == "float32 float16 ");
  CHECK(run("mv", {cuda({2, 3}), cuda({3})}).dtype() == kHalf);
  CHECK(run("sum", {cuda({2}, DType::int32)}).dtype() == DType::int64);
  CHECK(refusal("binary_cross_entropy", {cuda({2}), cuda({2})}).find("unsafe under autocast") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "autocast for CUDA leaves the CPU's tensors alone") {
  const Context::ModeScope autocast(context,
                                    {.autocast = kHalf, .autocast_device = DeviceType::cuda});
  CHECK(run("mm", {cuda({2, 2}), cuda({2, 2})}).dtype() == kHalf);
  CHECK(run("mm", {tensor({2, 2}), tensor({2, 2})}).dtype() == DType::float32);
}

}  // namespace
}  // namespace symshape::test
