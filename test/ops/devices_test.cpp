#include "support/devices.hpp"

#include <doctest/doctest.h>

namespace symshape::test {
namespace {

constexpr Device kSecondGpu{DeviceType::cuda, 1};

TEST_CASE_FIXTURE(Calls, "operands on different devices are refused") {
  CHECK(refusal("mm", {cuda({2, 3}), tensor({3, 4})}) ==
        "invalid_argument: aten.mm.default: `self` is on cuda:0 but `mat2` is on cpu; move one "
        "with `to`");
  CHECK(refusal("add.Tensor", {cuda({3}), on(kSecondGpu, {3})}).starts_with("invalid_argument"));
  CHECK(refusal("add_.Tensor", {tensor({}), cuda({})}).starts_with("invalid_argument"));
  CHECK(refusal("cat", {Values{cuda({3}), tensor({3})}, 0}).starts_with("unsupported"));
}

TEST_CASE_FIXTURE(Calls, "a scalar on the CPU, or a GPU without an index, goes with any GPU") {
  CHECK(run("add.Tensor", {tensor({}), cuda({3})}).device() == kCuda);
  const Tensor any = on({DeviceType::cuda}, {3});
  CHECK(run("add.Tensor", {on(kSecondGpu, {3}), any}).device() == kSecondGpu);
  CHECK(refusal("addcmul", {any, cuda({3}), on(kSecondGpu, {3})}).starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Calls, "the source of a copy does not decide where the result lies") {
  CHECK(run("copy", {tensor({3}), cuda({3})}).device() == Device{});
  CHECK(run("select_scatter", {tensor({2, 3}), cuda({3}), 0, 0}).device() == Device{});
  CHECK(run("copy_", {cuda({3}), tensor({3})}).device() == kCuda);
  CHECK(run("type_as", {cuda({3}), tensor({3})}).device() == Device{});
}

TEST_CASE_FIXTURE(Calls, "indices may lie on the CPU or with the tensor") {
  CHECK(run("index.Tensor", {cuda({3}), Values{tensor({2}, DType::int64)}}).device() == kCuda);
  CHECK(refusal("index.Tensor", {tensor({3}), Values{cuda({2}, DType::int64)}})
            .starts_with("invalid_argument"));
}

}  // namespace
}  // namespace symshape::test
