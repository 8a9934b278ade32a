// The gradients of operators that pick or repeat elements: each is scattered into zeros.

#include "ops/indexing/indexing.hpp"
#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor new_gradient(OpContext& op, const Tensor& grad_output, const Dims& input_sizes) {
  require_valid_sizes(op, input_sizes);
  return op.empty(input_sizes, grad_output.dtype());
}

Tensor select_backward(OpContext& op, const Tensor& grad_output, const Dims& input_sizes,
                       int64_t dim, SymInt index) {
  op.require(!input_sizes.empty(), "input_sizes must not be empty");
  const int64_t axis = op.axis(dim, input_sizes.ssize());
  op.require(-input_sizes[axis] <= index && index < input_sizes[axis],
             "index {} is outside dimension {} of input_sizes {}", index, dim, input_sizes);
  Dims selected = input_sizes;
  selected.erase_at(axis);
  require_broadcasts_to(op, grad_output.sizes(), selected, "grad_output");
  return new_gradient(op, grad_output, input_sizes);
}

Tensor slice_backward(OpContext& op, const Tensor& grad_output, const Dims& input_sizes,
                      int64_t dim, SymInt start, SymInt end, SymInt step) {
  Tensor gradient = new_gradient(op, grad_output, input_sizes);
  require_broadcasts_to(op, grad_output.sizes(), slice(op, gradient, dim, start, end, step).sizes(),
                        "grad_output");
  return gradient;
}

Tensor diagonal_backward(OpContext& op, const Tensor& grad_output, const Dims& input_sizes,
                         int64_t offset, int64_t dim1, int64_t dim2) {
  Tensor gradient = new_gradient(op, grad_output, input_sizes);
  require_broadcasts_to(op, grad_output.sizes(), diagonal(op, gradient, offset, dim1, dim2).sizes(),
                        "grad_output");
  return gradient;
}

Tensor unfold_backward(OpContext& op, const Tensor& grad_in, const Dims& input_sizes, int64_t dim,
                       SymInt size, SymInt step) {
  const int64_t axis = op.axis(dim, input_sizes.ssize());
  op.require(step > 0, "step must be positive, but is {}", step);
  Tensor gradient = new_gradient(op, grad_in, input_sizes);
  if (op.guard(step >= size)) {
    const SymInt extent = input_sizes.empty() ? 1 : input_sizes[axis];
    op.require(size >= 0 && size <= extent, "a window of size {} must fit in input_sizes {}", size,
               input_sizes);
    Dims windows = joined(input_sizes, {size});
    if (!input_sizes.empty()) windows[axis] = floordiv(extent - size, step) + 1;
    require_broadcasts_to(op, grad_in.sizes(), windows, "grad_in");
    return gradient;
  }
  // The kernel for overlapping windows takes their number and size on trust.
  require_rank(op, grad_in, "grad_in", input_sizes.ssize() + 1);

  Dims others = drop_last(grad_in.sizes(), 1);
  if (!others.empty()) others[axis] = 1;
  require_broadcasts_to(op, others, input_sizes, "grad_in");
  op.require(is_empty(others) || !(is_empty(grad_in.sizes()) || is_empty(input_sizes)),
             "there must be windows in both grad_in {} and input_sizes {}", grad_in, input_sizes);
  return gradient;
}

Tensor embedding_dense_backward(OpContext& op, const Tensor& grad_output, const Tensor& indices,
                                SymInt num_weights) {
  require_index_dtype(op, indices, "indices");
  require_rank(op, grad_output, "grad_output", 1, kAnyRank);
  require_numel(op, grad_output, "grad_output", indices.numel() * grad_output.size(-1));
  op.require(num_weights >= 0, "num_weights must not be negative, but is {}", num_weights);
  return op.empty({num_weights, grad_output.size(-1)}, grad_output.dtype());
}

Tensor embedding_backward(OpContext& op, const Tensor& grad, const Tensor& indices,
                          SymInt num_weights, Unused, Unused, bool sparse) {
  if (sparse) op.unsupported("a sparse gradient is not modelled");
  return embedding_dense_backward(op, grad, indices, num_weights);
}

/// The kernels take the sizes of what the forward pass returned on trust.
Tensor bag_dense_backward(OpContext& op, const Tensor& grad, const Tensor& indices,
                          const Tensor& offset2bag, const Tensor& bag_size, const Tensor& maxima,
                          SymInt num_weights, Unused, int64_t mode) {
  require_rank(op, grad, "grad", 2);
  require_floating(op, grad, "grad");
  require_index_dtype(op, indices, "indices");
  op.require(mode >= kBagSum && mode <= kBagMax, "mode must be 0, 1 or 2, not {}", mode);
  op.require(is_empty(indices.sizes()) || (grad.size(0) > 0 && num_weights > 0),
             "indices {} need a bag in grad {} and a weight", indices, grad);
  require_dtype(op, offset2bag, "offset2bag", indices.dtype());
  require_dtype(op, bag_size, "bag_size", indices.dtype());
  if (mode == kBagMax) require_index_dtype(op, maxima, "maximum_indices");
  if (mode != kBagMax) require_sizes(op, offset2bag, "offset2bag", {indices.numel()});
  if (mode != kBagSum) require_sizes(op, bag_size, "bag_size", {grad.size(0)});
  if (mode == kBagMax) require_sizes(op, maxima, "maximum_indices", grad.sizes());
  return new_gradient(op, grad, {num_weights, grad.size(1)});
}

