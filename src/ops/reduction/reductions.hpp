#pragma once

#include "ops/argument_checks.hpp"
#include "ops/folds.hpp"

// What the reducing families share. On the CPU their results are contiguous whatever the input.

namespace symshape::ops {

/// The dimensions that `dims` names, or all of them if it is empty.
AxisSet reduced_axes(OpContext& op, const Tensor& self, const Ints& dims);
/// The result of reducing `self` over `axes`.
Tensor reduce(OpContext& op, const Tensor& self, AxisSet axes, bool keepdim, DType dtype);
/// Requires an element along each of `axes`, for a reduction that has no identity.
void require_elements(OpContext& op, const Tensor& self, AxisSet axes);
/// The dtype in which sums and products of `self` are returned.
DType accumulated_dtype(OpContext& op, const Tensor& self, std::optional<DType> given);

/// The batch rule of a reduction for which no `dims`, or an empty list, means all.
Value batch_all_dims(BatchContext& batch, const Tensor& self, const Value& dims);
/// The dimensions of the examples in `whole`, to which one is added if they have none.
Ints example_dims(BatchContext& batch, Tensor& whole);

inline constexpr Traits kAlongDims{.batching = Batching::along_dims};

void register_total_rules(Registry& registry);
void register_statistic_rules(Registry& registry);
void register_norm_rules(Registry& registry);
void register_order_rules(Registry& registry);

}  // namespace symshape::ops
