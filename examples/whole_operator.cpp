// Defines operators with their optional parts, and prints what the transforms make of them.

#include <cstdio>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/recorder.hpp>

using namespace symshape;

Tensor swish(FormulaContext& c, const Tensor& x) { return aten::mul(c, x, aten::sigmoid(c, x)); }

Tensor cube(OpContext& op, const Tensor& x) { return op.empty(x.sizes(), x.dtype()); }

Tensor cube_jvp(JvpContext& c, const Tensor& x) {
  return aten::mul(c, c.tangent(x), aten::mul(c, aten::square(c, x), 3));
}

Value cube_batch(BatchContext& c, const Tensor& x) {
  return c.context().call("mylib.cube", {c.whole(x)});
}

SymInt cube_cost(ResultContext&, const Tensor& x) { return 2 * x.numel(); }

int main() {
  ShapeEnv env;
  Context context(env);
  Family family(context.registry(), "mylib");
  family.def("swish(Tensor x) -> Tensor", swish);
  family.def("cube(Tensor x) -> Tensor", cube).jvp(cube_jvp).batch(cube_batch).cost(cube_cost);

  const SymInt n = env.symbol("n", {.min = 2, .hint = 10});
  const Tensor x(dense_layout({n, 4}), DType::float32);
  const Function both = [](Context& c, const Values& inputs) {
    return Values{c.call("mylib.cube", {c.call("mylib.swish", inputs)})};
  };
  std::printf("%s", str(record(context, vmap(both), {x})).c_str());

  const Operator& op = context.registry().at("mylib.cube");
  const Values arguments{x};
  const Value result = context.call(op, arguments);
  std::printf("%s\n", context.flops(op, arguments, result).value().str().c_str());  // 8 * n
}
