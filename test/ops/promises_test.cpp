#include <doctest/doctest.h>

#include <symshape/layout_questions.hpp>
#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/repeated_calls.hpp"
#include "support/devices.hpp"

namespace symshape::test {
namespace {

/// The GPU picks the kernel of attention, and with it the layout.
struct Attended : Calls {
  SymInt length = symbol("s", 10);
  Tensor heads = cuda({2, 4, length, 8}, DType::float16);
  Tensor result = run("scaled_dot_product_attention", {heads, heads, heads});
  Tensor positions = run("transpose.int", {result, 1, 2});
};

TEST_CASE_FIXTURE(Attended, "strides that are not promised pass to whatever follows them") {
  CHECK(promise_of(result) == "likely [2, 4, s, 8] by [32 * s, 8 * s, 8, 1]");
  CHECK_FALSE(positions.layout().promised);
  CHECK_FALSE(run("relu", {positions}).layout().promised);
  CHECK_FALSE(run("clone", {positions}).layout().promised);
  CHECK(run("relu", {heads}).layout().promised);
}

TEST_CASE_FIXTURE(Attended, "a result that lies the same way whatever its operand is promised") {
  CHECK(promise_of(run("linear", {positions, cuda({3, 8}, DType::float16)})) ==
        "[2, s, 4, 3] by [12 * s, 12, 3, 1]");
  CHECK(run("layer_norm", {positions, list({8})}).layout().promised);
  CHECK(run("clone", {positions}, {{"memory_format", MemoryFormat::contiguous}}).layout().promised);
  CHECK(run("relu", {run("select.int", {run("flatten.using_ints", {result, 0, 2}), 0, 0})})
            .layout()
            .promised);
}

TEST_CASE_FIXTURE(Attended, "a question about strides that are not promised is refused") {
  CHECK(refusal("sym_stride.int", {result, 0}).starts_with("unsupported: "));
  CHECK(refusal("sym_is_contiguous", {result}).find("not promised") != std::string::npos);
  CHECK(refusal("sym_storage_offset", {positions}).starts_with("unsupported: "));
  CHECK(known(env, result.layout(), LayoutProperty::contiguous) == Truth::unknown);
  CHECK(known_overlap(env, result.layout()) == Truth::unknown);
  CHECK_FALSE(known_stride_order(env, result.layout()));
  CHECK(error_of([&] {
          guard(env, result.layout(), LayoutProperty::dense);
        }).starts_with("unsupported: "));
  CHECK(call("sym_size.int", {result, 2}).str() == "s");
}

TEST_CASE_FIXTURE(Attended, "contiguous restores the promise, but may be its operand") {
  const Tensor packed = run("contiguous", {positions});
  CHECK(promise_of(packed) == "[2, s, 4, 8] by [32 * s, 32, 8, 1]");
  CHECK(packed.may_share_storage(result));
  CHECK(error_of([&] { packed.shares_storage(result); }).starts_with("unsupported: "));
  const Tensor merged = run("view", {packed, list({2, length, 32})});
  CHECK(promise_of(merged) == "[2, s, 32] by [32 * s, 32, 1]");
  CHECK_FALSE(may_fail(merged));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Attended, "a reshape that merges such dimensions may be a view or a copy") {
  const Tensor merged = run("reshape", {result, list({8, length, 8})});
  CHECK(merged.may_share_storage(result));
  CHECK(merged.storage() != result.storage());
  CHECK(run("reshape", {result, list({2, 2, 2, length, 8})}).shares_storage(result));
}

TEST_CASE_FIXTURE(Attended, "a view that needs certain strides has its sizes, and may fail") {
  for (const Tensor& operand : {result, positions}) {
    const Tensor merged = run("view", {operand, list({2, -1})});
    CHECK(merged.str() == "float16[2, 32 * s]");
    CHECK(may_fail(merged));
    CHECK_FALSE(may_fail(run("relu", {merged})));
  }
  CHECK_FALSE(may_fail(run("view", {result, list({2, 4, length, 2, 4})})));
  CHECK(may_fail(run("as_strided", {result, list({2}), list({1})})));
}

TEST_CASE_FIXTURE(Attended, "a repeated call tells promised strides from likely ones") {
  detail::RepeatedCalls repeated(context);
  const Operator& relu = context.registry().at("aten.relu");
  for (const Tensor& operand : {heads, result, heads, result}) {
    CHECK(repeated.call(relu, Values{operand}).as_tensor().layout().promised == (operand == heads));
  }
}

Tensor like_operand(OpContext& op, const Tensor& self) {
  return op.empty_strided(like_layout(op, self.layout()), self.dtype());
}

TEST_CASE_FIXTURE(Attended, "a host's rule that reads such strides promises none") {
  Family(context.registry(), "host").def("like(Tensor self) -> Tensor", like_operand);
  CHECK_FALSE(context.call("host.like", {result}).as_tensor().layout().promised);
  CHECK(context.call("host.like", {heads}).as_tensor().layout().promised);
}

TEST_CASE_FIXTURE(Calls, "what differs between the CPU's back ends is promised once one is named") {
  const auto each = [&](std::string_view name, const Values& arguments) {
    Lines layouts;
    for (const CpuBackend backend :
         {CpuBackend::any, CpuBackend::x86, CpuBackend::x86_native, CpuBackend::arm}) {
      context.set_cpu_backend(backend);
      const Tensor result = run(name, arguments);
      layouts.push_back((result.layout().promised ? "" : "likely ") + str(result.strides()));
    }
    return layouts;
  };
  CHECK(each("fft_rfft", {tensor({6, 3}), {}, 0}) ==
        Lines{"likely [1, 4]", "[1, 4]", "[1, 4]", "[3, 1]"});
  CHECK(each("fft_rfft", {tensor({3, 6})}) == Lines(4, "[4, 1]"));
  CHECK(each("conv2d", {channels_last({16, 4, 8, 8}), tensor({4, 4, 3, 3})}) ==
        Lines{"likely [144, 1, 24, 4]", "[144, 1, 24, 4]", "[144, 36, 6, 1]", "[144, 1, 24, 4]"});
  CHECK(each("conv2d", {channels_last({2, 4, 8, 8}), tensor({4, 4, 3, 3})}) ==
        Lines(4, "[144, 1, 24, 4]"));
}

TEST_CASE_FIXTURE(Calls, "a device without a target promises nothing in which targets differ") {
  const Device mps{DeviceType::mps};
  const Tensor weight = on(mps, {4, 3, 3, 3});
  const Tensor image = on(mps, {2, 3, 5, 5}, DType::float32, MemoryFormat::channels_last);
  CHECK(run("conv2d", {on(mps, {2, 3, 5, 5}), weight}).layout().promised);
  CHECK_FALSE(run("conv2d", {image, weight}).layout().promised);
  CHECK_FALSE(run("reflection_pad2d", {image, list({1, 1, 1, 1})}).layout().promised);
  CHECK(promise_of(run("relu", {image})) == "[2, 3, 5, 5] by [75, 1, 15, 3]");
  CHECK(refusal("log_sigmoid_forward", {image}).starts_with("unsupported: "));
  const Tensor indices = on(mps, {6}, DType::int64);
  CHECK(types_of(call("_embedding_bag", {on(mps, {9, 4}), indices, on(mps, {2}, DType::int64)})) ==
        "float32[2, 4] int64[u0] int64[u1] int64[u2]");
  const Context::ModeScope autocast(context, {.autocast = DType::float16});
  CHECK(refusal("relu", {image}).find("autocast are not known on mps") != std::string::npos);
}

}  // namespace
}  // namespace symshape::test
