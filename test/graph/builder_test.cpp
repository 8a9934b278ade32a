#include <doctest/doctest.h>

#include <symshape/graph/builder.hpp>
#include <symshape/graph/nodes.hpp>
#include <symshape/transforms.hpp>

#include "support/errors.hpp"
#include "support/inferred.hpp"

namespace symshape::test {
namespace {

/// A builder with the input `x: float32[n, 4]`, where `n` has no hint.
struct Building {
  Building() {
    builder.symbol({.name = "n", .bounds = {.min = 1}});
    x = builder.input("x", {DType::float32, {"n", 4}});
  }

  std::string output_of(const Graph& graph) {
    return Inference(context, graph).outputs().at(0).value.str();
  }

  /// A loop over the rows of `x`, which carries one value.
  Operand scan(const Operand& initial, const GraphBuilder::Body& body) {
    return builder
        .add({.target = "higher_order.scan",
              .arguments = {initial, x},
              .regions = {builder.region(2, body)}},
             1)
        .items[0];
  }

  GraphBuilder builder;
  Operand x;
  ShapeEnv env;
  Context context{env};
};

TEST_CASE_FIXTURE(Building, "a built graph prints, and knows its definitions and uses") {
  builder.locate({.name = "twice"});
  const Operand twice = builder.call("aten.add.Tensor", {x, x}, {{"alpha", 2}});
  builder.locate({.name = "flat"});
  const Operand flat = builder.call("aten.view", {twice, {GraphBuilder::formula("2 * n"), 2}});
  const Graph graph = builder.finish({flat});

  CHECK(str(graph) ==
        "symbol n = x.size(0), at least 1\n"
        "input x: float32[n, 4]\n"
        "twice = aten.add.Tensor(x, x, alpha=2)\n"
        "flat = aten.view.default(twice, [2 * n, 2])\n"
        "return flat\n");
  CHECK(graph.definition(x.id) == nullptr);
  CHECK(graph.uses(x.id).size() == 2);
  CHECK(graph.uses(twice.id)[0].node == graph.definition(flat.id));
  CHECK(graph.uses(flat.id)[0].region == &graph.body());
  CHECK(output_of(graph) == "float32[2 * n, 2]");
}

TEST_CASE_FIXTURE(Building, "what a size without a hint must meet is a guard of a node") {
  const Operand rows = builder.call("aten.narrow", {x, 0, 0, 3});
  const Graph graph = builder.finish({rows});
  CHECK(output_of(graph) == "float32[3, 4]");
  REQUIRE(env.guards().size() == 1);
  CHECK(env.guards()[0].text == "n >= 3");
  CHECK(graph.node(env.guards()[0].node) == graph.definition(rows.id));
  CHECK(builder.finish({rows}).node(env.guards()[0].node) == nullptr);
}

TEST_CASE_FIXTURE(Building, "an input may be a number") {
  builder.symbol({.name = "k", .bounds = {.min = 1}});
  const Operand copies = builder.number_input("copies", "k");
  CHECK(output_of(builder.finish({builder.call("aten.repeat", {x, {1, copies}})})) ==
        "float32[n, 4 * k]");
}

TEST_CASE_FIXTURE(Building, "a branch may use the values around it, but not the other way") {
  Operand inner;
  const OperandList chosen = builder.cond(
      GraphBuilder::formula("n >= 3"),
      [&] {
        return OperandList{inner = builder.call("aten.narrow", {x, 0, 0, 3})};
      },
      [&] { return OperandList{builder.call("aten.relu", {x})}; });
  const Graph graph = builder.finish(chosen);
  const Inference inference(context, graph);
  CHECK(env.guards().empty());
  CHECK(env.known(inference.value(chosen[0].id).as_tensor().size(0) <= 3) == Truth::yes);
  CHECK(graph.parent(*graph.definition(inner.id)) == graph.definition(chosen[0].id));

  builder.locate({.name = "late"});
  builder.call("aten.relu", {inner});
  CHECK_THROWS_WITH(builder.finish({}),
                    "node late uses the value `v1`, outside the region that defines it");
}

TEST_CASE_FIXTURE(Building, "the verifier names the node") {
  builder.locate({.name = "sum"});
  const Operand sum = builder.call("aten.add.Tensor", {x, x});
  GraphParts twice = builder.finish({sum}).parts();
  twice.body.nodes.push_back(twice.body.nodes[0]);
  CHECK_THROWS_WITH(Graph{twice}, "node sum defines the value `sum` a second time");

  GraphParts symbolic = builder.finish({sum}).parts();
  symbolic.body.nodes[0].arguments[1] = {.constant = env.symbol("m")};
  CHECK_THROWS_WITH(Graph{symbolic}, doctest::Contains("node sum has the constant m"));

  builder.locate({.name = "lone"});
  builder.call("aten.mm", {x});
  CHECK_THROWS_WITH(builder.finish({}), doctest::Contains("node lone: "));
  CHECK(error_kind_of([&] { builder.input("y", {DType::float32, {"k"}}); }) == "invalid_argument");
}

TEST_CASE("each operation on numbers has a node") {
  for (int n = 0; n <= static_cast<int>(Arithmetic::log2); ++n) {
    const auto operation = static_cast<Arithmetic>(n);
    Node node{.target = std::string(target_of(operation))};
    if (operation == Arithmetic::round_digits)
      node.arguments = {{.constant = 0.5}, {.constant = 2}};
    CHECK(arithmetic_of(node) == operation);
  }
}

TEST_CASE_FIXTURE(Building, "a copy of a graph's parts can be edited") {
  GraphParts parts = builder.finish({builder.call("aten.sum.dim_IntList", {x, list({1})})}).parts();
  parts.body.nodes[0].arguments[2].constant = true;
  CHECK(output_of(Graph(parts)) == "float32[n, 1]");
}

TEST_CASE_FIXTURE(Building, "evaluate runs a graph on a host's values, under its transforms") {
  const Graph graph =
      builder.finish({builder.call("aten.view", {x, {GraphBuilder::formula("4 * n"), 1}})});
  const Function model = [&](Context& c, const Values& in) { return evaluate(c, graph, in); };
  const SymInt rows = env.symbol("rows", {.min = 2, .hint = 3});
  CHECK(vmap(model)(context, {Tensor(dense_layout({5, rows + 1, 4}), DType::float32)})[0].str() ==
        "float32[5, 4 * rows + 4, 1]");
  CHECK(error_kind_of([&] {
          model(context, {Tensor(dense_layout({2, 5}), DType::float32)});
        }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Building, "a branch may not change the layout of a tensor around it") {
  const auto fresh = [&] { return builder.call("aten.ones", {{2, 2}}); };
  const Operand flag = builder.call("aten.any", {x});
  builder.cond(
      flag, [&] { return OperandList{builder.call("aten.t_", {fresh()})}; },
      [&] { return OperandList{fresh()}; });
  CHECK(error_kind_of([&] { output_of(builder.finish({x})); }) == "no error");

  builder.cond(
      flag,
      [&] {
        builder.call("aten.t_", {x});
        return OperandList{fresh()};
      },
      [&] { return OperandList{fresh()}; });
  ShapeEnv other;
  Context other_context(other);
  CHECK(error_kind_of([&] { Inference(other_context, builder.finish({x})); }) == "unsupported");
}

TEST_CASE_FIXTURE(Building, "a write to a branch's result reaches what the branch passed on") {
  const Operand given = builder.input("given", {.dtype = DType::int64});
  const Operand count = builder.constant("count", {.dtype = DType::int64, .contents = {5}});
  const Operand either = builder.cond(
      builder.call("aten.any", {x}), [&] { return OperandList{given}; },
      [&] { return OperandList{count}; })[0];
  builder.call("aten.add_.Scalar", {either, 1});
  const Operand seen = builder.call("aten.item", {count});
  const Inference inference(context, builder.finish({}));
  CHECK(!inference.value(seen.id).as_int().is_concrete());
  CHECK(inference.written_inputs() == Texts{"given"});

  builder.call("aten.unsqueeze_", {either, 0});
  ShapeEnv other;
  Context other_context(other);
  CHECK(error_kind_of([&] { Inference(other_context, builder.finish({})); }) == "unsupported");
}

TEST_CASE_FIXTURE(Building, "strides that alternate in a loop follow the number of trips") {
  const Operand square = builder.call("aten.ones", {{3, 3}});
  const Operand last = scan(square, [&](const OperandList& in) {
    return OperandList{builder.call("aten.t", {builder.call("aten.relu", {in[0]})})};
  });
  const Inference inference(context, builder.finish({last}));
  const SymInt stride = inference.value(last.id).as_tensor().stride(0);
  for (std::int64_t n = 1; n <= 4; ++n) CHECK(evaluate(stride, {{"n", n}}) == (n % 2 == 1 ? 1 : 3));
}

TEST_CASE_FIXTURE(Building, "contents that a loop overwrites are not known in any trip") {
  const Operand count = builder.constant("count", {.dtype = DType::int64, .contents = {5}});
  Operand seen;
  scan(builder.call("aten.ones", {list({1})}), [&](const OperandList& in) {
    seen = builder.call("aten.item", {count});
    builder.call("aten.add_.Scalar", {count, 1});
    return OperandList{builder.call("aten.relu", {in[0]})};
  });
  CHECK(!Inference(context, builder.finish({})).value(seen.id).as_int().is_concrete());
}

TEST_CASE_FIXTURE(Building, "a failing node is named with its line, and sizes by their sources") {
  builder.symbol({.name = "s77", .bounds = {.min = 2}, .hint = 5});
  const Operand y = builder.input("y", {DType::float32, {"s77"}});
  builder.locate({"product", "", "File \"m.py\", line 7, in forward\n    return x @ y\n"});
  builder.call("aten.mv", {x, y});
  const Graph graph = builder.finish({});
  CHECK_THROWS_WITH(output_of(graph), doctest::Contains("y.size(0)"));
  CHECK_THROWS_WITH(output_of(graph), doctest::Contains("line 7, in forward: return x @ y"));
}

TEST_CASE_FIXTURE(Building, "the inputs that a graph writes to are listed") {
  const Operand y = builder.input("y", {DType::float32, {4}});
  builder.call("aten.add_.Tensor", {builder.call("aten.select.int", {x, 0, 0}), y});
  CHECK(Inference(context, builder.finish({})).written_inputs() == Texts{"x"});
}

}  // namespace
}  // namespace symshape::test
