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

Reduced::Reduced(OpContext& op, const Tensor& self, const Value& dims, bool keepdim)
    : sizes_(self.sizes()), keepdim_(keepdim) {
  Ints named;
  for (const Value& dim : flatten(dims)) {
    if (!dim.is_none()) named.push_back(op.env().guard(dim.as_int()));
  }
  const AxisSet reduced = reduced_axes(op, self, named);
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (reduced.contains(axis)) axes_.push_back(axis);
  }
}

SymInt Reduced::count() const {
  SymInt count = 1;
  for (const int64_t axis : axes_) count *= sizes_[axis];
  return count;
}

Term Reduced::restored(In result) const {
  if (keepdim_) return result;
  // Broadcasting supplies the leading dimensions.
  int64_t leading = 0;
  while (leading < axes_.ssize() && axes_[leading] == leading) ++leading;
  Term term = result;
  for (int64_t n = leading; n < axes_.ssize(); ++n) term = fn::unsqueeze(term, axes_[n] - leading);
  return term;
}

Term Reduced::shared(In gradient, In chosen) const {
  return restored(gradient) / totals(chosen) * chosen;
}

Tensor examples_as_rows(BatchContext& batch, const Tensor& self) {
  return fn::reshape(batch.whole(self), {batch.batch_size(), self.numel()}).tensor(batch);
}

Value batch_all_dims(BatchContext& batch, const Tensor& self) {
  const std::size_t place = batch.called().parameter_index("dim").value_or(1);
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  Value& dims = arguments[place];
  if (!dims.is_none() && !(dims.is_list() && dims.as_list().empty())) return {};
  if (batch.called().parameters()[place].is_list && self.rank() > 0) {
    Ints all;
    for (int64_t dim = 1; dim <= self.rank(); ++dim) all.push_back(dim);
    dims = all;
  } else {
    arguments[0] = examples_as_rows(batch, self);
    dims = batch.called().parameters()[place].is_list ? list({1}) : Value(1);
  }
  std::size_t index = 0;
  return map_tensors(batch.context().call(batch.called(), arguments),
                     [&](const Tensor& whole) { return shaped_as_result(batch, whole, index++); });
}

}  // namespace symshape::ops
