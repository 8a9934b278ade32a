// The gradients of operators that pick or repeat elements: each is scattered into zeros.

#include "ops/indexing/indexing.hpp"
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

/// The gradient of the gradient of a view is that view. `kDims` are the arguments that name
/// dimensions, and the view has `kAdded` more than its source.
template <const char* kView, int64_t kAdded, std::size_t... kDims>
struct ViewGradient {
  static void transpose(TransposeContext& c, const Tensor& grad) {
    c.give(grad, call_sibling(c, kView, {c.cotangent()}, 2));
  }

  static Value batch(BatchContext& batch, const Tensor& grad, const Dims& sizes) {
    const Tensor whole = aligned(batch, grad, sizes.ssize() + kAdded);
    if (sizes.empty()) return aten::sum_dim_IntList(batch, whole, {1});
    Values arguments(batch.arguments().begin(), batch.arguments().end());
    arguments[0] = whole;
    arguments[1] = batched_sizes(batch, sizes);
    ((arguments[kDims] = shifted_dims(arguments[kDims], sizes.ssize())), ...);
    return batch.context().call(batch.called(), arguments);
  }

  static void define(Definition gradient) { gradient.transpose(transpose).batch(batch); }
};

constexpr char kSelected[] = "aten.select.int";
constexpr char kSliced[] = "aten.slice.Tensor";
constexpr char kDiagonal[] = "aten.diagonal";
constexpr char kUnfolded[] = "aten.unfold";

Tensor gather_backward(FormulaContext& c, const Tensor& grad, const Tensor& self, int64_t dim,
                       const Tensor& index, bool sparse_grad) {
  if (sparse_grad) c.unsupported("a sparse gradient is not modelled");
  return aten::scatter_add(c, blank(c, self.sizes(), grad.dtype()), dim, index, grad);
}

Tensor index_select_backward(FormulaContext& c, const Tensor& grad, const Dims& sizes, int64_t dim,
                             const Tensor& index) {
  return aten::index_add(c, blank(c, sizes, grad.dtype()), dim, index, grad);
}

Tensor masked_select_backward(OpContext& op, const Tensor& grad, const Tensor& input,
                              const Tensor& mask) {
  require_dtype(op, mask, "mask", DType::boolean);
  require_dtype(op, grad, "grad", input.dtype());
  return new_like(op, expand(op, input, broadcast_sizes(op, input.sizes(), mask.sizes())));
}

Tensor unselect_by_scattering(FormulaContext& c, const Tensor& grad, const Tensor& input,
                              const Tensor& mask) {
  return aten::masked_scatter(c, zeros_for(c, input), mask, grad);
}

}  // namespace

void register_indexing_gradients(Registry& registry) {
  Family family(registry, "aten");
  ViewGradient<kSelected, -1, 2>::define(family.def("select_backward", select_backward));
  ViewGradient<kSliced, 0, 2>::define(family.def("slice_backward", slice_backward));
  ViewGradient<kDiagonal, -1, 3, 4>::define(family.def("diagonal_backward", diagonal_backward));
  ViewGradient<kUnfolded, 1, 2>::define(family.def("unfold_backward", unfold_backward));
  family.def("gather_backward", gather_backward).shape_only("self");
  family.def("index_select_backward", index_select_backward);
  family.def("masked_select_backward", masked_select_backward)
      .shape_only("input")
      .decomposition(unselect_by_scattering);
}

}  // namespace symshape::ops
