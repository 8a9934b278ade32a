#include "ops/view/batch_rules.hpp"

#include <symshape/aten.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/batching.hpp"

namespace symshape::ops {

Value batch_reshape(BatchContext& batch, const Tensor& self, const Dims& sizes) {
  // A -1 has no solution in an empty batch, so it is solved for one example.
  Dims resolved = resolve_sizes(batch, sizes, self.sizes());
  resolved.insert_at(0, batch.batch_size());
  return call_wholes_with(batch, 1, resolved);
}

Value batch_expand(BatchContext& batch, const Tensor& self, const Dims& sizes) {
  Dims expanded = expanded_layout(batch, self.layout(), sizes).sizes;
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  arguments[0] = pad_rank(batch, batch.whole(self), expanded.ssize());
  expanded.insert_at(0, batch.batch_size());
  arguments[1] = expanded;
  return batch.context().call(batch.called(), arguments);
}

Value batch_permute(BatchContext& batch, const Tensor& self, const Value& dims) {
  const Value order = shifted_dims(dims, self.rank(), {0});
  return order.is_none() ? order : call_wholes_with(batch, 1, order);
}

Value batch_unsqueeze(BatchContext& batch, const Tensor& self, const Value& dim) {
  const Value place = shifted_dims(dim, self.rank() + 1);
  return place.is_none() ? place : call_wholes_with(batch, 1, place);
}

Value batch_matrix_transpose(BatchContext& batch, const Tensor& self) {
  if (self.rank() != 2 || batch.called().form() == Form::copy) return {};
  return aten::transpose_int(batch, batch.whole(self), 1, 2);
}

Value batch_matrices(BatchContext& batch, const Tensor& self) {
  return self.rank() < 2 ? Value() : batch.context().call(batch.called(), batch.wholes());
}

}  // namespace symshape::ops
