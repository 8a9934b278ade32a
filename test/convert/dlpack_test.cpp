#include <doctest/doctest.h>

#include <array>
#include <symshape/dlpack.hpp>

#include "convert/host.hpp"
#include "support/errors.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

struct Exporting : Converting {
  std::shared_ptr<DLTensor> exported(std::int64_t* strides = nullptr,
                                     std::uint64_t byte_offset = 0) {
    return std::make_shared<DLTensor>(DLTensor{
        data.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), strides, byte_offset});
  }
  Tensor meta(const std::shared_ptr<DLTensor>& tensor, std::string_view name) {
    return converter.convert(*describer.describe(DLPackTensor(tensor)), Source::named(name));
  }

  std::array<float, 12> data{};
  std::array<std::int64_t, 2> shape{2, 3};
};

}  // namespace

TEST_CASE_FIXTURE(Exporting, "a DLPack tensor without strides is contiguous") {
  const auto tensor = exported();
  tensor->device = {kDLCUDA, 1};
  tensor->dtype = {kDLBfloat, 16, 1};
  const Tensor x = meta(tensor, "x");
  CHECK(x.str() == "bfloat16[2, 3]");
  CHECK(str(x.strides()) == "[3, 1]");
  CHECK(name(x.device()) == "cuda:1");
  CHECK(meta(tensor, "x") == x);
}

TEST_CASE_FIXTURE(Exporting, "DLPack tensors on the same data share a storage that holds both") {
  std::array<std::int64_t, 2> columns_first{1, 2};
  const auto first = exported();
  const auto second = exported(columns_first.data(), 24);
  const Tensor x = meta(first, "x");
  const Tensor y = meta(second, "y");
  CHECK(x != y);
  CHECK(x.shares_storage(y));
  CHECK(y.storage_offset().is(6));
  CHECK(x.storage().bytes().is(48));
}

TEST_CASE_FIXTURE(Exporting, "a DLPack storage keeps its id while any of its tensors lives") {
  auto first = exported();
  auto second = exported();
  const auto storage_id = [&](const std::shared_ptr<DLTensor>& tensor) {
    return describer.describe(DLPackTensor(tensor))->storage.value().id;
  };
  CHECK(storage_id(first) == 0);
  CHECK(storage_id(second) == 0);
  first.reset();
  CHECK(storage_id(exported()) == 0);
  second.reset();
  CHECK(storage_id(exported()) == 1);
}

TEST_CASE_FIXTURE(Exporting, "what DLPack has and tensors have not is refused") {
  std::array<std::int64_t, 2> backwards{-3, 1};
  CHECK(error_of([&] { meta(exported(backwards.data()), "x"); }) ==
        "unsupported: a DLPack tensor with the strides [-3, 1] is not modelled");
  CHECK(error_kind_of([&] { meta(exported(nullptr, 2), "x"); }) == "unsupported");
  const auto vectors = exported();
  vectors->dtype.lanes = 4;
  CHECK(error_kind_of([&] { meta(vectors, "x"); }) == "unsupported");
  CHECK(error_kind_of([&] { meta(nullptr, "x"); }) == "invalid_argument");
}
