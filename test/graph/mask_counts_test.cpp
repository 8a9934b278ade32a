#include <doctest/doctest.h>

#include <functional>
#include <symshape/graph/builder.hpp>
#include <symshape/inference.hpp>

namespace symshape::test {
namespace {

using Between = std::function<void(GraphBuilder& builder, const Operand& mask)>;

/// The sizes of `x[mask]`, and after `between` of `nonzero(mask)` and `masked_select(x, mask)`.
std::string counts_around(const Between& between) {
  GraphBuilder builder;
  const Operand x = builder.input("x", {DType::float32, {8}});
  const Operand mask = builder.call("aten.isnan", {x});
  const Operand first = builder.call("aten.index.Tensor", {x, Operand::of_list({mask})});
  between(builder, mask);
  const Operand second = builder.call("aten.nonzero", {mask});
  const Graph graph =
      builder.finish({first, second, builder.call("aten.masked_select", {x, mask})});

  ShapeEnv env;
  Context context(env);
  Dims counts;
  for (const NamedValue& output : Inference(context, graph).outputs()) {
    counts.push_back(output.value.as_tensor().size(0));
  }
  return str(counts);
}

TEST_CASE("one mask selects one number of elements, whatever else is written to") {
  CHECK(counts_around([](GraphBuilder& builder, const Operand& mask) {
          builder.call("aten.zero_", {builder.call("aten.clone", {mask})});
        }) == "[u0, u0, u0]");
}

TEST_CASE("a mask that may have been written to is counted anew") {
  CHECK(counts_around([](GraphBuilder& builder, const Operand& mask) {
          builder.call("aten.zero_", {builder.call("aten.alias", {mask})});
        }) == "[u0, u1, u1]");
  CHECK(counts_around([](GraphBuilder& builder, const Operand& mask) {
          const OperandList either = builder.cond(
              builder.call("aten.any", {mask}), [&] { return OperandList{mask}; },
              [&] { return OperandList{builder.call("aten.clone", {mask})}; });
          builder.call("aten.zero_", {either[0]});
        }) == "[u0, u1, u1]");
}

}  // namespace
}  // namespace symshape::test
