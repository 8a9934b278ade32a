#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// The derivatives of `(input - mean) * inverse_root * weight + bias`, which every normalisation is.

namespace symshape::ops {

/// Each tensor broadcasts against the input.
struct Normalisation {
  Tensor input;
  Tensor mean;  ///< Undefined where it is taken to be 0, as in RMS norm.
  Tensor inverse_root;
  Tensor weight;  ///< Undefined for none.
  /// What the statistics are taken over. None if they are constants.
  Ints dims;
};

/// The same, computed in float32 if it has half precision.
Normalisation widened(FormulaContext& c, Normalisation given);
/// The same values, but both statistics, which came without a derivative, now follow the input.
Normalisation with_live_statistics(FormulaContext& c, Normalisation given);

/// The result before the weight and the bias.
Tensor standardised(FormulaContext& c, const Normalisation& given);

/// The tangents of the result, the mean and the inverse root for those of the input, the weight
/// and the bias. Any may be undefined, and the last two come only `with_statistics`.
Tensors normalisation_tangents(FormulaContext& c, const Normalisation& given,
                               const Tensors& tangents, bool with_statistics = false);

/// The gradients of the input, the weight and the bias, where bit `n` of `wanted` asks for the nth.
/// The parameters' are summed over `shared_dims`.
Tensors normalisation_gradients(FormulaContext& c, const Normalisation& given,
                                const Tensor& gradient, const Ints& shared_dims, unsigned wanted);

/// The input's gradient for those of the statistics, of which either may be undefined.
Tensor gradient_through_statistics(FormulaContext& c, const Normalisation& given,
                                   const Tensor& of_mean, const Tensor& of_inverse_root);

/// `tensor * weight + bias` in the dtype of `tensor`, where either may be undefined.
Tensor affine(FormulaContext& c, const Tensor& tensor, const Tensor& weight, const Tensor& bias);

}  // namespace symshape::ops
