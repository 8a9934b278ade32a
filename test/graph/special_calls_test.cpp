#include <doctest/doctest.h>

#include <symshape/registry.hpp>
#include <symshape/rule_file.hpp>

#include "support/errors.hpp"
#include "support/inferred.hpp"

namespace symshape::test {
namespace {

const Registry& demo_operators() {
  static Registry registry(&Registry::aten());
  if (registry.find("demo.bump") == nullptr) {
    load_rules(registry, project_file("test/data/stored/version1.rules"));
  }
  return registry;
}

/// The outputs with their strides, over `s77`, the rows of the input.
Texts laid_out_outputs(const Graph& graph, const InferOptions& options = {}) {
  ShapeEnv env;
  Context context(env);
  const Inference inference(context, graph, options);
  Texts texts;
  for (const NamedValue& output : inference.outputs()) {
    const Tensor& tensor = output.value.as_tensor();
    texts.push_back(tensor.str() +
                    (tensor.layout().promised ? " by " + str(tensor.strides()) : ""));
  }
  CHECK(env.guards().empty());
  return texts;
}

TEST_CASE("the special calls of exports have eager's layouts, also when read back") {
  const std::pair<const char*, Texts> programs[] = {
      {"associative_scan", {"float32[3, s77] by [s77, 1]"}},
      {"auto_functionalized",
       {"float32[3] by [1]", "float32[s77, 3] by [3, 1]", "float32[3, s77] by [1, 3]"}},
      {"auto_functionalized_v1",
       {"float32[3] by [1]", "float32[s77, 3] by [3, 1]", "float32[3, s77] by [1, 3]"}},
      {"flex_attention",
       {"float32[2, 4, s77, 2] by [8 * s77, 2, 8, 1]", "float32[2, 4, s77] by [4 * s77, s77, 1]"}},
      {"hints_wrapper", {"float32[3, s77] by [1, 3]"}},
      {"invoke_subgraph", {"float32[3, s6] by [1, 3]"}},
      {"jvp_inside", {"float32[3, s77] by [1, 3]", "float32[3, s77] by [1, 3]"}},
      {"out_dtype", {"int32[s77, s77] by [s77, 1]"}},
      {"vmap_nested", {"float32[3, s77, s77] by [1, 3 * s77, 3]"}},
      {"vmap_product", {"float32[s77, s77]"}},
      {"with_effects", {"float32[s77, 3] by [3, 1]"}},
  };
  for (const auto& program : programs) {
    CAPTURE(std::string(program.first));
    const Graph graph = Graph::load(graph_file(program.first), &demo_operators());
    CHECK(laid_out_outputs(graph) == program.second);
    CHECK(laid_out_outputs(Graph::parse(to_json(graph), &demo_operators())) == program.second);
  }
}

TEST_CASE("an operator that a node names can be missing, and can be passed") {
  CHECK(Graph::load(graph_file("auto_functionalized")).missing_operators() ==
        Texts{"demo.bump.default", "demo.clear.default"});
  const Inferred run(graph_text("auto_functionalized"), {.keep_going = true});
  CHECK(run.inference.assumed().size() == 2);
}

TEST_CASE("a model's own vmap runs under another") {
  const Inferred run(graph_text("vmap_nested"), {.vmap = true});
  CHECK(run.inference.outputs()[0].value.str() == "float32[batch, 3, s77, s77]");
}

TEST_CASE("a vmap that fails or never ends leaves no interpreter behind") {
  const std::string text = graph_text("vmap_product");
  const std::pair<std::string, const char*> broken[] = {
      {edited(text, "aten.matmul.default", "aten.dot.default"), "invalid_argument"},
      {edited(text, "_vmap_decrement_nesting", "lazy_load_decompositions"), "invalid_argument"},
      {edited(text, "predispatch._vmap_increment_nesting", "predispatch._enter_dual_level"),
       "invalid_argument"},
      {edited(text, "aten.matmul.default", "my.product.default"), "unsupported"},
  };
  for (const auto& each : broken) {
    ShapeEnv env;
    Context context(env);
    const Graph graph = Graph::parse(each.first);
    CHECK(error_kind_of([&] { Inference(context, graph, {.keep_going = true}); }) == each.second);
    CHECK(context.stack().empty());
  }
}

}  // namespace
}  // namespace symshape::test
