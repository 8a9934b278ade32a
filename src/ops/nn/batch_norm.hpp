#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/target/target.hpp"

// What the forms of batch norm share.

namespace symshape::ops {

/// Checks the operands, unless `skipped`, and gives the dtype of the parameters.
DType check_batch_norm(OpContext& op, const Tensor& input, const Channelwise& given, bool training,
                       SymBool skipped = false);

/// The rules of `batch_norm`, `native_batch_norm` and its backward operator.
Tensor batch_normalised(OpContext& op, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                        bool training);
Tensors native_batch_norm(OpContext& op, const Tensor& input, const Tensor& weight,
                          const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                          bool training);
Tensors batch_norm_backward(OpContext& op, const Tensor& grad_out, const Tensor& input,
                            const Tensor& weight, const Tensor& running_mean,
                            const Tensor& running_var, const Tensor& save_mean,
                            const Tensor& save_invstd, bool train, Unused eps,
                            const Value& output_mask);
/// The bytes that a library keeps for its backward pass, if one may run.
Tensor new_workspace(OpContext& op, bool may_be_used);
/// The `updates` of an operator that starts with the parameters of `native_batch_norm`.
Tensors updated_statistics(OpContext& op, Unused input, Unused weight, Unused bias,
                           const Tensor& running_mean, const Tensor& running_var, SymBool training);

Ints all_but_channels(const Tensor& input);
/// `values` for each channel, such that they broadcast against `input`.
Tensor for_channels_of(FormulaContext& c, const Tensor& input, const Tensor& values);

// Parts for the operators that start with the parameters and results of `native_batch_norm`.

Tensor batch_norm_jvp(JvpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training,
                      Unused momentum, Scalar eps);
void batch_norm_vjp(VjpContext& c, const Tensor& input, const Tensor& weight, const Tensor& bias,
                    const Tensor& running_mean, const Tensor& running_var, bool training,
                    Unused momentum, Scalar eps);
Tensors batch_norm_batch(BatchContext& c, const Tensor& input, const Tensor& weight,
                         const Tensor& bias, const Tensor& running_mean, const Tensor& running_var,
                         bool training, Scalar momentum, Scalar eps);

// And of `native_batch_norm_backward`.

Tensors batch_norm_backward_formula(FormulaContext& c, const Tensor& grad_out, const Tensor& input,
                                    const Tensor& weight, const Tensor& running_mean,
                                    const Tensor& running_var, const Tensor& save_mean,
                                    const Tensor& save_invstd, bool train, Scalar eps,
                                    const Value& output_mask);

Tensor instance_norm_formula(FormulaContext& c, const Tensor& input, const Tensor& weight,
                             const Tensor& bias, const Tensor& running_mean,
                             const Tensor& running_var, bool use_input_stats, Scalar momentum,
                             Scalar eps);

}  // namespace symshape::ops
