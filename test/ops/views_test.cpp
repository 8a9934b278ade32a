#include <doctest/doctest.h>

#include "support/ops.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE_FIXTURE(Calls, "a view solves its -1 and guards that it divides") {
  const Tensor x = tensor({symbol("n", 8), 6});
  CHECK(layout_of(run("view", {x, list({-1, 4})})) == "[3 * n // 2, 4] by [4, 1]");
  CHECK(guards() == Lines{"n % 2 == 0"});
}

TEST_CASE_FIXTURE(Calls, "splitting a transposed dimension needs no guard, even at size 1") {
  const SymInt n = symbol("n", 8, 1);
  const Tensor x = run("t", {tensor({6, n})});
  CHECK(layout_of(run("view", {x, list({n, 2, 3})})) == "[n, 2, 3] by [1, 3 * n, n]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "reshape copies only where no view exists") {
  const Tensor x = run("t", {tensor({6, symbol("n", 8, 1)})});
  CHECK(error_kind_of([&] { run("view", {x, list({-1})}); }) == "invalid_argument");
  CHECK_FALSE(run("reshape", {x, list({-1})}).shares_storage(x));
  CHECK(guards() == Lines{"n >= 2"});
}

TEST_CASE_FIXTURE(Calls, "a slice clamps without a guard") {
  const Tensor x = tensor({symbol("n", 8), 3});
  CHECK(run("slice.Tensor", {x, 0, 0, 5}).size(0).str() == "min(n, 5)");
  CHECK(layout_of(run("slice.Tensor", {x, 0, 1})) == "[n - 1, 3] by [3, 1] at 3");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "narrowing by an unbacked length leaves run-time assertions") {
  const SymInt u = env.unbacked("u", {.min = 0});
  CHECK(run("narrow", {tensor({8}), 0, 2, u}).size(0).identical(u));
  CHECK(asserts() == Lines{"u <= 6"});
}

TEST_CASE_FIXTURE(Calls, "the number of pieces is guarded, but not their lengths") {
  const Value parts = call("split.Tensor", {tensor({symbol("n", 10)}), 4});
  CHECK(parts.str() == "[float32[4], float32[4], float32[n - 8]]");
  CHECK(guards() == Lines{"n >= 9", "n <= 12"});
}

TEST_CASE_FIXTURE(Calls, "expand gives stretched dimensions a stride of 0") {
  const Tensor x = tensor({3, 1});
  CHECK(layout_of(run("expand", {x, list({2, -1, 4})})) == "[2, 3, 4] by [0, 1, 0]");
  CHECK(error_kind_of([&] { run("expand", {x, list({2, 4})}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "as_strided must stay in the storage") {
  const Tensor x = tensor({symbol("n", 12)});
  run("as_strided", {x, list({3, 2}), list({4, 1})});
  CHECK(guards() == Lines{"n >= 10"});
}

TEST_CASE_FIXTURE(Calls, "in-place and copy forms follow from the view's rule") {
  const Tensor x = tensor({2, 3});
  CHECK(layout_of(run("t_copy", {x})) == "[3, 2] by [2, 1]");
  CHECK(run("t_", {x}) == x);
  CHECK(layout_of(x) == "[3, 2] by [1, 3]");
}

TEST_CASE_FIXTURE(Calls, "set_ moves a tensor to the storage of another") {
  const Tensor self = tensor({2, 2});
  const Tensor source = strided({symbol("n", 3), 3}, {6, 2}, 6);
  CHECK(run("set_.source_Tensor", {self, source}) == self);
  CHECK(layout_of(self) == "[n, 3] by [6, 2] at 6");
  CHECK(self.shares_storage(source));
  CHECK(layout_of(run("set_", {self})) == "[0] by [1]");
  CHECK(!self.shares_storage(source));
}

TEST_CASE_FIXTURE(Calls, "a split at places that depend on data has unbacked sizes") {
  const Tensor places = tensor({2}, DType::int64);
  const Value pieces = call("tensor_split.tensor_indices_or_sections", {tensor({9, 4}), places});
  REQUIRE(pieces.as_list().size() == 3);
  CHECK(!env.hint(pieces.as_list()[1].as_tensor().size(0)));

  const Tensor known = run("arange.start_step", {2, 9, 5});
  const Value cut = call("tensor_split.tensor_indices_or_sections", {tensor({9, 4}), known});
  CHECK(cut.str() == "[float32[2, 4], float32[5, 4], float32[2, 4]]");
}

TEST_CASE_FIXTURE(Calls, "narrowing at a tensor promises an offset only if its value is known") {
  const Tensor known = run("scalar_tensor", {2}, {{"dtype", DType::int64}});
  CHECK(layout_of(run("narrow.Tensor", {tensor({9, 4}), 0, known, 3})) == "[3, 4] by [4, 1] at 8");
  const Tensor open = run("narrow.Tensor", {tensor({9, 4}), 0, tensor({}, DType::int64), 3});
  CHECK(open.str() == "float32[3, 4]");
  CHECK(!open.layout().promised);
}

TEST_CASE_FIXTURE(Calls, "questions about metadata need no guard") {
  const Tensor x = tensor({symbol("n", 3), 4}, DType::uint8);
  CHECK(call("numel", {x}).str() == "4 * n");
  CHECK(call("is_signed", {x}).as_bool().is(false));
  CHECK(call("result_type.Scalar", {x, 0.5}).as_dtype() == DType::float32);
  const Tensor sizes = run("_shape_as_tensor", {x});
  CHECK(run("_reshape_from_tensor", {tensor({x.numel()}), sizes}).str() == "float32[n, 4]");
  CHECK(guards().empty());
}
