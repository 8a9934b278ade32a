#include <doctest/doctest.h>

#include "analysis/costed.hpp"
#include "support/graphs.hpp"

namespace symshape::test {
namespace {

struct Flow : Sketch {
  OperandList products(Operand value, int count) {
    while (count-- > 0) value = builder.call("aten.mm", {value, w});
    return {value};
  }
};

TEST_CASE_FIXTURE(Flow, "a branch on sizes counts only where it is taken") {
  const auto shortened = [&] {
    return products(builder.call("aten.ones", {{GraphBuilder::formula("n - 64"), 8}}), 1);
  };
  const Costed run(builder.finish(
      builder.cond(GraphBuilder::formula("n > 64"), shortened, [&] { return products(x, 3); })));
  CHECK(run.flops_at({{"n", 70}}) == 6 * 128);
  CHECK(run.flops_at({{"n", 10}}) == 3 * 10 * 128);
  CHECK(run.costs.flops_notes() == Notes{});
  // The result, and two values of the branch.
  CHECK(run.peak_at({{"n", 10}}) == 3 * 10 * 32);
  CHECK(run.peak_at({{"n", 70}}) == 3 * 6 * 32);
  CHECK(run.costs.memory_notes().size() == 1);
}

TEST_CASE_FIXTURE(Flow, "of branches on data, the dearest counts") {
  const Operand flag = builder.input("flag", {DType::boolean});
  const Costed run(builder.finish(builder.cond(
      flag, [&] { return products(x, 1); }, [&] { return products(x, 2); })));
  CHECK(run.flops() == "256 * n");
  CHECK(run.costs.flops_notes().size() == 1);
}

TEST_CASE_FIXTURE(Flow, "a loop counts each trip, and holds what it reads until it ends") {
  const Operand outer = builder.call("aten.neg", {w});
  const Region body = builder.region(1, [&](const OperandList& row) {
    const Operand product = builder.call("aten.linear", {row[0], outer});
    return OperandList{
        builder.call("aten.sum", {builder.call("aten.repeat", {product, list({99})})})};
  });
  const Costed run(builder.finish(
      builder
          .add({.target = "higher_order.map_impl", .arguments = {Argument({x})}, .regions = {body}},
               1)
          .items));
  CHECK(run.flops() == "128 * n");
  CHECK(run.peak_at({{"n", 5}}) >= 256 + 32 + 99 * 32 + 5 * 4);
}

TEST_CASE_FIXTURE(Flow, "the work of a loop without a bound is unknown, unless it has none") {
  for (const int count : {0, 1}) {
    const Region test = builder.region(1, [&](const OperandList& carried) {
      return OperandList{builder.call("aten.any", {carried[0]})};
    });
    const Region body = builder.region(1, [&](const OperandList& carried) {
      return products(builder.call("aten.relu", {carried[0]}), count);
    });
    builder.add({.target = "higher_order.while_loop",
                 .arguments = {Argument({x})},
                 .regions = {test, body}},
                1);
    CHECK(Costed(builder.finish({})).flops() == (count == 0 ? "0" : "unknown"));
  }
}

TEST_CASE("the call that a higher-order operator makes counts") {
  const auto flops_of = [](const std::string& name) {
    Costed run(Graph::load(graph_file(name)));
    return run.env.str(run.costs.total().flops.value(), Naming::by_source);
  };
  CHECK(flops_of("flex_attention") == "80 * x.size(0) ** 2");
  CHECK(flops_of("out_dtype") == "6 * x.size(0) ** 2");
}

TEST_CASE_FIXTURE(Flow, "branches that run under vmap leave the costs unknown") {
  const auto once = [&] { return products(x, 1); };
  const Costed run(builder.finish(builder.cond(GraphBuilder::formula("n > 4"), once, once)),
                   {.vmap = true});
  CHECK(run.flops() == "unknown");
  CHECK(run.peak() == "unknown");
}

TEST_CASE_FIXTURE(Flow, "a change of mode is exact") {
  const Region body = builder.region(1, [&](const OperandList& in) { return products(in[0], 2); });
  const Operand results = builder.add({.target = "higher_order.wrap_with_set_grad_enabled",
                                       .arguments = {Argument(false), x},
                                       .regions = {body}},
                                      1);
  const Costed run(builder.finish(results.items));
  CHECK(run.flops() == "256 * n");
  CHECK(run.peak() == "64 * n");
  CHECK(run.costs.memory_notes() == Notes{});
}

}  // namespace
}  // namespace symshape::test
