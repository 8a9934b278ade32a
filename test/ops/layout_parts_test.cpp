#include <doctest/doctest.h>

#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

#include "support/ops.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

struct Parts : Calls {
  OpContext op{env, Registry::aten().at("aten.alias"), {}, {}};

  Tensor pointwise(const Tensors& operands) { return elementwise(op, operands, DType::float32); }
};

}  // namespace

TEST_CASE_FIXTURE(Parts, "the first operand decides the order of the strides") {
  const Tensor rows = tensor({2, 3});
  const Tensor columns = strided({2, 3}, {1, 2});
  CHECK(layout_of(pointwise({rows, columns})) == "[2, 3] by [3, 1]");
  CHECK(layout_of(pointwise({columns, rows})) == "[2, 3] by [1, 2]");
  CHECK(layout_of(pointwise({tensor({3}), columns})) == "[2, 3] by [1, 2]");
}

TEST_CASE_FIXTURE(Parts, "sizes that may be 0 or 1 need no guard in a plain elementwise call") {
  const SymInt n = symbol("n", 4, 0);
  const SymInt m = symbol("m", 5, 0);
  CHECK(layout_of(pointwise({strided({n, m}, {1, n}), tensor({m})})) == "[n, m] by [1, n]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Parts, "a memory format that hangs on strides of size 1 is guarded") {
  const SymInt h = symbol("h", 4, 1);
  // At 1 x 1 eager's elementwise kernel makes this contiguous.
  const Tensor activated = pointwise({channels_last({2, 8, h, h})});
  CHECK(layout_of(op.empty_strided(suggested_layout(op, {2, 8, h, h}, {activated}),
                                   DType::float32)) == layout_of(activated));
  CHECK(guards().empty());
  suggested_layout(op, {2, 8, 2 * h, 2 * h}, {activated});
  CHECK(guards() == Lines{"h >= 2"});
}

TEST_CASE_FIXTURE(Parts, "a copy keeps the order of strides and loses the gaps") {
  CHECK(str(like_layout(op, strided({2, 3}, {2, 8}, 5).layout()).strides) == "[1, 2]");
  CHECK(str(like_layout(op, strided({2, 3}, {0, 1}).layout()).strides) == "[3, 1]");
}

TEST_CASE_FIXTURE(Parts, "numbers and 0-d tensors promote only across categories") {
  const Tensor half = tensor({2}, DType::float16);
  CHECK(result_type({half, tensor({}, DType::float64)}) == DType::float16);
  CHECK(result_type({tensor({2}, DType::int8), tensor({}, DType::float64)}) == DType::float64);
  CHECK(result_type({half, tensor({}, DType::complex128)}) == DType::complex32);
}

TEST_CASE("a last window counts only if it starts before the right padding") {
  CHECK(window_count(5, {.kernel = 2, .stride = 2}).is(2));
  CHECK(window_count(5, {.kernel = 2, .stride = 2, .ceil_mode = true}).is(3));
  CHECK(window_count(5, {.kernel = 2, .stride = 2, .padding = 1, .ceil_mode = true}).is(3));
}
