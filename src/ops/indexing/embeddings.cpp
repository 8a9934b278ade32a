// Rows of a table, looked up by their numbers.

#include "ops/indexing/indexing.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

Tensor embedding(OpContext& op, const Tensor& weight, const Tensor& indices) {
  op.require(weight.rank() == 2, "weight must be 2-d, but is {}", weight);
  require_index_dtype(op, indices, "indices");
  require_indexable(op, indices, weight.size(0));
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return op.empty(sizes, weight.dtype());
}

Tensor embedding_dense_backward(OpContext& op, const Tensor& grad_output, const Tensor& indices,
                                SymInt num_weights) {
  require_index_dtype(op, indices, "indices");
  require_rank(op, grad_output, "grad_output", 1, kAnyRank);
  require_numel(op, grad_output, "grad_output", indices.numel() * grad_output.size(-1));
  op.require(num_weights >= 0, "num_weights must not be negative, but is {}", num_weights);
  return op.empty({num_weights, grad_output.size(-1)}, grad_output.dtype());
}

Tensor embedding_backward(FormulaContext& c, const Tensor& grad, const Tensor& indices, Unused rows,
                          Unused padding_index, Unused by_frequency, bool sparse) {
  if (sparse) c.unsupported("a sparse gradient is not modelled");
  return aten::embedding_dense_backward(c, grad, indices, rows, padding_index, by_frequency);
}

void transpose_embedding(TransposeContext& c, const Tensor& weight, const Tensor& indices,
                         Unused padding_index, Unused by_frequency, bool sparse) {
  c.give(weight, embedding_backward(c, c.cotangent(), indices, weight.size(0), padding_index,
                                    by_frequency, sparse));
}

Tensor sum_rows_by_index(FormulaContext& c, const Tensor& grad_output, const Tensor& indices,
                         SymInt rows, SymInt padding_index, bool by_frequency) {
  const DType dtype = grad_output.dtype();
  const SymInt width = grad_output.size(-1);
  Dims sizes = indices.sizes();
  sizes.push_back(width);
  Tensor addends = reshaped(c, grad_output, sizes);
  if (by_frequency) {
    const Tensor zeros = blank(c, {rows, 1}, dtype);
    const Tensor counts = aten::index_put(c, zeros, {indices}, aten::new_ones(c, zeros, {}), true);
    addends = aten::div(c, addends, aten::index(c, counts, {indices}));
  }
  if (!c.proves(padding_index < 0)) {
    const Tensor is_padding = aten::unsqueeze(c, aten::eq_Scalar(c, indices, padding_index), -1);
    addends = aten::masked_fill_Scalar(c, addends, is_padding, 0);
  }
  return aten::index_put(c, blank(c, {rows, width}, dtype), {indices}, addends, true);
}

Value batch_embedding(BatchContext& batch, const Tensor& weight, const Tensor& indices,
                      SymInt padding_index, bool by_frequency, Unused sparse) {
  // Each example counts its own indices, and so needs a table of its own.
  if (!batch.is_batched(weight) && !by_frequency) return batch_as_given(batch);
  if (!batch.is_batched(indices)) {
    return unfolded(batch, call_with(batch, 0, folded(batch, weight, 1)).as_tensor(), -1);
  }
  const Tensor own = batch.whole(indices);
  const Tensor tables = counting(batch, batch.batch_size(), indices.rank());
  const Tensor moved = aten::add(batch, own, tables, weight.size(0));
  const Tensor rows =
      aten::embedding(batch, folded(batch, weight), moved, -1, by_frequency, sparse);
  if (batch.proves(padding_index < 0)) return rows;
  const Tensor is_padding = aten::unsqueeze(batch, aten::eq_Scalar(batch, own, padding_index), -1);
  return aten::where_self(batch, is_padding, aten::detach(batch, rows), rows);
}

Tensor embedding_renorm(OpContext& op, const Tensor& self, const Tensor& indices) {
  require_rank(op, self, "self", 2);
  require_index_dtype(op, indices, "indices");
  require_indexable(op, indices, self.size(0));
  op.require(is_inexact(self.dtype()) || is_empty(indices.sizes()),
             "self must be floating or complex, but is {}", self);
  return new_like(op, self);
}

Tensor renorm_by_mask(FormulaContext& c, const Tensor& self, const Tensor& indices, Unused max_norm,
                      Unused norm_type) {
  const Tensor unmarked = blank(c, {self.size(0), 1}, DType::boolean);
  const Tensor marked = aten::index_put(c, unmarked, {indices}, aten::new_ones(c, unmarked, {}));
  const Tensor norms = aten::linalg_vector_norm(c, self, norm_type, {1}, true);
  const Tensor shrinks = aten::logical_and(c, marked, aten::gt_Scalar(c, norms, max_norm));
  const Tensor shrunk = aten::mul(c, aten::div(c, self, aten::add(c, norms, 1e-7)), max_norm);
  return aten::where_self(c, shrinks, shrunk, self);
}

}  // namespace

void register_embedding_rules(Registry& registry) {
  Family(registry, "aten")
      .def("embedding", embedding)
      .transpose(transpose_embedding)
      .batch(batch_embedding);
}

void register_seldom_embedding_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("embedding_dense_backward", embedding_dense_backward).decomposition(sum_rows_by_index);
  family.def("embedding_backward", embedding_backward);
  family.def("embedding_renorm", embedding_renorm).in_place().decomposition(renorm_by_mask);
}

}  // namespace symshape::ops
