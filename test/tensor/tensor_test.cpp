#include <doctest/doctest.h>

#include <symshape/shape_env.hpp>
#include <symshape/tensor.hpp>

#include "support/errors.hpp"

using namespace symshape;

TEST_CASE("a static tensor needs no environment") {
  const Tensor x(dense_layout({2, 3, 4, 5}, MemoryFormat::channels_last), DType::float16);
  CHECK(str(x.strides()) == "[60, 1, 15, 3]");
  CHECK(x.storage().bytes().is(240));
  CHECK(x.str() == "float16[2, 3, 4, 5]");
  CHECK(is_contiguous(x.layout()).is(false));
  CHECK(is_contiguous(x.layout(), MemoryFormat::channels_last).is(true));
}

TEST_CASE("a view shares the storage and knows the first base") {
  const Tensor x(dense_layout({4, 6}), DType::float32);
  const Tensor row = x.view({{6}, {1}, 6});
  const Tensor item = row.view({{}, {}, 7});
  CHECK(item.shares_storage(x));
  CHECK(item.base() == x);
  CHECK_FALSE(x.base().defined());
}

TEST_CASE("a storage keeps its size when its tensor shrinks or is gone") {
  const Tensor x(dense_layout({4, 6}), DType::float32);
  x.set_layout(dense_layout({2}));
  CHECK(x.storage().bytes().is(96));
  const Storage orphan = Tensor(dense_layout({5}), DType::int64).storage();
  const Tensor next(dense_layout({7}), DType::int64);
  CHECK(orphan.bytes().is(40));
}

TEST_CASE("a weak handle does not keep its tensor") {
  Tensor x(dense_layout({4}), DType::float32);
  const WeakTensor weak(x);
  CHECK(weak.lock() == x);
  x = {};
  CHECK_FALSE(weak.lock().defined());
}

TEST_CASE("contiguity is a condition that ignores dimensions of size 1") {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 1, .hint = 4});
  const SymBool transposed = is_contiguous({{n, 3}, {1, n}});
  CHECK(env.known(transposed) == Truth::unknown);
  CHECK(env.known(transposed || n != 1) == Truth::yes);
}

TEST_CASE("misusing a tensor is an error") {
  CHECK(test::error_kind_of([] { Tensor().rank(); }) == "misuse");
  CHECK(test::error_kind_of([] { Tensor({{2, 3}, {1}}, DType::int8); }) == "invalid_argument");
  CHECK(test::error_kind_of([] { Tensor(dense_layout({2}), DType::int8).size(1); }) ==
        "invalid_argument");
  CHECK(test::error_kind_of([] { Tensor(dense_layout(Dims(65, 1)), DType::int8); }) == "limit");
  CHECK(test::error_kind_of([] { dense_layout({2, 3}, Ints{0, 0}); }) == "invalid_argument");
}

TEST_CASE("a list of dimensions grows past its inline room") {
  Ints dims = {0, 1, 2};
  dims.append(dims);
  dims.insert_at(0, 9);
  Ints moved = std::move(dims);
  moved.erase_at(1);
  CHECK(std::vector(moved.begin(), moved.end()) == std::vector<std::int64_t>{9, 1, 2, 0, 1, 2});
}
