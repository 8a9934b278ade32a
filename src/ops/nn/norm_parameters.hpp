#pragma once

#include "ops/operand_checks.hpp"

namespace symshape::ops {

/// The dtype of a normalisation's parameters and statistics: that of `input`, which must be
/// floating, or float32 if its parameters are and it has half precision.
inline DType statistics_dtype(OpContext& op, const Tensor& input, Operands parameters) {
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

}  // namespace symshape::ops
