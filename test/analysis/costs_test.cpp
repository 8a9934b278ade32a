#include <doctest/doctest.h>

#include <ostream>
#include <sstream>
#include <symshape/operator_parts.hpp>

#include "analysis/costed.hpp"
#include "analysis/module_paths.hpp"
#include "support/paths.hpp"

namespace symshape::test {
namespace {

Tensor like_operand(OpContext& op, const Tensor& self) {
  return op.empty(self.sizes(), self.dtype());
}
SymInt three_for_each(ResultContext&, const Tensor& self) { return 3 * self.numel(); }

void print_costs(const Inference& inference, std::ostream& out) {
  const Costs costs(inference);
  out << costs.total().peak_bytes.value().str() << '\n';

  const Fit fit =
      costs.fit({.bytes = 1'000'000, .over = "height", .at = {{"batch", 1}, {"width", 64}}});
  out << fit.size.value() << '\n';

  const MemoryPlan plan = costs.plan(64);
  out << plan.storages.front().offset.str() << '\n';
}

TEST_CASE("the manual's example of costs") {
  const Costed unet(Graph::load(project_file("examples/models/unet.onnx")));
  std::ostringstream out;
  print_costs(unet.inference, out);
  // 44 bytes for each pixel, and 1,816 of weights, allow 354 rows; the guards want 16 to divide.
  CHECK(out.str().starts_with("32 * batch * height * width\n352\n"));
}

TEST_CASE_FIXTURE(Sketch, "products count, and a storage is freed after its last use") {
  const Operand product = named("product", "aten.mm", {x, w});
  const Operand twice = named("twice", "aten.cat", {{product, product}});
  const Costed run(builder.finish({named("total", "aten.sum", {twice})}));
  CHECK(run.flops() == "128 * n");
  CHECK(run.peak() == "96 * n");
  CHECK(text_of(run.costs.total().weight_bytes) == "256");
  CHECK(text_of(run.costs.input_bytes()) == "32 * n");
  CHECK(run.costs.memory_notes() == Notes{});
  REQUIRE(run.costs.peaks().size() == 1);
  CHECK(run.graph.node(run.costs.peaks()[0].node)->location.name == "twice");
  CHECK(run.costs.peaks()[0].tensors == std::vector{product.id, twice.id});
}

TEST_CASE_FIXTURE(Sketch, "views share, in-place calls add nothing, and outputs stay") {
  const Operand kept = builder.call("aten.relu", {x});
  const Operand row = builder.call("aten.select.int", {builder.call("aten.t_", {kept}), 0, 0});
  const Operand other = builder.call("aten.relu_", {builder.call("aten.neg", {x})});
  const Operand wide = builder.call("aten.expand", {x, {5, -1, -1}});
  CHECK(Costed(builder.finish({row, other, wide})).peak() == "64 * n");
  CHECK(Costed(builder.finish({})).peak() == "32 * n");
}

TEST_CASE_FIXTURE(Sketch, "a result that nothing uses counts at its node, as does each of a list") {
  const Operand both = builder.call("aten.max.dim", {x, 1});
  builder.call("aten.neg", {both.items[0]});
  CHECK(Costed(builder.finish({})).peak() == "12 * n");
}

TEST_CASE_FIXTURE(Sketch, "the peak keeps just the terms that can be the greatest") {
  builder.call("aten.mm", {x, builder.call("aten.t", {x})});
  builder.call("aten.relu", {x});
  builder.call("aten.sum.dim_IntList", {x, list({1})});
  const Costed run(builder.finish({}));
  CHECK(run.costs.peaks().size() == 2);
  CHECK(run.peak_at({{"n", 3}}) == 96);
  CHECK(run.peak_at({{"n", 100}}) == 40'000);
}

TEST_CASE_FIXTURE(Sketch, "a size that depends on data counts at its upper bound, with a note") {
  const Operand mask = builder.input("mask", {DType::boolean, {"n"}});
  const Operand rows = named("rows", "aten.index.Tensor", {x, {mask}});
  const Costed run(builder.finish({builder.call("aten.mm", {rows, w})}));
  CHECK(run.flops() == "128 * n");
  CHECK(run.peak() == "64 * n");
  CHECK(run.costs.flops_notes() ==
        Notes{"node rows: u0 depends on data, and counts at its upper bound"});
  CHECK(run.costs.memory_notes() == run.costs.flops_notes());
}

TEST_CASE_FIXTURE(Sketch, "a size that falls with data is bounded too, and one may have no bound") {
  const Operand count = builder.call("aten.item", {builder.input("count", {DType::int64})});
  builder.call("aten._assert_scalar", {builder.call("_operator.ge", {count, 0}), ""});
  SUBCASE("bounded") {
    const Operand rest = builder.call("_operator.sub", {GraphBuilder::formula("n"), count});
    CHECK(Costed(builder.finish({builder.call("aten.zeros", {{rest}})})).peak() == "4 * n");
  }
  SUBCASE("not bounded") {
    const Costed run(builder.finish({builder.call("aten.zeros", {{count}})}));
    CHECK(run.peak() == "unknown");
    CHECK(run.flops() == "0");
    CHECK(error_kind_of([&] { run.costs.plan(); }) == "unsupported");
    CHECK(error_of([&] { run.costs.fit({100, "n"}); }).ends_with("has no known upper bound"));
  }
}

TEST_CASE("attention costs the same in each kernel's order of dimensions") {
  const auto flops_of = [](std::string_view kernel, const Formulas& sizes,
                           std::vector<Argument> rest) {
    GraphBuilder builder;
    const Operand x =
        builder.input("x", {.dtype = DType::float16, .sizes = sizes, .device = {DeviceType::cuda}});
    rest.insert(rest.begin(), 3, x);
    builder.call(kernel, rest);
    return Costed(builder.finish({})).flops();
  };
  const Value none;
  CHECK(flops_of("aten._scaled_dot_product_flash_attention", {2, 3, 5, 8}, {}) == "4800");
  CHECK(flops_of("aten._flash_attention_forward", {2, 5, 3, 8},
                 {none, none, 5, 5, 0.0, false, false}) == "4800");
}

TEST_CASE("a host's operator declares its cost, or leaves the total unknown") {
  ShapeEnv env;
  Context context(env);
  Family family(context.registry(), "host");
  family.def("priced(Tensor self) -> Tensor", like_operand).cost(three_for_each);
  family.def("silent(Tensor self) -> Tensor", like_operand);
  GraphBuilder builder(&context.registry());
  const Operand priced = builder.call("host.priced", {builder.input("x", {DType::float32, {5}})});
  CHECK(text_of(Costs(Inference(context, builder.finish({priced}))).total().flops) == "15");

  builder.locate({"quiet"});
  const Costs costs(Inference(context, builder.finish({builder.call("host.silent", {priced})})));
  CHECK(text_of(costs.total().flops) == "unknown");
  CHECK(text_of(costs.by_node()[0].figures.flops) == "15");
  CHECK(costs.flops_notes() == Notes{"node quiet: the cost of host.silent.default is not known"});
}

TEST_CASE_FIXTURE(Sketch, "modules add up their nodes, and a tied weight counts once") {
  builder.input("tied", {DType::float32, {8, 8}}, {Role::weight});
  builder.input("counter", {DType::int64}, {Role::weight});
  const Operand first = named("first", "aten.linear", {x, w}, "block.up");
  const Costed run(builder.finish({named("second", "aten.linear", {first, w}, "block.down")}));
  CHECK(text_of(run.costs.total().weight_bytes) == "264");
  Notes lines;
  for (const ModuleCosts& one : run.costs.by_module()) {
    lines.push_back(one.module + ": " + text_of(one.figures.flops) + ", " +
                    text_of(one.figures.peak_bytes) + ", " + text_of(one.figures.weight_bytes));
  }
  CHECK(lines == Notes{"block: 256 * n, 64 * n, 256", "block.up: 128 * n, 32 * n, 256",
                       "block.down: 128 * n, 64 * n, 0"});
}

TEST_CASE("the scopes of ONNX's exporters become paths") {
  CHECK(analysis::module_path({"/layer1/layer1.0/conv1/Conv"}) == "layer1.0.conv1");
  CHECK(analysis::module_path({"/encoder/layer.0/attention/MatMul"}) ==
        "encoder.layer.0.attention");
  CHECK(analysis::module_path({"n", ": Net/a: Block/a.b: Linear/linear: aten.linear.default"}) ==
        "a.b");
  CHECK(analysis::module_path({"relu_1"}).empty());
}

TEST_CASE_FIXTURE(Sketch, "under vmap, what is batched counts for each example") {
  const Operand shared = builder.call("aten.mm", {w, w});
  const Costed run(builder.finish({builder.call("aten.mm", {x, shared})}), {.vmap = true});
  CHECK(run.flops_at({{"n", 3}, {"batch", 5}}) == 1024 + 5 * 384);
  CHECK(run.peak_at({{"n", 3}, {"batch", 5}}) == 256 + 5 * 96);
}

TEST_CASE("counting records no guard") {
  ShapeEnv env;
  Context context(env);
  const Inference inference(context, Graph::load(project_file("examples/models/patches.pt2")));
  const std::size_t symbols = env.symbols().size();
  env.freeze();
  const Costs costs(inference);
  CHECK(costs.total().peak_bytes.has_value());
  CHECK(!costs.plan().storages.empty());
  CHECK(costs.fit({1 << 20, "image.size(2)"}).size.has_value());
  CHECK(env.symbols().size() == symbols);
}

}  // namespace
}  // namespace symshape::test