/// An empty `offset2bag` is worked out from `offsets`.
void require_bags(OpContext& op, const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                  const Tensor& offset2bag) {
  require_rank(op, grad, "grad", 2);
  require_index_dtype(op, offsets, "offsets");
  require_rank(op, offsets, "offsets", 1);
  require_index_dtype(op, offset2bag, "offset2bag");
  require_rank(op, offset2bag, "offset2bag", 1);
  op.require(offsets.size(0) == grad.size(0) || offsets.size(0) == grad.size(0) + 1,
             "offsets {} must have an item for each row of grad {}", offsets, grad);
  op.require(offset2bag.size(0) == 0 || offset2bag.size(0) == indices.numel(),
             "offset2bag {} must have an item for each of indices {}", offset2bag, indices);
}

Tensor bag_backward(OpContext& op, const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                    const Tensor& offset2bag, const Tensor& bag_size, const Tensor& maxima,
                    SymInt num_weights, Unused by_frequency, int64_t mode, bool sparse) {
  if (sparse) op.unsupported("a sparse gradient is not modelled");
  require_bags(op, grad, indices, offsets, offset2bag);
  const Tensor promoted = to_dtype(op, indices, promote(indices.dtype(), offsets.dtype()));
  return bag_dense_backward(op, grad, promoted, {}, bag_size, maxima, num_weights, by_frequency,
                            mode);
}

Tensor bag_scales_backward(OpContext& op, const Tensor& grad, const Tensor& weight,
                           const Tensor& indices, const Tensor& offsets, const Tensor& offset2bag,
                           int64_t mode) {
  op.require(mode == kBagSum, "per_sample_weights needs mode 0");
  require_bags(op, grad, indices, offsets, offset2bag);
  require_floating(op, grad, "grad");
  require_rank(op, weight, "weight", 2);
  require_dtype(op, weight, "weight", grad.dtype());
  op.require(weight.size(1) == grad.size(1), "grad {} does not fit weight {}", grad, weight);
  require_rank(op, indices, "indices", 1);
  require_index_dtype(op, indices, "indices");
  return op.empty(indices.sizes(), grad.dtype());
}

template <int64_t kCount, bool kReflects>
Tensor pad_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                    const Dims& padding) {
  op.require(padding.ssize() == 2 * kCount, "padding must have {} items, but is {}", 2 * kCount,
             padding);
  require_rank(op, self, "self", kCount + 1, kCount + 2);
  require_inexact(op, self, "self");
  require_filled(op, self, "self", self.rank() - kCount - 1);
  Dims padded = self.sizes();
  for (int64_t i = 0; i < kCount; ++i) {
    op.require(!kReflects || max(padding[2 * i], padding[2 * i + 1]) < self.size(-1 - i),
               "padding {} must be less than the sizes of self {}", padding, self);
    padded[self.rank() - 1 - i] += padding[2 * i] + padding[2 * i + 1];
  }
  require_sizes(op, grad_output, "grad_output", padded);
  require_dtype(op, grad_output, "grad_output", self.dtype());
  return new_in_format_of(op, self, self.sizes());
}

template <int64_t kCount>
void define_pad_gradients(Family& family) {
  const std::string rest = "_pad" + std::to_string(kCount) +
                           "d_backward(Tensor grad_output, Tensor self, SymInt[" +
                           std::to_string(2 * kCount) + "] padding) -> Tensor";
  family.def("reflection" + rest, pad_backward<kCount, true>);
  family.def("replication" + rest, pad_backward<kCount, false>);
}

}  // namespace

void register_indexing_gradients(Registry& registry) {
  Family family(registry, "aten", {.saves = Saves::nothing});
  family.def("select_backward", select_backward);
  family.def("slice_backward", slice_backward);
  family.def("diagonal_backward", diagonal_backward);
  family.def("unfold_backward", unfold_backward);
  family.def("embedding_dense_backward", embedding_dense_backward).saves(Saves::other_inputs);
  family.def("embedding_backward", embedding_backward).saves(Saves::other_inputs);
  Family bags(registry, "aten");
  const std::string maps =
      "Tensor offset2bag, Tensor bag_size, Tensor maximum_indices, "
      "SymInt num_weights, bool scale_grad_by_freq, int mode, ";
  const std::string rest = "Tensor? per_sample_weights, int padding_idx=-1) -> Tensor";
  bags.def("_embedding_bag_backward(Tensor grad, Tensor indices, Tensor offsets, " + maps +
               "bool sparse, " + rest,
           bag_backward);
  bags.def("_embedding_bag_dense_backward(Tensor grad, Tensor indices, " + maps + rest,
           bag_dense_backward);
  bags.def("_embedding_bag_per_sample_weights_backward", bag_scales_backward);
  define_pad_gradients<1>(family);
  define_pad_gradients<2>(family);
  define_pad_gradients<3>(family);
}

}  // namespace symshape::ops
