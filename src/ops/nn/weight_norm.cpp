// Weight norm: the direction of `v` with the length `g`.

#include <symshape/aten.hpp>

#include "ops/layout_reliance.hpp"
#include "ops/nn/families.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// The fused kernel, which normalises all but the first or the last dimension.
Tensors weight_norm_interface(OpContext& op, const Tensor& v, const Tensor& g, int64_t dim) {
  require_floating(op, v, "v");
  require_dtype(op, g, "g", v.dtype());
  op.require(v.rank() > 0 && (dim == 0 || dim == v.rank() - 1),
             "dim must be the first or the last dimension of v {}, but is {}", v, dim);
  require_numel(op, g, "g", v.size(dim));
  Layout norms = g.layout();
  norms.offset = 0;
  return {op.empty(v.sizes(), v.dtype()), op.empty_strided(norms, math_dtype(g.dtype()))};
}

Tensor weight_norm(OpContext& op, const Tensor& v, const Tensor& g, int64_t dim) {
  if (dim == 0 || dim == v.rank() - 1) return weight_norm_interface(op, v, g, dim).front();
  require_inexact(op, v, "v");
  // A dim of -1 stands for the norm of the whole tensor.
  Dims kept(dim == -1 ? 0 : v.rank(), 1);
  if (dim != -1) kept[op.axis(dim, v.rank())] = v.size(dim);
  const Dims sizes = broadcast_sizes(op, v.sizes(), broadcast_sizes(op, g.sizes(), kept));
  return new_inexact(op, sizes, result_type({v, g}));
}

/// The sizes of one value for each slice of `v` along `dim`, which broadcast against it.
Dims slice_sizes(const Tensor& v, int64_t dim) {
  Dims sizes(v.rank(), 1);
  sizes[dim] = v.size(dim);
  return sizes;
}

Tensor sum_of_slices(FormulaContext& c, const Tensor& tensor, int64_t dim) {
  Ints dims = dims_between(0, tensor.rank());
  dims.erase_at(dim);
  return dims.empty() ? tensor : aten::sum_dim_IntList(c, tensor, dims, true);
}

Tensor norm_of_slices(FormulaContext& c, const Tensor& v, int64_t dim) {
  return aten::sqrt(c, sum_of_slices(c, aten::mul(c, v, v), dim));
}

Tensors weight_norm_by_elements(FormulaContext& c, const Tensor& v, const Tensor& g, int64_t dim) {
  const Tensor wide = widened(c, v);
  const Tensor norms = norm_of_slices(c, wide, dim);
  const Tensor factor = aten::div(c, in_sizes(c, g, norms.sizes()), norms);
  return {in_dtype(c, aten::mul(c, wide, factor), v.dtype()),
          in_sizes(c, aten::detach(c, norms), g.sizes())};
}

Tensor weight_norm_formula(FormulaContext& c, const Tensor& v, const Tensor& g, int64_t dim) {
  if (dim == 0 || dim == v.rank() - 1) {
    const Tensors dense{aten::contiguous(c, v), aten::contiguous(c, g)};
    return aten::_weight_norm_interface(c, dense[0], dense[1], dim)[0];
  }
  Ints dims = dims_between(0, v.rank());
  if (dim != -1) dims.erase_at(c.axis(dim, v.rank()));
  return aten::mul(c, v, aten::div(c, g, aten::linalg_vector_norm(c, v, 2, dims, dim != -1)));
}

void weight_norm_vjp(VjpContext& c, const Tensor& v, const Tensor& g, int64_t dim) {
  const Tensors dense{aten::contiguous(c, c.cotangent()), aten::contiguous(c, v),
                      aten::contiguous(c, g), aten::contiguous(c, c.result(1))};
  give_each(c, {v, g},
            aten::_weight_norm_interface_backward(c, dense[0], dense[1], dense[2], dense[3], dim));
}

Tensors gradients_of_both(OpContext& op, const Tensor& grad_w, const Tensor& v, const Tensor& g,
                          const Tensor& norms, int64_t dim) {
  weight_norm_interface(op, v, g, dim);
  require_sizes(op, grad_w, "grad_w", v.sizes());
  require_dtype(op, grad_w, "grad_w", v.dtype());
  require_numel(op, norms, "saved_norms", v.size(dim));
  for (const Tensor* saved : {&v, &g, &norms}) {
    detail::require_of_layouts(op, is_contiguous(saved->layout()), "{} must be contiguous", *saved);
  }
  return {op.empty(v.sizes(), v.dtype()), op.empty(g.sizes(), g.dtype())};
}

Tensors weight_norm_backward(OpContext& op, const Tensor& grad_w, const Tensor& v, const Tensor& g,
                             const Tensor& norms, int64_t dim) {
  require_dtype(op, norms, "saved_norms", math_dtype(v.dtype()));
  return gradients_of_both(op, grad_w, v, g, norms, dim);
}

/// This one is made of elementwise calls.
Tensors differentiable_backward(OpContext& op, const Tensor& grad_w, const Tensor& v,
                                const Tensor& g, const Tensor& norms, int64_t dim) {
  gradients_of_both(op, grad_w, v, g, norms, dim);
  detail::require_of_layouts(op, is_contiguous(grad_w.layout()), "grad_w must be contiguous");
  require_filled(op, v, "saved_v", 0);
  require_sizes(op, g, "saved_g", slice_sizes(v, dim));
  require_sizes(op, norms, "saved_norms", g.sizes());
  return {new_inexact(op, v.sizes(), v.dtype()), new_inexact(op, g.sizes(), g.dtype())};
}

Tensors gradients_by_norms(FormulaContext& c, const Tensor& grad_w, const Tensor& v,
                           const Tensor& g, const Tensor& saved_norms, int64_t dim) {
  const Tensor wide = widened(c, v);
  const Tensor gradient = widened(c, grad_w);
  const Tensor norms = in_sizes(c, saved_norms, slice_sizes(v, dim));
  const Tensor direction = aten::div(c, wide, norms);
  const Tensor of_g = sum_of_slices(c, aten::mul(c, gradient, direction), dim);
  const Tensor across = aten::sub(c, gradient, aten::mul(c, direction, of_g));
  const Tensor of_v = aten::mul(c, across, aten::div(c, in_sizes(c, g, norms.sizes()), norms));
  return {in_dtype(c, of_v, v.dtype()), in_dtype(c, in_sizes(c, of_g, g.sizes()), g.dtype())};
}

/// The kernel's norms came without a derivative, so they get that of norms computed again.
Tensors weight_norm_backward_formula(FormulaContext& c, const Tensor& grad_w, const Tensor& v,
                                     const Tensor& g, const Tensor& saved_norms, int64_t dim) {
  const Tensor again = norm_of_slices(c, widened(c, v), dim);
  const Tensor change = aten::sub(c, again, aten::detach(c, again));
  const Tensor norms = aten::add(c, in_sizes(c, saved_norms, change.sizes()), change);
  return gradients_by_norms(c, grad_w, v, g, norms, dim);
}

}  // namespace

void register_weight_norms(Registry& registry) {
  Family family(registry, "aten");
  family.def("_weight_norm", weight_norm).decomposition(weight_norm_formula);
  family.def("_weight_norm_interface", weight_norm_interface)
      .differentiable(0b1)
      .vjp(weight_norm_vjp)
      .decomposition(weight_norm_by_elements);
  family.def("_weight_norm_interface_backward", weight_norm_backward)
      .decomposition(weight_norm_backward_formula);
  family.def("_weight_norm_differentiable_backward", differentiable_backward)
      .decomposition(gradients_by_norms);
}

}  // namespace symshape::ops
