#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "the boxes that survive suppression can be pooled without a guard") {
  const SymInt n = symbol("n", 100);
  const Tensor kept =
      context.call("torchvision.nms", {tensor({n, 4}), tensor({n}), 0.5}).as_tensor();
  CHECK(env.known(kept.size(0) >= 1 && kept.size(0) <= n) == Truth::yes);
  const Tensor rois = run("index_select", {tensor({n, 5}), 0, kept});
  const Values arguments{channels_last({2, 8, 50, 60}), rois, 0.25, 7, 7, 2, false};
  CHECK(layout_of(context.call("torchvision.roi_align", arguments).as_tensor()) ==
        "[u0, 8, 7, 7] by [392, 49, 7, 1]");
  CHECK(guards().empty());
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "position-sensitive pooling divides the channels among the bins") {
  const Values arguments{tensor({1, symbol("c", 18), 9, 9}), tensor({4, 5}), 1.0, 3, 3};
  CHECK(context.call("torchvision.ps_roi_pool", arguments).str() ==
        "[float32[4, c // 9, 3, 3], int32[4, c // 9, 3, 3]]");
  CHECK(guards() == Lines{"c % 9 == 0"});
}

TEST_CASE_FIXTURE(Calls, "a deformable convolution needs two offsets for each tap and position") {
  const auto deform = [&](SymInt offsets) {
    const Values arguments{tensor({2, 4, 9, 9}),
                           tensor({6, 4, 3, 3}),
                           tensor({2, offsets, 5, 5}),
                           tensor({2, 1}),
                           tensor({6}),
                           2,
                           2,
                           1,
                           1,
                           1,
                           1,
                           1,
                           1,
                           false};
    return context.call("torchvision.deform_conv2d", arguments).str();
  };
  CHECK(deform(18) == "float32[2, 6, 5, 5]");
  CHECK(error_kind_of([&] { deform(9); }) == "invalid_argument");
}

}  // namespace
}  // namespace symshape::test
