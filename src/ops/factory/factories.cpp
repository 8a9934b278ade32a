#include "ops/factory/factories.hpp"

#include "ops/batching.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::ops {

void require_strided(OpContext& op, OptionalKind kind) {
  if (kind && *kind != TensorKind::strided) op.unsupported("layout {} is not modelled", *kind);
}

Tensor make_tensor(OpContext& op, const Dims& sizes, DType dtype, OptionalKind kind) {
  require_strided(op, kind);
  require_valid_sizes(op, sizes);
  return op.empty(sizes, dtype);
}

Tensor empty_like(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind, Unused,
                  Unused, OptionalFormat format) {
  require_strided(op, kind);
  return op.empty_strided(detail::like_layout_of(op, self, format.value_or(MemoryFormat::preserve)),
                          dtype.value_or(self.dtype()));
}

Value batch_by_size(BatchContext& batch) {
  return call_wholes_with(batch, batch.called().parameter_index("size").value_or(0),
                          batched_sizes(batch, batch.example_result().sizes()));
}

Value batch_like(BatchContext& batch, const Tensor& self) {
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  Value& format = arguments.back();
  if (format.is_none() || format.as_memory_format() < MemoryFormat::channels_last) {
    return batch.context().call(batch.called(), arguments);
  }
  // A format speaks of one example's dimensions.
  format = MemoryFormat::contiguous;
  arguments[0] = move_dim(batch, batch.whole(self), 2, self.rank());
  return move_dim(batch, batch.context().call(batch.called(), arguments).as_tensor(), self.rank(),
                  2);
}

}  // namespace symshape::ops
