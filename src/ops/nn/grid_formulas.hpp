#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// Grid sampling and its gradient as gathers and arithmetic, which give derivatives of any order.

namespace symshape::ops {

enum Interpolation : std::int8_t { kBilinear, kNearest, kBicubic };
enum GridPadding : std::int8_t { kPadZeros, kPadBorder, kPadReflection };

Tensor sample_by_gathering(FormulaContext& c, const Tensor& input, const Tensor& grid,
                           int64_t interpolation, int64_t padding, bool align_corners);
Tensors sample_gradients_by_scattering(FormulaContext& c, const Tensor& grad_output,
                                       const Tensor& input, const Tensor& grid,
                                       int64_t interpolation, int64_t padding, bool align_corners,
                                       const Value& output_mask);

}  // namespace symshape::ops
