#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/target/target.hpp"

// What the convolutions share: their checks and sizes, and their formulas.

namespace symshape::ops {

/// `padding` for each side, as `Geometry` has it.
Dims both_sides(Dims padding);

/// A convolution whose operands fit together.
struct Convolution {
  Geometry geometry;  ///< With an item for each spatial dimension.
  Dims sizes;         ///< Of the result.
};
Convolution checked_convolution(OpContext& op, const Tensor& input, const Tensor& weight,
                                const Tensor& bias, const Geometry& given);

/// The same call by `convolution`. The input may lack the batch dimension, the operands may be
/// complex, and the padding lopsided.
Tensor convolve(FormulaContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                const Geometry& geometry);

struct WantedGradients {
  bool input;
  bool weight;
  bool bias;
};
/// Those that are not wanted are undefined. The padding must be even.
Tensors convolution_gradients(FormulaContext& c, const Tensor& grad_output, const Tensor& input,
                              const Tensor& weight, const Geometry& geometry,
                              WantedGradients wanted);

/// Adds the derivatives and the batch rule of `convolution`, and of `convolution_backward`.
void add_convolution_formulas(Definition definition);
void add_convolution_backward_formulas(Definition definition);
/// The decomposition of `_convolution_double_backward`.
Tensors convolution_double_backward(FormulaContext& c, const Tensor& of_input,
                                    const Tensor& of_weight, const Tensor& of_bias,
                                    const Tensor& grad_output, const Tensor& weight,
                                    const Tensor& input, const Dims& stride, const Dims& padding,
                                    const Dims& dilation, bool transposed,
                                    const Dims& output_padding, SymInt groups);

}  // namespace symshape::ops
