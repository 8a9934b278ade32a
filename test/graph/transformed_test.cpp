#include <doctest/doctest.h>

#include <symshape/graph/builder.hpp>
#include <symshape/graph/transformed.hpp>
#include <symshape/inference.hpp>

#include "support/errors.hpp"

namespace symshape::test {
namespace {

/// A builder with the parameter `w: float32[4, 4]` and the input `x: float32[n, 4]`.
struct Layer {
  Layer() {
    builder.symbol({.name = "n", .bounds = {.min = 1}, .hint = 5});
    w = builder.input("w", {.sizes = {4, 4}, .requires_grad = true}, {Role::weight, "layer.w"});
    x = builder.input("x", {DType::float32, {"n", 4}});
  }

  Graph made(const Operand& output, const GraphTransforms& transforms) {
    return transformed(context, builder.finish({output}), transforms);
  }

  static std::string targets_of(const Graph& graph) {
    std::string text;
    for (const Node* node : graph.nodes()) text += (text.empty() ? "" : " ") + node->target;
    return text;
  }

  /// After a trip through the stored form.
  static std::string outputs_of(const Graph& graph, Role role) {
    ShapeEnv other;
    Context inferring(other);
    std::string text;
    const Inference inference(inferring, Graph::parse(to_json(graph)));
    for (const OwnedOutput& output : inference.outputs(role)) {
      text += output.owner + ": " + output.value.str();
    }
    return text;
  }

  Operand mm(const Operand& a, const Operand& b) { return builder.call("aten.mm", {a, b}); }

  GraphBuilder builder;
  Operand w;
  Operand x;
  ShapeEnv env;
  Context context{env};
};

TEST_CASE_FIXTURE(Layer, "a joint graph takes a cotangent, and gives each parameter's gradient") {
  builder.call("aten.cos", {x});
  const Graph joint = made(mm(x, w), {.grad = true});
  CHECK(joint.value(joint.body().inputs.back().id).name == "cotangent");
  CHECK(targets_of(joint).find("cos") == std::string::npos);
  CHECK(outputs_of(joint, Role::gradient) == "layer.w: float32[4, 4]");
  CHECK(joint.parts().traced_guards.empty());
  CHECK(!env.find_symbol("n"));
}

TEST_CASE_FIXTURE(Layer, "with vmap each example has its own gradient") {
  const Graph graph = made(mm(x, w), {.grad = true, .vmap = true});
  CHECK(outputs_of(graph, Role::user) == ": float32[batch, n, 4]");
  CHECK(outputs_of(graph, Role::gradient) == "layer.w: float32[batch, 4, 4]");
}

TEST_CASE_FIXTURE(Layer, "a functional graph returns what it would write") {
  const Graph graph = made(builder.call("aten.relu_", {x}), {.functionalize = true});
  CHECK(targets_of(graph) == "aten.relu.default");
  CHECK(outputs_of(graph, Role::mutation) == "x: float32[n, 4]");
}

TEST_CASE_FIXTURE(Layer, "the gradient of a branch is a branch") {
  const OperandList result = builder.cond(
      GraphBuilder::formula("n > 4"), [&] { return OperandList{mm(x, w)}; },
      [&] { return OperandList{mm(mm(x, w), w)}; });
  const Graph joint = made(result[0], {.grad = true});
  REQUIRE(joint.body().nodes.size() == 2);
  CHECK(joint.body().nodes[1].target == "higher_order.cond");
  CHECK(outputs_of(joint, Role::gradient) == "layer.w: float32[4, 4]");
  CHECK(joint.parts().traced_guards.empty());
}

TEST_CASE_FIXTURE(Layer, "under a transform a branch may not write to what is around it") {
  const OperandList result = builder.cond(
      GraphBuilder::formula("n > 4"), [&] { return OperandList{builder.call("aten.relu_", {x})}; },
      [&] { return OperandList{mm(x, w)}; });
  CHECK(error_kind_of([&] { made(result[0], {.vmap = true}); }) == "unsupported");
  CHECK(context.stack().empty());
}

TEST_CASE_FIXTURE(Layer, "a formula may be an item of an optional list") {
  const Operand line = builder.call("aten.unsqueeze", {x, 0});
  const Operand length = Operand::of_list({GraphBuilder::formula("2 * n")});
  const Operand longer = builder.call("aten.upsample_nearest1d.vec", {line, length, Operand()});
  CHECK(outputs_of(made(longer, {}), Role::user) == ": float32[1, n, 2 * n]");
}

TEST_CASE_FIXTURE(Layer, "an assertion about an example becomes one about the batch") {
  const Operand four{.constant = 4};
  const Operand sizes = Operand::of_list({GraphBuilder::formula("n"), four});
  builder.call("aten._assert_tensor_metadata", {x, sizes, Dims{4, 1}});
  const Graph batched = made(x, {.vmap = true});
  CHECK(targets_of(batched) == "aten._assert_tensor_metadata.default");
  CHECK(outputs_of(batched, Role::user) == ": float32[batch, n, 4]");
}

TEST_CASE_FIXTURE(Layer, "a gradient needs a floating first output") {
  CHECK(error_of([&] { made(builder.call("aten.argmax", {x}), {.grad = true}); }) ==
        "invalid_argument: the first output must be a floating tensor to have a gradient");
}

TEST_CASE_FIXTURE(Layer, "a node that writes, checks or draws is never dead") {
  builder.call("aten.sin", {builder.call("aten.cos", {x})});
  builder.call("aten.rand_like", {x});
  builder.call("aten.add_.Tensor", {x, 1});
  builder.call("aten._assert_scalar", {GraphBuilder::formula("n > 1"), "too few"});
  CHECK(targets_of(Graph(without_dead_nodes(builder.finish({w}).parts()))) ==
        "aten.rand_like.default aten.add_.Tensor aten._assert_scalar.default");
}

}  // namespace
}  // namespace symshape::test
