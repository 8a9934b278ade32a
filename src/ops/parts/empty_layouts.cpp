#include "ops/parts/empty_layouts.hpp"

#include "ops/argument_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/parts/stride_order.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {

SymBool strides_are_unknown(OpContext& op, const Tensor& tensor) {
  if (!impl(tensor).loose_when_empty) return false;
  const SymBool empty = may_be_empty(op, tensor.sizes());
  if (empty.is(false) || !has_standard_strides(op, tensor.layout(), MemoryFormat::contiguous)) {
    return empty;
  }
  // These are products of the inner sizes, of which eager counts a 0 as 1.
  SymBool unknown = empty && !tensor.layout().exact;
  for (std::int64_t d = 1; d < tensor.rank(); ++d) {
    if (!tensor.size(d).is_concrete()) unknown = unknown || folded(op, tensor.size(d) == 0);
  }
  return unknown;
}

void require_strides_if_empty(OpContext& op, const Tensor& tensor) {
  if (ops::guard_corner(op, strides_are_unknown(op, tensor))) {
    op.unsupported("it reads the strides of {}, which are unknown because it is an empty result",
                   tensor);
  }
}

void require_offset_if_empty(OpContext& op, const Tensor& tensor, const Dims& sizes) {
  if (tensor.storage_offset().is(0)) return;
  const SymBool loose = impl(tensor).loose_when_empty || !tensor.layout().exact;
  if (ops::guard_corner(op,
                        loose && may_be_empty(op, tensor.sizes()) && !may_be_empty(op, sizes))) {
    op.unsupported("it reads the offset of {}, which is unknown because it is an empty result",
                   tensor);
  }
}

}  // namespace symshape::detail
