// Sampling an image or a volume at the points of a grid.

#include "ops/nn/families.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

constexpr int64_t kBicubic = 2;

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

}  // namespace

void register_grid_sampling(Registry& registry) {
  const std::string operands =
      "Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners";
  Family samplers(registry, "aten", {.autocast = Autocast::float32});
  samplers.def("grid_sampler(" + operands + ") -> Tensor", grid_sampler);
  samplers.def("grid_sampler_2d(" + operands + ") -> Tensor", grid_sampler_nd<2>);
  samplers.def("grid_sampler_3d(" + operands + ") -> Tensor", grid_sampler_nd<3>);

  const std::string backward =
      "_backward(Tensor grad_output, " + operands + ", bool[2] output_mask) -> (Tensor, Tensor)";
  Family family(registry, "aten");
  family.def("grid_sampler_2d" + backward, grid_sampler_backward<2>);
  family.def("grid_sampler_3d" + backward, grid_sampler_backward<3>);
  family.def("affine_grid_generator", affine_grid_generator).saves(Saves::nothing);
}

}  // namespace symshape::ops
