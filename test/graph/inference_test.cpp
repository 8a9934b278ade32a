#include <doctest/doctest.h>

#include <algorithm>
#include <symshape/registry.hpp>

#include "support/command.hpp"
#include "support/errors.hpp"
#include "support/inferred.hpp"

namespace symshape::test {
namespace {

TEST_CASE("each recorded program agrees with the metadata that PyTorch stored") {
  for (const std::string name : {"scalars", "branches", "loops", "modes", "derived", "nested"}) {
    CAPTURE(name);
    CHECK(Inferred(graph_text(name)).verifies());
  }
}

TEST_CASE("ResNet-18 needs no guard, though its exporter had some") {
  Inferred resnet(read_file(project_file("examples/models/resnet18.json.gz")));
  CHECK(resnet.guards().empty());
  CHECK(resnet["linear"].as_tensor().size(1).is(1000));
  Texts theirs = resnet.by_source(resnet.inference.exporter_guards().guards);
  std::sort(theirs.begin(), theirs.end());
  CHECK(theirs == Texts{"x.size(2) >= 33", "x.size(3) >= 33"});
  CHECK(resnet.verifies());
}

TEST_CASE("the hint of a symbol that never stands alone is solved for") {
  Inferred derived(graph_text("derived"));
  REQUIRE(derived.env.symbols().size() == 1);
  CHECK(derived.env.symbols()[0].spec.hint == 4);
  CHECK(derived.guards().empty());
  CHECK(derived.inference.exporter_guards().guards.empty());
}

TEST_CASE("scalar nodes have Python's meaning") {
  const std::string size = scalar_arg("int", "size");
  const auto at_7 = [&](const std::string& target, const Texts& arguments,
                        const std::string& kind) {
    const Inferred run(program_text({node_text(target, arguments, {scalar_arg(kind, "r")})}));
    return evaluate(run["r"].as_float(), {{"n", 7}}).value();
  };
  CHECK(at_7("_operator.floordiv", {size, int_arg(-2)}, "int") == -4);
  CHECK(at_7("_operator.mod", {size, int_arg(-2)}, "int") == -1);
  CHECK(at_7("_operator.truediv", {size, int_arg(2)}, "float") == 3.5);
  CHECK(at_7("_operator.pow", {size, int_arg(-1)}, "float") == 1.0 / 7);
  CHECK(at_7("_operator.add", {size, R"({"as_float": 0.5})"}, "float") == 7.5);
  CHECK(at_7("_operator.and_", {size, int_arg(5)}, "int") == 5);
  CHECK(at_7("_operator.rshift", {size, int_arg(1)}, "int") == 3);
  CHECK(at_7("_operator.gt", {size, int_arg(7)}, "bool") == 0);
  CHECK(at_7("torch.sym_min", {size, int_arg(9)}, "int") == 7);
}

TEST_CASE("a value keeps the layout that it had before a later change in place") {
  const Inferred run(graph_text("mutation"));
  CHECK(run["clone"].as_tensor().size(1).is(3));
  CHECK(run["transpose_"].as_tensor().size(0).is(3));
}

TEST_CASE("the exporter's guards find nested, starred and capitalised inputs") {
  Inferred run(graph_text("nested"));
  CHECK(
      run.by_source(run.inference.exporter_guards().guards) ==
      Texts{"batch_in_put_1.size(0) % 4 == 0", "rest_0.size(0) % 3 == 0", "mask.size(0) % 5 == 0"});
  CHECK(run.guards().empty());

  const Inferred odd(edited(graph_text("nested"), "L['Mask']", "G['other']"));
  CHECK(odd.inference.exporter_guards().unread == Texts{"(G['other'].size()[0] % 5) == 0"});
}

TEST_CASE("verifying finds a stride that differs, and one that differs only away from the hints") {
  const std::string view =
      node_text("torch.ops.aten.slice.Tensor",
                {tensor_arg("x"), int_arg(0), int_arg(0), int_arg(20)}, {tensor_arg("y")});
  const auto differences = [&](const std::string& size, int stride) {
    const std::string stored = R"("y": {"dtype": 7, "layout": 7, "requires_grad": false,
        "device": {"type": "cpu"}, "storage_offset": {"as_int": 0}, "strides": [)" +
                               int_arg(stride) + R"(], "sizes": [{"as_expr": {"expr_str": ")" +
                               size + R"("}}]}, "x": {)";
    Texts parts;
    const Inferred run(edited(program_text({view}), R"("x": {)", stored));
    for (const auto& difference : run.inference.verify().differences)
      parts.push_back(difference.part);
    return parts;
  };
  CHECK(differences("Min(Integer(20), Symbol('n'))", 1).empty());
  CHECK(differences("Min(Integer(20), Symbol('n'))", 2) == Texts{"stride 0"});
  CHECK(differences("Symbol('n')", 1) == Texts{"size 0"});
}

TEST_CASE("going on past missing operators uses the stored metadata and the exporter's guards") {
  CHECK(error_of([] { Inferred run(graph_text("custom")); }) ==
        "unsupported: no rule for 2 operators: demo.halve.default, demo.pick.default");
  Inferred run(graph_text("custom"), {.keep_going = true});
  CHECK(run.inference.assumed().size() == 2);
  CHECK(run.env.str(run["relu"].as_tensor().size(0), Naming::by_source) == "pick.size(0)");
  CHECK(run.guards() == Texts{"x.size(0) >= 4"});
  CHECK(run.verifies());
}

Tensor same_shape(OpContext& op, const Tensor& x) { return op.empty(x.sizes(), x.dtype()); }

TEST_CASE("a host's operators are found in its registry") {
  ShapeEnv env;
  Context context(env);
  Family demo(context.registry(), "demo");
  demo.def("halve(Tensor x) -> Tensor", same_shape);
  demo.def("pick(Tensor x) -> Tensor", same_shape);
  const Inference inference(context, Graph::load(graph_file("custom"), &context.registry()));
  CHECK(inference.outputs()[0].value.as_tensor().size(0).is(3));
}

TEST_CASE("a node that fails is named, and leaves the environment as it was") {
  const std::string view =
      node_text("torch.ops.aten.view.default", {tensor_arg("x"), R"({"as_ints": [3, -1]})"},
                {tensor_arg("y")});
  ShapeEnv env;
  Context context(env);
  const Graph graph = Graph::parse(program_text({view}));
  CHECK(error_of([&] { Inference run(context, graph); }).starts_with("invalid_argument: node y: "));
  CHECK(env.symbols().empty());
}

TEST_CASE("a guard leads to its node") {
  const std::string view =
      node_text("torch.ops.aten.view.default", {tensor_arg("x"), R"({"as_ints": [5, -1]})"},
                {tensor_arg("y")});
  Inferred run(program_text({view}));
  REQUIRE(run.guards() == Texts{"x.size(0) % 5 == 0"});
  const std::vector<NodeReport> nodes = run.inference.nodes_of(run.env.guards()[0].node);
  REQUIRE(nodes.size() == 1);
  CHECK(nodes[0].name == "y");
  CHECK(nodes[0].arguments[1].value.str() == "[5, -1]");
}

TEST_CASE("under vmap the outputs gain the batch") {
  const Inferred run(graph_text("derived"), {.vmap = true});
  const Tensor output = run.inference.outputs()[0].value.as_tensor();
  CHECK(output.rank() == 3);
  CHECK(output.size(0).str() == "batch");
  const Inferred loops(graph_text("loops"), {.vmap = true});
  CHECK(loops.inference.outputs()[0].value.as_tensor().size(0).str() == "batch");
}

}  // namespace
}  // namespace symshape::test
