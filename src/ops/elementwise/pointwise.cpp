#include "ops/elementwise/pointwise.hpp"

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

}  // namespace symshape::ops
