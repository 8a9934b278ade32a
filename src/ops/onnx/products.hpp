#pragma once

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

/// The sizes of NumPy's `matmul`.
Dims matmul_sizes(OpContext& op, const Dims& a, const Dims& b);
/// The result of `MatMul`, in `dtype`.
Tensor matmul_as(OpContext& op, Input a, Input b, DType dtype);
/// The rule of `Gemm`.
Tensor gemm(OpContext& op, Input a, Input b, Input c, int64_t transpose_a, int64_t transpose_b);

}  // namespace symshape::onnx
