// A host builds a graph with a branch and an operator of its own, infers it, and prints the sizes
// of every value.

#include <cstdio>
#include <symshape/graph/builder.hpp>
#include <symshape/inference.hpp>
#include <symshape/registry.hpp>

using namespace symshape;

/// The mean of each two rows.
Tensor halve(OpContext& op, const Tensor& self) {
  op.require(self.size(0) % 2 == 0, "{} must have an even number of rows", self);
  Dims sizes = self.sizes();
  sizes[0] = floordiv(sizes[0], 2);
  return op.empty(sizes, self.dtype());
}

/// `relu(x)`, halved if it has more than 64 rows.
Graph build(const Registry& registry) {
  GraphBuilder builder(&registry);
  builder.symbol({.name = "n", .bounds = {.min = 1}});
  const Operand x = builder.input("x", {DType::float32, {"n", 8}});
  const Operand y = builder.call("aten.relu", {x});
  const OperandList result = builder.cond(
      GraphBuilder::formula("n > 64"), [&] { return OperandList{builder.call("host.halve", {y})}; },
      [&] { return OperandList{builder.call("aten.clone", {y})}; });
  return builder.finish(result);
}

int main() {
  ShapeEnv env;
  Context context(env);
  Family(context.registry(), "host").def("halve(Tensor self) -> Tensor", halve);
  const Graph graph = build(context.registry());
  const Inference inference(context, graph);

  for (const Node* node : graph.nodes()) {
    for_each_value(node->result, [&](ValueId id) {
      std::printf("%s = %s: %s, used %zu times\n", graph.value(id).name.c_str(),
                  node->target.c_str(), inference.value(id).str().c_str(), graph.uses(id).size());
    });
  }
  for (const Guard& guard : env.guards()) {
    std::printf("%s needs %s\n", graph.node(guard.node)->target.c_str(), guard.text.c_str());
  }
  return env.guards().size() == 1 ? 0 : 1;
}
