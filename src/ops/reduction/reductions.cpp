#include "ops/reduction/reductions.hpp"

#include "ops/batching.hpp"

namespace symshape::ops {

AxisSet reduced_axes(OpContext& op, const Tensor& self, const Ints& dims) {
  return dims.empty() ? AxisSet::all() : AxisSet(op, dims, self.rank());
}

Tensor reduce(OpContext& op, const Tensor& self, AxisSet axes, bool keepdim, DType dtype) {
  Dims sizes;
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (!axes.contains(axis)) {
      sizes.push_back(self.sizes()[axis]);
    } else if (keepdim) {
      sizes.push_back(1);
    }
  }
  return op.empty(sizes, dtype);
}

void require_elements(OpContext& op, const Tensor& self, AxisSet axes) {
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (!axes.contains(axis)) continue;
    op.require(self.sizes()[axis] > 0, "cannot reduce {} over its empty dimension {}", self, axis);
  }
}

DType accumulated_dtype(OpContext& op, const Tensor& self, std::optional<DType> given) {
  if (const Tensor out = given_out(op); out.defined()) return given.value_or(out.dtype());
  return given.value_or(is_inexact(self.dtype()) ? self.dtype() : DType::int64);
}

Ints example_dims(BatchContext& batch, Tensor& whole) {
  // An empty list would reduce the batch too.
  whole = pad_rank(batch, whole, 1);
  Ints dims;
  for (int64_t dim = 1; dim < whole.rank(); ++dim) dims.push_back(dim);
  return dims;
}

Value batch_all_dims(BatchContext& batch, const Tensor& self, const Value& dims) {
  if (self.rank() == 0 || (dims.is_list() && !dims.as_list().empty())) return {};
  Tensor whole = batch.whole(self);
  return call_wholes_with(batch, 1, example_dims(batch, whole));
}

}  // namespace symshape::ops
