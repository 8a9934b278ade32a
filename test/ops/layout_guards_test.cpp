#include <doctest/doctest.h>

#include <symshape/registry.hpp>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

struct LayoutCalls : Calls {
  Lines size_guards() {
    Lines lines;
    for (const Guard& guard : env.size_guards()) lines.push_back(guard.text);
    return lines;
  }

  SymInt n = symbol("n", 5, 1);
  /// It is contiguous only if `n == 1`.
  Tensor transposed = strided({n, 4}, {1, n});
};

TEST_CASE_FIXTURE(LayoutCalls, "the choice of view or copy needs no guard on sizes") {
  const Tensor flat = run("reshape.default", {transposed, list({-1})});
  run("view.default", {run("contiguous.default", {transposed}), list({-1})});
  CHECK(flat.str() == "float32[4 * n]");
  CHECK(guards().size() == 1);
  CHECK(env.guards()[0].layout_only);
  CHECK(size_guards() == Lines{});
}

TEST_CASE_FIXTURE(LayoutCalls, "a size of 1 at the hints stays a symbol") {
  const SymInt batch = symbol("batch", 1, 1);
  const Tensor x = run("transpose.int", {tensor({batch, 3, 4}), 0, 2});
  CHECK(run("neg.default", {x}).str() == "float32[4, 3, batch]");
  CHECK(run("expand.default", {tensor({1, 4}), Dims{batch, 4}}).str() == "float32[batch, 4]");
  CHECK(size_guards() == Lines{});
}

TEST_CASE_FIXTURE(LayoutCalls, "a batch of 1 merges with its heads whatever the strides") {
  const Tensor shared_keys = strided({n, 2, 6, 9}, {54, 0, 1, 6});
  run("view.default", {run("neg.default", {shared_keys}), Dims{2 * n, 6, 9}});
  CHECK(guards() == Lines{"n >= 2"});
  CHECK(size_guards() == Lines{});
}

TEST_CASE_FIXTURE(LayoutCalls, "a call that needs the strides needs the guards that chose them") {
  const Tensor copy = run("reshape.default", {transposed, list({2, -1})});
  SUBCASE("a view that only divides does not") {
    run("view.default", {copy, Dims{2, 2, n}});
    CHECK(size_guards() == Lines{});
  }
  SUBCASE("nor does one of a result that was laid out anew") {
    run("view.default", {run("mm.default", {tensor({3, 2}), copy}), list({-1})});
    CHECK(size_guards() == Lines{});
  }
  SUBCASE("a view that merges") {
    run("view.default", {run("neg.default", {copy}), list({-1})});
    CHECK(size_guards() == guards());
  }
  SUBCASE("a stride that is read") {
    call("sym_stride.int", {copy, 0});
    CHECK(size_guards() == guards());
  }
  SUBCASE("a write to what could be a view") {
    run("neg_.default", {copy});
    CHECK(size_guards() == guards());
  }
  SUBCASE("a host's rule") {
    Family(context.registry(), "host", {})
        .def(
            "rows(Tensor x) -> SymInt", +[](OpContext&, const Tensor& x) { return x.stride(0); });
    context.call("host.rows.default", {copy});
    CHECK(size_guards() == guards());
  }
  CHECK(guards().size() == 1);
}

}  // namespace
}  // namespace symshape::test
