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

TEST_CASE_FIXTURE(Calls, "batch norm on CUDA returns statistics in evaluation too") {
  const auto evaluated = [&](Device device) {
    const Tensor values = on(device, {3});
    return types_of(call("native_batch_norm",
                         {on(device, {2, 3, 4}), {}, {}, values, values, false, 0.1, 1e-5}));
  };
  CHECK(evaluated(kCuda) == "float32[2, 3, 4] float32[3] float32[3]");
  CHECK(evaluated(Device()) == "float32[2, 3, 4] float32[0] float32[0]");
  CHECK(evaluated({DeviceType::mps}) == "float32[2, 3, 4] float32[u0] float32[u0]");
}

TEST_CASE_FIXTURE(Calls, "half precision has statistics of float32 on CUDA, but in group norm") {
  const Tensor input = cuda({2, 4, 3}, kHalf);
  const Tensor weight = cuda({3}, kHalf);
  const Values layer = flatten(call("native_layer_norm", {input, list({3}), weight, {}, 1e-5}));
  CHECK(types_of(layer) == "float16[2, 4, 3] float32[2, 4, 1] float32[2, 4, 1]");
  CHECK(
      types_of(call(
          "native_layer_norm_backward",
          {input, input, list({3}), layer[1], layer[2], weight, {}, list({true, true, false})})) ==
      "float16[2, 4, 3] float16[3] None");
  CHECK(types_of(call("native_batch_norm", {input, {}, {}, {}, {}, true, 0.1, 1e-5})) ==
        "float16[2, 4, 3] float32[4] float32[4]");
  CHECK(types_of(call("native_group_norm", {input, {}, {}, 2, 4, 3, 2, 1e-5})) ==
        "float16[2, 4, 3] float16[2, 2] float16[2, 2]");
  CHECK(types_of(call("native_layer_norm", {tensor({2, 3}, kHalf), list({3}), {}, {}, 1e-5})) ==
        "float16[2, 3] float16[2, 1] float16[2, 1]");
  const Tensor elsewhere = on({DeviceType::mps}, {2, 3}, kHalf);
  CHECK(refusal("native_layer_norm", {elsewhere, list({3}), {}, {}, 1e-5})
            .starts_with("unsupported: "));
  CHECK(run("layer_norm", {elsewhere, list({3})}).str() == "float16[2, 3]");
}

TEST_CASE_FIXTURE(Calls, "cuDNN sizes its workspace, and may or may not run a batch norm") {
  const Tensor image = cuda_channels_last({2, 3, 4, 4}, kHalf);
  const Tensor values = cuda({3});
  const Values training{image, values, values, values, values, true, 0.1, 1e-5};
  const Values results = flatten(call("cudnn_batch_norm", training));
  CHECK(types_of(results) == "float16[2, 3, 4, 4] float32[3] float32[3] uint8[u0]");
  CHECK(promise_of(results[0].as_tensor()) == "[2, 3, 4, 4] by [48, 1, 12, 3]");
  CHECK_FALSE(results[3].as_tensor().layout().promised);
  CHECK(types_of(call("_batch_norm_impl_index",
                      {image, values, values, values, values, false, 0.1, 1e-5, true})) ==
        "float16[2, 3, 4, 4] float32[u1] float32[u1] uint8[0] u2");
  const Tensor permuted = run("transpose.int", {cuda({2, 4, 3}), 1, 2});
  CHECK_FALSE(run("batch_norm", {permuted, values, values, {}, {}, true, 0.1, 1e-5, true})
                  .layout()
                  .promised);
}

TEST_CASE_FIXTURE(Calls, "the flash kernel follows its query, whose heads must be padded") {
  const SymInt length = symbol("s", 10);
  const Tensor query = run("transpose.int", {cuda({2, length, 4, 8}, kHalf), 1, 2});
  const Tensor key = cuda({2, 2, 7, 8}, kHalf);
  const Values made = flatten(call("_scaled_dot_product_flash_attention", {query, key, key}));
  CHECK(types_of(made) ==
        "float16[2, 4, s, 8] float32[2, 4, s] None None s 7 uint64[2] uint64[] float16[0]");
  CHECK(promise_of(made[0].as_tensor()) == "[2, 4, s, 8] by [32 * s, 8, 32, 1]");
  CHECK(types_of(call("_scaled_dot_product_flash_attention_backward",
                      {made[0], query, key, key, made[0], made[1], made[2], made[3], length, 7, 0.0,
                       false, made[6], made[7]})) ==
        "float16[2, 4, s, 8] float16[2, 2, 7, 8] float16[2, 2, 7, 8]");
  const Tensor narrow = cuda({2, 2, 7, 6}, kHalf);
  CHECK(refusal("_scaled_dot_product_flash_attention", {narrow, narrow, narrow})
            .find("padded to a multiple of 8") != std::string::npos);
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "the efficient kernel pads its sums to 32 and a bias's gradient to 16") {
  const SymInt length = symbol("s", 10);
  const Tensor heads = cuda({2, 4, length, 8});
  const Tensor bias = cuda({2, 4, length, length});
  const Values made =
      flatten(call("_scaled_dot_product_efficient_attention", {heads, heads, heads, bias, true}));
  CHECK(promise_of(made[0].as_tensor()) == "[2, 4, s, 8] by [32 * s, 8, 32, 1]");
  CHECK(env.known(made[1].as_tensor().size(2) == floordiv(length + 31, 32) * 32) == Truth::yes);
  const Values gradients = flatten(call("_scaled_dot_product_efficient_attention_backward",
                                        {made[0], heads, heads, heads, bias, made[0], made[1],
                                         made[2], made[3], 0.0, list({true, true, true, true})}));
  CHECK(gradients[3].str() == "float32[2, 4, s, s]");
  CHECK(env.known(gradients[3].as_tensor().stride(2) == floordiv(length + 15, 16) * 16) ==
        Truth::yes);
  CHECK(guards().empty());

  const Tensor on_amd = on({DeviceType::hip}, {2, 4, length, 8});
  CHECK(flatten(
            call("_scaled_dot_product_efficient_attention", {on_amd, on_amd, on_amd, {}, true}))[1]
            .str() == "float32[2, 4, u0]");
}

TEST_CASE_FIXTURE(Calls, "attention in double precision has no kernel to choose") {
  const Tensor heads = cuda({2, 4, 5, 8}, DType::float64);
  CHECK(promise_of(run("scaled_dot_product_attention", {heads, heads, heads})) ==
        "[2, 4, 5, 8] by [160, 40, 8, 1]");
  CHECK(call("_fused_sdp_choice", {heads, heads, heads}).str() == "0");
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
