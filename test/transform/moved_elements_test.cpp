// The derivatives and batches of views, copies, indexing and pooling.

#include <doctest/doctest.h>

#include <symshape/aten.hpp>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

/// The function that calls `name` on its inputs and `rest`.
Function applied(std::string name, Values rest = {}) {
  return [name = std::move(name), rest = std::move(rest)](Context& context, Values inputs) {
    inputs.insert(inputs.end(), rest.begin(), rest.end());
    return Values{flatten(context.call(name, inputs))[0]};
  };
}

TEST_CASE_FIXTURE(Calls, "pooling goes back by PyTorch's own backward operator") {
  const Function loss = summed(applied("aten.max_pool2d", {2}));
  CHECK(operators_of(record(context, grad(loss), {tensor({symbol("n", 3), 2, 8, 8})}))
            .ends_with("max_pool2d_with_indices_backward"));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "shared indices are copied for a kernel that ignores their strides") {
  const Function back = vmap(applied("aten.adaptive_max_pool3d_backward"), {{0, 0, std::nullopt}});
  const Values inputs{tensor({5, 3, 2, 2, 2}), tensor({5, 3, 4, 4, 4}),
                      tensor({3, 2, 2, 2}, DType::int64)};
  CHECK(operators_of(record(context, back, inputs)) == "expand clone adaptive_max_pool3d_backward");
}

TEST_CASE_FIXTURE(Calls, "the gradient of a view does not ask whether it can be viewed back") {
  const Function loss = [](Context& c, const Values& in) {
    const Tensor split = aten::view(c, in[0], {in[1].as_tensor().size(1), 4});
    return Values{aten::sum(c, aten::mul(c, aten::t(c, split), in[1]))};
  };
  const SymInt n = symbol("n", 3, 1);
  CHECK(grad(loss)(context, {tensor({4 * n}), tensor({4, n})})[0].str() == "float32[4 * n]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "each example indexes its own tensor") {
  const Function pick = [](Context& c, const Values& in) {
    return Values{aten::index(c, in[0], {Tensor(), in[1].as_tensor()})};
  };
  const SymInt b = env.unbacked("b", {.min = 0});
  const Recording recording =
      record(context, vmap(pick), {tensor({b, 3, 4}), tensor({b, 5}, DType::int64)});
  CHECK(operators_of(recording) == "arange reshape index.Tensor permute");
  CHECK(recording.outputs[0].str() == "float32[b, 3, 5]");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "one value is put under each example's own mask") {
  const Function put = [](Context& c, const Values& in) {
    return Values{aten::index_put(c, in[0], {in[1].as_tensor()}, in[2])};
  };
  const Values inputs{tensor({2, 3, 4}), tensor({2, 3}, DType::boolean), tensor({})};
  CHECK(operators_of(record(context, vmap(put, {{0, 0, std::nullopt}}), inputs))
            .ends_with("where.self"));
}

TEST_CASE_FIXTURE(Calls, "the offset of a batched as_strided is that of the first example") {
  const Function window = applied("aten.as_strided", {list({2}), list({3}), 1});
  CHECK(layout_of(vmap(window)(context, {tensor({4, 6})})[0].as_tensor()) ==
        "[4, 2] by [6, 3] at 1");
}

TEST_CASE_FIXTURE(Calls, "a batch of channels-last copies is channels-last in each example") {
  const Function copy = [](Context& c, const Values& in) {
    return Values{aten::clone(c, in[0], MemoryFormat::channels_last)};
  };
  CHECK(layout_of(vmap(copy)(context, {tensor({2, 1, 3, 4, 5})})[0].as_tensor()) ==
        "[2, 1, 3, 4, 5] by [60, 60, 1, 15, 3]");
}

TEST_CASE_FIXTURE(Calls, "the regions of all examples are pooled in one call") {
  const Function pool = applied("torchvision.roi_align", {1.0, 2, 2, 2, false});
  const SymInt b = env.unbacked("b", {.min = 0});
  const Recording recording =
      record(context, vmap(pool, {{0, std::nullopt}}), {tensor({b, 2, 3, 8, 8}), tensor({4, 5})});
  CHECK(operators_of(recording).ends_with("roi_align reshape"));
  CHECK(recording.outputs[0].str() == "float32[b, 4, 3, 2, 2]");
}

TEST_CASE_FIXTURE(Calls, "questions about metadata are answered for one example") {
  const Function ask = [](Context& c, const Values& in) {
    CHECK(aten::dim(c, in[0]).as_int().is(2));
    CHECK(aten::stride_int(c, in[0], 0).as_int().is(1));
    CHECK(aten::_shape_as_tensor(c, in[0]).str() == "int64[2]");
    return in;
  };
  vmap(ask)(context, {strided({5, 2, 3}, {6, 1, 2})});
}

}  // namespace
}  // namespace symshape::test
