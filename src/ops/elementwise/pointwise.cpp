#include "ops/elementwise/pointwise.hpp"

#include "ops/batching.hpp"

namespace symshape::ops {

Tensor promoting_kernel(OpContext& op, Operands operands, Domain domain, Yields yields) {
  DType computed = result_type(operands);
  if (yields == Yields::inexact) computed = to_inexact(computed);
  require_domain(op, computed, domain, operands.size() == 1 ? "self" : "the operands");
  return elementwise(op, operands, yields == Yields::boolean ? DType::boolean : computed, computed);
}

Tensor allocated_like(OpContext& op, const Tensor& self, DType dtype) {
  if (!op.layout_matters()) return op.empty(self.sizes(), dtype);
  return op.empty_strided(like_layout(op, self.layout()), dtype);
}

void require_sized_out(OpContext& op, const Dims& sizes) {
  const Tensor out = given_out(op);
  if (!out.defined() || op.guard(equal(out.sizes(), sizes))) return;
  op.unsupported("an `out` of other sizes than {} is not modelled", sizes);
}

Value batch_aligned(BatchContext& batch) {
  const int64_t rank = batch.example_result().rank();
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  for (Value& argument : arguments) {
    if (!argument.is_tensor()) continue;
    // Some kernels take the result's sizes from the first operand.
    argument = &argument == arguments.data()
                   ? pad_rank(batch, stacked(batch, argument.as_tensor()), rank)
                   : aligned(batch, argument.as_tensor(), rank);
  }
  return batch.context().call(batch.called(), arguments);
}

}  // namespace symshape::ops
