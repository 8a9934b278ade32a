#pragma once

#include "ops/argument_checks.hpp"

// The copying rules that composite rules are written with.

namespace symshape::ops {

Tensor clone(OpContext& op, const Tensor& self, std::optional<MemoryFormat> format = std::nullopt);
Tensor cat(OpContext& op, const Tensors& tensors, int64_t dim);
Tensor stack(OpContext& op, const Tensors& tensors, int64_t dim);
/// `padding` holds a pair for each of the last dimensions, the very last first.
Tensor constant_pad(OpContext& op, const Tensor& self, const Dims& padding, Scalar value);

/// The gradient of a copy needs nothing but sizes.
inline constexpr Traits kCopy{.saves = Saves::nothing};

void register_clone_rules(Registry& registry);
void register_join_rules(Registry& registry);
void register_rearranging_rules(Registry& registry);
void register_padding_rules(Registry& registry);
void register_patch_rules(Registry& registry);

}  // namespace symshape::ops
