// Registers an operator of the host's own, calls it on a symbolic size, and prints its guard.

#include <cstdio>
#include <symshape/context.hpp>
#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

using namespace symshape;

/// Keeps the larger of each two neighbours along `dim`, and scales it.
Tensor pair_max(OpContext& op, const Tensor& self, const Tensor& scale, std::int64_t dim) {
  const SymInt size = self.size(dim);
  op.require(size % 2 == 0, "dimension {} of {} must be even", dim, self);

  Dims sizes = self.sizes();
  sizes[op.axis(dim, self.rank())] = floordiv(size, 2);
  require_broadcasts_to(op, scale.sizes(), sizes, "scale");
  return op.empty_strided(suggested_layout(op, sizes, {self}), result_type({self, scale}));
}

int main() {
  ShapeEnv env;
  Context context(env);
  Family(context.registry(), "mylib")
      .def("pair_max(Tensor self, Tensor scale, int dim=-1) -> Tensor", pair_max)
      .out();

  const SymInt n = env.symbol("n", {.min = 2, .hint = 10});
  const Tensor x(dense_layout({4, n}), DType::float32);
  const Value y = context.call("mylib.pair_max", {x, 0.5});

  std::printf("%s\n", y.str().c_str());  // float32[4, n // 2]
  for (const Guard& guard : env.guards()) std::printf("guard: %s\n", guard.text.c_str());
}
