#include <doctest/doctest.h>

#include <symshape/counters.hpp>

#include "support/inferred.hpp"
#include "support/small_stack.hpp"
#include "support/transforms.hpp"

namespace symshape::test {
namespace {

/// Conds on data inside each other, around a run-time assertion.
std::string nested_conds(int depth) {
  const std::string x = tensor_arg("x");
  const std::string flag = tensor_arg("flag");
  const std::string rows = tensor_arg("rows");
  std::vector<std::string> nodes = {
      node_text("torch.ops.aten.nonzero.default", {x}, {rows}),
      node_text("torch.ops.aten.select.int", {rows, int_arg(0), int_arg(3)}, {tensor_arg("y")})};
  for (int level = 0; level < depth; ++level) {
    nodes = {node_text("torch.ops.aten.any.default", {x}, {flag}),
             node_text("torch.ops.higher_order.cond",
                       {flag, subgraph_arg({x}, nodes, x), subgraph_arg({x}, {}, x),
                        R"({"as_tensors": [{"name": "x"}]})"},
                       {tensor_arg("z")})};
  }
  return program_text(nodes);
}

TEST_CASE("nested subgraphs are not inferred an exponential number of times") {
  on_a_small_stack([] {
    Inferred run(nested_conds(30));
    CHECK(run.env.asserts().size() == 1);
    CHECK(run["z"].str() == "float32[n]");
    CHECK(error_kind_of([] { Inferred deeper(nested_conds(50)); }) == "limit");
  });
}

TEST_CASE_FIXTURE(Calls, "cat adds many sizes, in any order") {
  Tensors parts;
  Assignment at;
  for (int i = 0; i < 400; ++i) {
    parts.push_back(tensor({symbol("", 2)}));
    at.push_back({parts.back().size(0).str(), std::int64_t{i}});
  }
  const Tensors reversed(parts.rbegin(), parts.rend());
  const SymInt total = run("cat", {parts}).size(0);
  CHECK(evaluate(total, at) == 399 * 400 / 2);
  parts.insert(parts.begin(), reversed.begin(), reversed.end());
  CHECK(run("cat", {parts}).size(0).identical(2 * total));
}

TEST_CASE("a list that nests too deeply, or unfolds to too much, is refused") {
  on_a_small_stack([] {
    Value deep = 1;
    CHECK(error_of([&] {
            for (int i = 0; i < 100'000; ++i) deep = list({deep});
          }) == "limit: lists nest at most 256 deep");
    CHECK(flatten(deep).size() == 1);
    CHECK(deep.str().size() == 2 * 256 + 1);
    Value shared = 1;
    CHECK(error_kind_of([&] {
            for (int i = 0; i < 60; ++i) shared = list({shared, shared});
          }) == "limit");
  });
}

TEST_CASE_FIXTURE(Calls, "long chains of views and of gradients are freed on a small stack") {
  on_a_small_stack([&] {
    Tensor first = tensor({2, 3});
    Tensor last = first;
    for (int i = 0; i < 10'000; ++i) {
      const Tensor next = tensor({2, 3});
      last.set_grad(i % 2 == 0 ? next : next.view(next.layout()));
      last = next;
    }
    const WeakTensor watched(last);
    first = last = Tensor();
    CHECK(!watched.lock().defined());

    const Function turned = chain(std::vector<std::string>(3000, "t"));
    const Values inputs = {tensor({2, 3})};
    CHECK(functionalize(turned)(context, inputs)[0].str() == "float32[2, 3]");
    CHECK(grad(summed(turned))(context, inputs)[0].str() == "float32[2, 3]");
  });
}

TEST_CASE_FIXTURE(Calls, "transforms nest to their limits on a small stack, and no further") {
  on_a_small_stack([&] {
    const auto nested = [&](int depth, const std::function<Function(Function)>& transform) {
      Function function = summed(chain({"sin"}));
      for (int level = 0; level < depth; ++level) function = transform(std::move(function));
      return error_of([&] { function(context, {tensor({})}); });
    };
    const auto reverse = [](Function inner) { return grad(std::move(inner)); };
    CHECK(nested(64, reverse) == "no error");
    CHECK(nested(65, reverse) == "limit: transforms nest at most 64 deep");
    const auto forward = [](const Function& inner) -> Function {
      return [inner](Context& c, const Values& in) { return jvp(c, inner, in, in).tangents; };
    };
    CHECK(nested(8, forward) == "no error");
    CHECK(nested(9, forward) == "limit: forward-mode derivatives nest at most 8 deep");
  });
}

}  // namespace
}  // namespace symshape::test
