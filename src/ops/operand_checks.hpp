#pragma once

#include "ops/argument_checks.hpp"

// What the kernels of neural networks and of linear algebra ask of their operands. `name` is the
// parameter's, and an undefined tensor meets every requirement.

namespace symshape::ops {

inline constexpr int64_t kAnyRank = kMaxRank;

void require_rank(OpContext& op, const Tensor& tensor, std::string_view name, int64_t rank);
void require_rank(OpContext& op, const Tensor& tensor, std::string_view name, int64_t min,
                  int64_t max);
void require_sizes(OpContext& op, const Tensor& tensor, std::string_view name, const Dims& sizes);
void require_numel(OpContext& op, const Tensor& tensor, std::string_view name, SymInt numel);
void require_floating(OpContext& op, const Tensor& tensor, std::string_view name);
/// Floating or complex.
void require_inexact(OpContext& op, const Tensor& tensor, std::string_view name);
/// Requires that no dimension from `first` on is empty.
void require_filled(OpContext& op, const Tensor& tensor, std::string_view name, int64_t first);
/// Requires that no item of `values` is below `min`.
void require_at_least(OpContext& op, const Dims& values, std::string_view name, int64_t min);
/// `values` with one item for each of `count` dimensions; a single one is repeated.
Dims per_dimension(OpContext& op, const Dims& values, std::string_view name, int64_t count);

/// Whether `condition` holds at the hints, which is then guarded. If not, nothing is recorded, so
/// the other branch must be right even where it holds, or rule it out.
bool is_special_case(OpContext& op, SymBool condition);

/// Whether `tensor` has the very strides of a new contiguous tensor, in eager too. It adds no
/// guard.
bool is_standard(OpContext& op, const Tensor& tensor);

/// Whether a probability, or a switch for training, can be other than 0. It adds no guard.
inline bool may_be_set(const Value& number) {
  return !number.is_number() || number.as_float().concrete() != 0.0;
}

inline bool is_half_precision(DType dtype) {
  return dtype == DType::float16 || dtype == DType::bfloat16;
}

/// `sizes` without the last `count`, and those alone. There must be as many.
inline Dims drop_last(const Dims& sizes, int64_t count) {
  return sizes.slice(0, sizes.ssize() - count);
}
inline Dims take_last(const Dims& sizes, int64_t count) {
  return sizes.slice(sizes.ssize() - count, sizes.size());
}
inline Dims joined(Dims first, const Dims& second) {
  first.append(second);
  return first;
}

/// A new tensor like `empty_like(self)` gives.
Tensor new_like(OpContext& op, const Tensor& self);
/// A new contiguous tensor whose strides of dimensions of size 1 are not eager's.
Tensor new_inexact(OpContext& op, const Dims& sizes, DType dtype);
/// A new tensor of `sizes`, in the memory format that `self` suggests and of its dtype.
Tensor new_in_format_of(OpContext& op, const Tensor& self, const Dims& sizes);

}  // namespace symshape::ops
