#pragma once

#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {

/// The dtype that a normalisation's `parameters` share: that of `input`, which must be floating, or
/// float32 if they are and it has half precision.
inline DType parameter_dtype(OpContext& op, const Tensor& input, Operands parameters) {
  require_floating(op, input, "input");
  std::optional<DType> shared;
  for (const Tensor& parameter : parameters) {
    if (!parameter.defined()) continue;
    if (!shared) {
      shared = parameter.dtype() == DType::float32 ? math_dtype(input.dtype()) : input.dtype();
    }
    require_dtype(op, parameter, "each parameter and statistic", *shared);
  }
  return shared.value_or(input.dtype());
}

/// The dtype of the statistics that batch and layer norm save, given that of their `parameters`.
inline DType saved_dtype(OpContext& op, const Tensor& input, DType parameters) {
  const bool widens =
      is_half_precision(parameters) && target_of(op).widens_statistics(op, parameters);
  return widens ? math_dtype(input.dtype()) : parameters;
}

/// Checks the dtypes of a backward call, and gives that of the parameters' gradients.
inline DType gradient_dtype(OpContext& op, const Tensor& input, Operands parameters,
                            Operands saved) {
  if (is_half_precision(input.dtype()) && target_of(op).widens_statistics(op, input.dtype())) {
    parameter_dtype(op, input, saved);
    return parameter_dtype(op, input, parameters);
  }
  Tensors all(parameters.begin(), parameters.end());
  all.insert(all.end(), saved.begin(), saved.end());
  return parameter_dtype(op, input, all);
}

}  // namespace symshape::ops
