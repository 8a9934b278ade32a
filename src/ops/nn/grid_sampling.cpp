// Sampling an image or a volume at the points of a grid.

#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/nn/grid_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

Tensor grid_sampler(OpContext& op, const Tensor& input, const Tensor& grid, int64_t interpolation) {
  require_floating(op, input, "input");
  require_rank(op, input, "input", 4, 5);
  require_filled(op, input, "input", 2);
  require_rank(op, grid, "grid", input.rank());
  require_dtype(op, grid, "grid", input.dtype());
  op.require(grid.size(0) == input.size(0) && grid.size(-1) == input.rank() - 2,
             "grid {} must have the batch of input {}, and a coordinate for each spatial dimension",
             grid, input);
  op.require(interpolation != kBicubic || input.rank() == 4, "bicubic sampling needs an image");
  return op.empty(joined(input.sizes().slice(0, 2), grid.sizes().slice(1, grid.rank() - 1)),
                  input.dtype());
}

template <int64_t kCount>
Tensor grid_sampler_nd(OpContext& op, const Tensor& input, const Tensor& grid,
                       int64_t interpolation) {
  require_rank(op, input, "input", kCount + 2);
  return grid_sampler(op, input, grid, interpolation);
}

template <int64_t kCount>
Tensors grid_sampler_backward(OpContext& op, const Tensor& grad_output, const Tensor& input,
                              const Tensor& grid, int64_t interpolation, Unused, Unused,
                              const Value& output_mask) {
  const GradientMask wanted(op, output_mask, 2);
  require_sizes(op, grad_output, "grad_output",
                grid_sampler_nd<kCount>(op, input, grid, interpolation).sizes());
  require_dtype(op, grad_output, "grad_output", input.dtype());
  return {wanted[0] ? op.empty(input.sizes(), input.dtype()) : Tensor(),
          op.empty(grid.sizes(), grid.dtype())};
}

Tensor affine_grid_generator(OpContext& op, const Tensor& theta, const Dims& size) {
  op.require(size.size() == 4 || size.size() == 5, "size must have 4 or 5 items, but is {}", size);
  const int64_t count = size.ssize() - 2;
  const Dims spatial = take_last(size, count);
  require_at_least(op, spatial, "each spatial size", 0);
  require_inexact(op, theta, "theta");
  require_sizes(op, theta, "theta", {size[0], count, count + 1});
  return op.empty(joined(joined({size[0]}, spatial), {count}), theta.dtype());
}

/// Eager transposes the result of a product.
Tensor affine_grid_backward(OpContext& op, const Tensor& grad, const Dims& size) {
  op.require(size.size() == 4 || size.size() == 5, "size must have 4 or 5 items, but is {}", size);
  const int64_t count = size.ssize() - 2;
  require_inexact(op, grad, "grad");
  require_sizes(op, grad, "grad", joined(joined({size[0]}, take_last(size, count)), {count}));
  return op.empty_strided(dense_layout({size[0], count, count + 1}, {0, 2, 1}), grad.dtype());
}

Tensor sample_by_rank(FormulaContext& c, const Tensor& input) {
  return call_sibling(c, input.rank() == 4 ? "aten.grid_sampler_2d" : "aten.grid_sampler_3d", {},
                      0);
}

void grid_sampler_vjp(VjpContext& c, const Tensor& input, const Tensor& grid, Unused interpolation,
                      Unused padding, Unused aligned) {
  const auto backward =
      input.rank() == 4 ? aten::grid_sampler_2d_backward : aten::grid_sampler_3d_backward;
  const Tensors gradients = backward(c, c.cotangent(), input, grid, interpolation, padding, aligned,
                                     {c.wants(input), c.wants(grid)});
  c.give(input, gradients[0]);
  c.give(grid, gradients[1]);
}

/// The kernel minds the dtype only when it reads an element.
void require_floats(OpContext& op, const Tensor& input, const Tensor& grid) {
  op.require(input.dtype() == DType::float32 || is_empty(grid.sizes()),
             "input must have dtype float32, but is {}", input);
}

Tensor sample_floats(FormulaContext& c, const Tensor& input, const Tensor& grid) {
  require_floats(c, input, grid);
  return call_sibling(c, "aten.grid_sampler_2d", {}, 0);
}

Tensors sample_floats_backward(FormulaContext& c, const Tensor& grad_output, const Tensor& input,
                               const Tensor& grid, Unused interpolation, Unused padding,
                               Unused aligned) {
  require_floats(c, input, grid);
  return aten::grid_sampler_2d_backward(c, grad_output, input, grid, interpolation, padding,
                                        aligned, {true, true});
}

// cuDNN's kernels are bilinear, pad with zeros, and align the corners.

Tensor cudnn_sample(FormulaContext& c, const Tensor& self, const Tensor& grid) {
  return aten::grid_sampler_2d(c, self, grid, +kBilinear, +kPadZeros, true);
}

Tensors cudnn_sample_backward(FormulaContext& c, const Tensor& self, const Tensor& grid,
                              const Tensor& grad_output) {
  return aten::grid_sampler_2d_backward(c, grad_output, self, grid, +kBilinear, +kPadZeros, true,
                                        {true, true});
}

Tensor cudnn_affine_grid(FormulaContext& c, const Tensor& theta, SymInt batch, SymInt channels,
                         SymInt height, SymInt width) {
  return aten::affine_grid_generator(c, theta, {batch, channels, height, width}, true);
}

Tensor cudnn_affine_grid_backward(FormulaContext& c, const Tensor& grad, SymInt batch,
                                  SymInt channels, SymInt height, SymInt width) {
  const Dims size{batch, channels, height, width};
  return aten::clone(c, aten::affine_grid_generator_backward(c, grad, size, true),
                     MemoryFormat::contiguous);
}

template <int64_t kCount>
void define_sampler(Family& family, const std::string& name) {
  family.def(name, grid_sampler_nd<kCount>)
      .vjp(grid_sampler_vjp)
      .batch(batch_by_folding)
      .decomposition(sample_by_gathering);
  family.def(name + "_backward", grid_sampler_backward<kCount>)
      .batch(batch_by_folding)
      .decomposition(sample_gradients_by_scattering);
}

}  // namespace

void register_grid_sampling(Registry& registry) {
  Family family(registry, "aten");
  family.def("grid_sampler", grid_sampler).decomposition(sample_by_rank);
  define_sampler<2>(family, "grid_sampler_2d");
  define_sampler<3>(family, "grid_sampler_3d");
  family.def("_grid_sampler_2d_cpu_fallback", sample_floats);
  family.def("_grid_sampler_2d_cpu_fallback_backward", sample_floats_backward);
  family.def("cudnn_grid_sampler", cudnn_sample);
  family.def("cudnn_grid_sampler_backward", cudnn_sample_backward);

  family.def("affine_grid_generator", affine_grid_generator)
      .batch(batch_sized_samples<1>)
      .transpose(+[](TransposeContext& c, const Tensor& theta) {
        c.give(theta, call_sibling(c, "aten.affine_grid_generator_backward", {c.cotangent()}, 1));
      });
  family.def("affine_grid_generator_backward", affine_grid_backward)
      .batch(batch_sized_samples<1>)
      .transpose(+[](TransposeContext& c, const Tensor& grad) {
        c.give(grad, call_sibling(c, "aten.affine_grid_generator", {c.cotangent()}, 1));
      });
  family.def("cudnn_affine_grid_generator", cudnn_affine_grid);
  family.def("cudnn_affine_grid_generator_backward", cudnn_affine_grid_backward);
}

}  // namespace symshape::ops
