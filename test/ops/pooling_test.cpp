#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "padded pooling fits any image, and keeps it channels-last") {
  const Tensor result = run("max_pool2d", {channels_last({2, 8, symbol("h", 56, 1), 6}), 3, 2, 1});
  CHECK(str(result.sizes()) == "[2, 8, (h + 1) // 2, 3]");
  CHECK(result.stride(1).is(1));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "ceil_mode drops a window that would start in the right padding") {
  CHECK(run("avg_pool1d", {tensor({1, 5}), 2, 2, 0, true}).size(1).is(3));
  CHECK(run("avg_pool1d", {tensor({1, 5}), 2, 2, 1, true}).size(1).is(3));
}

TEST_CASE_FIXTURE(Calls, "pooling refuses padding past half of the kernel") {
  CHECK(refusal("max_pool2d", {tensor({1, 8, 8}), 2, 2, 2}).find("at most half") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "a single channels-last volume stays so") {
  CHECK(layout_of(run("max_pool3d", {strided({3, 4, 4, 4}, {1, 48, 12, 3}), 2})) ==
        "[3, 2, 2, 2] by [1, 12, 6, 3]");
}

TEST_CASE_FIXTURE(Calls, "adaptive pooling to one element is a mean, which takes any rank") {
  CHECK(run("adaptive_avg_pool2d", {tensor({5, 7}), 1}).str() == "float32[1, 1]");
  CHECK(refusal("adaptive_avg_pool2d", {tensor({5, 7}), 2}).starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Calls, "a scale that doubles hold exactly gives an integer expression") {
  const Tensor image = tensor({1, 3, symbol("h", 10), symbol("w", 12)});
  CHECK(str(run("upsample_nearest2d.vec", {image, {}, list({2.0, 1.5})}).sizes()) ==
        "[1, 3, 2 * h, 3 * w // 2]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "any other scale rounds as doubles do") {
  CHECK(run("upsample_nearest1d.vec", {tensor({1, 1, 100}), {}, list({0.29})}).size(2).is(28));
}

TEST_CASE_FIXTURE(Calls, "a grid gives its points to the sampled image") {
  CHECK(
      run("grid_sampler_2d", {tensor({2, 3, 9, 9}), tensor({2, symbol("p", 5), 4, 2}), 0, 0, false})
          .str() == "float32[2, 3, p, 4]");
}

TEST_CASE_FIXTURE(Calls, "a side too long for doubles rounds, also when it is a symbol") {
  const SymInt side = symbol("s", (std::int64_t{1} << 53) + 1);
  const SymInt size =
      run("upsample_nearest1d.vec", {tensor({1, 1, side}), {}, list({1.0})}).size(2);
  CHECK(env.hint(size) == std::int64_t{1} << 53);
}

TEST_CASE_FIXTURE(Calls, "a side is guarded against rounding wherever eager could get that far") {
  run("upsample_nearest1d.vec", {tensor({0, 1, symbol("h", 10)}), {}, list({2.0})});
  run("upsample_nearest1d.vec", {tensor({1, 1, symbol("w", 10)}), {}, list({257.0 / 256})});
  CHECK(guards() == Lines{"h <= 9007199254740992", "w <= 35047467917280"});
}

TEST_CASE_FIXTURE(Calls, "an `out` that a channels-last kernel would lay out anew is refused") {
  CHECK(refusal("adaptive_avg_pool2d.out", {channels_last({2, 3, 8, 8}), 2},
                {{"out", tensor({2, 3, 2, 2})}})
            .starts_with("unsupported"));
}

}  // namespace
}  // namespace symshape::test
