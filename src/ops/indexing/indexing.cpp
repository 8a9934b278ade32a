#include "ops/indexing/indexing.hpp"

namespace symshape::ops {
namespace {

/// Calls the operator on a batch of each tensor but `shared`. An example without dimensions is
/// taken to have one, of size 1.
Value call_along_dim(BatchContext& batch, const Tensor& self, int64_t dim, const Value* shared) {
  Values arguments;
  for (const Value& argument : batch.arguments()) {
    if (!argument.is_tensor() || &argument == shared) {
      arguments.push_back(argument);
      continue;
    }
    arguments.emplace_back(pad_rank(batch, stacked(batch, argument.as_tensor()), 1));
  }
  arguments[1] = batch.axis(dim, self.rank()) + 1;
  return shaped_as_result(batch, batch.context().call(batch.called(), arguments).as_tensor());
}

}  // namespace

SymInt count_in_data(OpContext& op, SymInt least, SymInt most) {
  return least.identical(most) ? most : op.unbacked_size(least, most);
}

void require_indexable(OpContext& op, const Tensor& index, SymInt size) {
  op.require(size > 0 || is_empty(index.sizes()), "the index {} picks from an empty dimension",
             index);
}

Tensor spread_index(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index) {
  Dims sizes = self.sizes();
  Dims line(self.rank(), 1);
  if (const int64_t axis = c.axis(dim, self.rank()); self.rank() > 0) {
    sizes[axis] = line[axis] = index.numel();
  }
  return stretched_to(c, reshaped(c, index, line), sizes);
}

Value batch_indexed_elements(BatchContext& batch, const Tensor& self, int64_t dim) {
  return call_along_dim(batch, self, dim, nullptr);
}

Value batch_indexed_slices(BatchContext& batch, const Tensor& self, int64_t dim,
                           const Tensor& index) {
  return batch.is_batched(index) ? Value()
                                 : call_along_dim(batch, self, dim, &batch.arguments()[2]);
}

}  // namespace symshape::ops
