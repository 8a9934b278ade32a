#pragma once

#include "ops/argument_checks.hpp"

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

inline constexpr Traits kAlongDims{.batching = Batching::along_dims};

void register_total_rules(Registry& registry);
void register_statistic_rules(Registry& registry);
void register_norm_rules(Registry& registry);
void register_order_rules(Registry& registry);

}  // namespace symshape::ops
