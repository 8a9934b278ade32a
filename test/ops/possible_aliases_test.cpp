#include <doctest/doctest.h>

#include <symshape/contents.hpp>
#include <symshape/layout_questions.hpp>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

struct OpenCalls : Calls {
  SymInt u = env.unbacked("u", {.min = 1});
  /// Eager can flatten it without a copy only if `u == 1`.
  Tensor x = strided({u, 4}, {1, u});
};

TEST_CASE_FIXTURE(OpenCalls, "a reshape on an unbacked size may alias, until a check says no") {
  const Tensor flat = run("flatten.using_ints", {x});
  CHECK(layout_of(flat) == "[4 * u] by [1]");
  CHECK(asserts() == Lines{});
  CHECK(flat.may_share_storage(x));
  CHECK(known_overlap(env, flat, x) == Truth::unknown);
  CHECK(error_of([&] { flat.shares_storage(x); }) ==
        "data_dependent: sharing a storage depends on whether an earlier `reshape` or `contiguous` "
        "copied, which it may not have where `u == 1`; check that this cannot happen, or `clone` "
        "instead");
  env.check(u > 1);
  CHECK_FALSE(flat.shares_storage(x));
}

TEST_CASE_FIXTURE(OpenCalls, "where it is a view, it has the view's strides and offset") {
  const Tensor flat = run("flatten.using_ints", {strided({u, 4}, {9, 2}, 3)});
  CHECK(layout_of(flat) == "[4 * u] by [2 if u == 1 else 1] at 3 if u == 1 else 0");
}

TEST_CASE_FIXTURE(OpenCalls, "a view that exists at some unbacked sizes asserts them") {
  CHECK(run("view.default", {x, list({-1})}).shares_storage(x));
  CHECK(asserts() == Lines{"u == 1"});
}

TEST_CASE_FIXTURE(OpenCalls, "a write to what may be an alias counts against the other") {
  const Tensor table = tensor({8, 4}, DType::int64);
  set_contents(table, Values(32, 7));
  const Tensor rows = run("t.default", {run("narrow.default", {table, 0, 0, u})});
  run("zero_.default", {run("contiguous.default", {rows})});
  CHECK(table.version() == 1);
  CHECK_FALSE(contents(table));
}

TEST_CASE_FIXTURE(OpenCalls, "what may be the operand itself cannot change its layout in place") {
  Tensor same = run("contiguous.default", {x});
  CHECK(refusal("t_.default", {same}).starts_with("data_dependent: a change of layout in place"));
  CHECK(refusal("t_.default", {x}).starts_with("data_dependent"));
  same = {};
  CHECK(refusal("t_.default", {x}) == "no error");
}

TEST_CASE_FIXTURE(OpenCalls, "autograd cannot follow a write to what may be a view of a leaf") {
  x.set(TensorFlag::requires_grad);
  CHECK(refusal("neg_.default", {run("flatten.using_ints", {x})}).starts_with("data_dependent"));
}

TEST_CASE_FIXTURE(Calls, "an empty diagonal starts where its matrix does") {
  for (const std::int64_t hint : {3, 5}) {
    const SymInt n = symbol("n" + std::to_string(hint), hint);
    const Tensor diagonal = run("diagonal.default", {tensor({n, n}), 3});
    const SymInt offset =
        run("as_strided.default", {diagonal, list({1}), list({1})}).storage_offset();
    CHECK(env.hint(offset) == (hint == 3 ? 0 : 3));
    CHECK(env.known(n > 3 || offset == 0) == Truth::yes);
  }
}

TEST_CASE_FIXTURE(Calls, "nothing rests on the strides that a rule gave an empty tensor") {
  const SymInt w = symbol("w", 4, 0);
  SUBCASE("whether it is channels-last") {
    const Tensor peaks = run("amax.default", {tensor({2, 1, 3, w}), list({1}), true});
    CHECK(run("contiguous.default", {peaks}, {{"memory_format", MemoryFormat::channels_last}}) ==
          peaks);
    CHECK(guards() == Lines{"w >= 1"});
  }
  SUBCASE("whether a copy of one with gaps has them too") {
    run("view.dtype", {run("clone.default", {strided({w}, {3})}), DType::float16});
    CHECK(env.known(w != 0) == Truth::yes);
  }
  SUBCASE("whether its elements can be widened") {
    run("view.dtype", {run("clone.default", {tensor({2, w})}), DType::float64});
    CHECK(env.known(w != 0 && w % 2 == 0) == Truth::yes);
  }
}

TEST_CASE_FIXTURE(Calls, "circular padding must keep enough to wrap around") {
  const Tensor x = tensor({1, 1, 4});
  CHECK(refusal("pad.default", {x, list({3, -5}), "circular"}).starts_with("invalid_argument"));
  CHECK(refusal("pad.default", {x, list({3, -2}), "circular"}).starts_with("invalid_argument"));
  CHECK(run("pad.default", {x, list({2, -2}), "circular"}).str() == "float32[1, 1, 4]");
}

TEST_CASE_FIXTURE(Calls, "triangles cannot be cut in place from an expanded inner batch") {
  const Tensor expanded = strided({2, 2, 3, 3}, {9, 0, 3, 1});
  CHECK(refusal("tril_.default", {expanded}).starts_with("invalid_argument"));
  CHECK(refusal("tril.default", {expanded}) == "no error");
  CHECK(refusal("triu_.default", {strided({2, 2, 3, 3}, {0, 9, 3, 1})}) == "no error");
  CHECK(refusal("triu_.default", {strided({3, 3}, {0, 1})}) == "no error");
}

}  // namespace
}  // namespace symshape::test
