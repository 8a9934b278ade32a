#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

Tensor index(const Dims& sizes) { return tensor(sizes, DType::int64); }
Tensor mask(const Dims& sizes) { return tensor(sizes, DType::boolean); }

TEST_CASE_FIXTURE(Calls, "adjacent indices stay in place, and separated ones move to the front") {
  const Tensor x = tensor({2, 3, 4, 5});
  CHECK(run("index.Tensor", {x, list({{}, index({7, 1}), index({8})})}).str() ==
        "float32[2, 7, 8, 5]");
  CHECK(run("index.Tensor", {x, list({{}, index({7}), {}, index({7})})}).str() ==
        "float32[7, 2, 4]");
}

TEST_CASE_FIXTURE(Calls, "a mask selects at most as many rows as it has") {
  const SymInt n = symbol("n", 6);
  const Tensor rows = run("index.Tensor", {tensor({n, 3}), list({mask({n})})});
  CHECK(layout_of(rows) == "[u0, 3] by [3, 1]");
  CHECK(env.known(rows.size(0) <= n) == Truth::yes);
  CHECK(env.known(rows.size(0) < n) == Truth::unknown);
  CHECK(guards().empty());
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "a mask may select channels of a channels-last image") {
  const Tensor kept = run("index.Tensor", {channels_last({2, 3, 4, 5}), list({{}, mask({3})})});
  CHECK(kept.str() == "float32[2, u0, 4, 5]");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "writing through a mask makes no symbol") {
  const Tensor x = tensor({6, 3});
  CHECK(run("index_put_", {x, list({mask({6})}), tensor({4, 3})}) == x);
  CHECK(env.symbols().empty());
  CHECK(refusal("index_put_", {x, list({mask({6})}), tensor({7, 3})}).find("cannot select") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "gather needs its index to fit outside the dimension") {
  const Tensor x = tensor({symbol("n", 8), 10});
  CHECK(run("gather", {x, 1, index({4, 20})}).str() == "float32[4, 20]");
  CHECK(guards() == Lines{"n >= 4"});
}

TEST_CASE_FIXTURE(Calls, "nothing can be picked from an empty dimension") {
  CHECK(run("index_select", {tensor({0, 3}), 0, index({0})}).str() == "float32[0, 3]");
  CHECK(refusal("embedding", {tensor({0, 3}), index({2})}).find("empty dimension") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "the columns of nonzero share one count") {
  const Values columns = flatten(call("where", {mask({4, 5})}));
  REQUIRE(columns.size() == 2);
  CHECK(layout_of(columns[1].as_tensor()) == "[u0] by [1] at u0");
  CHECK(env.bounds(columns[0].as_tensor().size(0)).max == 20);
  CHECK(run("nonzero", {mask({0, 5})}).str() == "int64[0, 2]");
}

TEST_CASE_FIXTURE(Calls, "the count of unique values is bounded by the dtype") {
  const Bounds bounds = env.bounds(flatten(call("_unique2", {mask({9})}))[0].as_tensor().size(0));
  CHECK(bounds.min == 1);
  CHECK(bounds.max == 2);
}

TEST_CASE_FIXTURE(Calls, "a stated output size needs no symbol") {
  CHECK(run("repeat_interleave.self_Tensor", {tensor({3, 2}), index({3}), 0}, {{"output_size", 7}})
            .str() == "float32[7, 2]");
}

TEST_CASE_FIXTURE(Calls, "an assertion on an item becomes a fact") {
  const SymInt count = call("item", {index({1})}).as_int();
  call("_assert_scalar", {count <= 8, "too many"});
  CHECK(env.known(count < 9) == Truth::yes);
  CHECK(asserts() == Lines{"u0 <= 8"});
  CHECK(refusal("_assert_scalar", {count > 8, "too few"}).find("too few") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "tensors of other sizes are unequal whatever their data") {
  CHECK(call("equal", {tensor({2}), tensor({3})}).as_bool().is(false));
  CHECK(env.known(call("equal", {tensor({2}), tensor({2})}).as_bool()) == Truth::unknown);
}

TEST_CASE_FIXTURE(Calls, "an empty `out` takes a size that depends on data") {
  const Tensor out = tensor({0});
  call("masked_select.out", {tensor({5}), tensor({5}, DType::boolean)}, {{"out", out}});
  CHECK(out.str() == "float32[u0]");
}

TEST_CASE_FIXTURE(Calls, "the `out` of take is laid out like the index") {
  const Tensor index(dense_layout({2, 3}, {1, 0}), DType::int64);
  CHECK(layout_of(run("take.out", {tensor({9}), index}, {{"out", tensor({0})}})) ==
        "[2, 3] by [1, 2]");
}

}  // namespace
}  // namespace symshape::test
