#pragma once

#include <symshape/tensor.hpp>

namespace symshape::analysis {

/// The tensor under all that transforms have put around it.
inline const Tensor& innermost(const Tensor& tensor) {
  const Tensor* inner = &tensor;
  while (const Wrapper* wrapper = inner->wrapper()) inner = &wrapper->inner;
  return *inner;
}

/// For how many examples `tensor` stands.
inline SymInt example_count(const Tensor& tensor) {
  SymInt count = 1;
  for (const Wrapper* around = tensor.wrapper(); around; around = around->inner.wrapper()) {
    if (around->kind == WrapperKind::batched) count *= around->inner.size(around->batch_dim);
  }
  return count;
}

/// Whether derivatives of `tensor` are worked out, by calls that no node stands for.
inline bool has_unseen_derivative(const Tensor& tensor) {
  for (const Wrapper* around = tensor.wrapper(); around; around = around->inner.wrapper()) {
    if (around->kind == WrapperKind::grad_tracking) return true;
  }
  return false;
}

inline constexpr const char* kUnseenDerivative = "the graph does not spell out its derivative";

}  // namespace symshape::analysis
