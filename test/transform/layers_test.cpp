#include <doctest/doctest.h>

#include <symshape/aten.hpp>
#include <symshape/transforms.hpp>

#include "support/devices.hpp"
#include "support/transforms.hpp"

namespace symshape::test {
namespace {

/// The first result of `aten.NAME` on the inputs and then `rest`.
Function layer(std::string name, Values rest = {}) {
  return [name = std::move(name), rest = std::move(rest)](Context& context, Values inputs) {
    inputs.insert(inputs.end(), rest.begin(), rest.end());
    return Values{flatten(context.call("aten." + name, inputs))[0]};
  };
}

bool calls(const Recording& recording, std::string_view name) {
  return (" " + operators_of(recording) + " ").find(" " + std::string(name) + " ") !=
         std::string::npos;
}

TEST_CASE_FIXTURE(Calls, "the gradient of a convolution is its backward operator") {
  const Values inputs{tensor({symbol("n", 4), 3, 8, 8}), tensor({5, 3, 3, 3})};
  CHECK(calls(record(context, grad(summed(layer("conv2d"))), inputs), "convolution_backward"));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a batch of weights is one convolution in more groups") {
  const SymInt batch = symbol("b", 3);
  const Recording recording = record(context, vmap(layer("conv2d")),
                                     {tensor({batch, 2, 3, 8, 8}), tensor({batch, 5, 3, 3, 3})});
  CHECK(operators_of(recording) == "permute clone view reshape convolution reshape permute");
  CHECK(recording.outputs[0].str() == "float32[b, 2, 5, 6, 6]");
  CHECK(env.size_guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a batch of images may have a size that depends on data") {
  const SymInt kept = env.unbacked("kept", {.min = 0});
  const Values inputs{tensor({kept, 2, 3, 8, 8}), tensor({5, 3, 3, 3})};
  CHECK(vmap(layer("conv2d"), {{0, std::nullopt}})(context, inputs)[0].str() ==
        "float32[kept, 2, 5, 6, 6]");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "attention keeps the CPU's kernel, and on a GPU commits to none") {
  const Function gradient = grad(summed(layer("scaled_dot_product_attention")));
  const auto on_device = [&](Device device) {
    const Dims sizes{2, 4, 5, 8};
    return record(context, gradient, {on(device, sizes), on(device, sizes), on(device, sizes)});
  };
  CHECK(calls(on_device({}), "_scaled_dot_product_flash_attention_for_cpu_backward"));
  CHECK(calls(on_device(kCuda), "_safe_softmax"));
}

TEST_CASE_FIXTURE(Calls, "each of CUDA's kernels has its own backward operator") {
  const Dims sizes{2, 4, 5, 8};
  const DType half = DType::float16;
  const Values inputs{cuda(sizes, half), cuda(sizes, half), cuda(sizes, half)};
  const std::pair<std::string, Values> kernels[] = {
      {"_scaled_dot_product_flash_attention", {0.1}},
      {"_scaled_dot_product_efficient_attention", {{}, true, 0.1}},
      {"_scaled_dot_product_cudnn_attention", {{}, true, 0.1}}};
  for (const auto& [name, rest] : kernels) {
    CAPTURE(name);
    const Recording recording = record(context, grad(summed(layer(name, rest))), inputs);
    CHECK(calls(recording, name + "_backward"));
    CHECK(recording.outputs[0].str() == "float16[2, 4, 5, 8]");
  }
  const Function normalised = layer("rms_norm", {list({8})});
  CHECK(calls(record(context, grad(summed(normalised)), {inputs[0]}), "_fused_rms_norm_backward"));
}

TEST_CASE_FIXTURE(Calls, "the gradients of each example keep the backward kernel, with dropout") {
  const Tensor heads = cuda({symbol("b", 3), 2, 4, 5, 8}, DType::float16);
  const Function gradient = grad(summed(layer("_scaled_dot_product_flash_attention", {0.1})));
  const Recording recording =
      record(context, vmap(gradient, {.randomness = Randomness::different}), {heads, heads, heads});
  CHECK(calls(recording, "_scaled_dot_product_flash_attention_backward"));
  CHECK(recording.outputs[0].str() == "float16[b, 2, 4, 5, 8]");
}

TEST_CASE_FIXTURE(Calls, "a kernel of attention takes the examples as further samples") {
  const Tensor heads = cuda({symbol("b", 3), 2, 4, 5, 8}, DType::float16);
  const Recording recording =
      record(context, vmap(layer("_scaled_dot_product_flash_attention")), {heads, heads, heads});
  CHECK(calls(recording, "_scaled_dot_product_flash_attention"));
  CHECK(recording.outputs[0].str() == "float16[b, 2, 4, 5, 8]");
}

}  // namespace
}  // namespace symshape::test
