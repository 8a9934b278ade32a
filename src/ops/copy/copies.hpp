#pragma once

#include "ops/argument_checks.hpp"

// The copying rules that composite rules are written with.

namespace symshape::ops {

Tensor clone(OpContext& op, const Tensor& self, std::optional<MemoryFormat> format = std::nullopt);
Tensor cat(OpContext& op, const Tensors& tensors, int64_t dim);
Tensor stack(OpContext& op, const Tensors& tensors, int64_t dim);
/// `padding` holds a pair for each of the last dimensions, the very last first.
Tensor constant_pad(OpContext& op, const Tensor& self, const Dims& padding, Scalar value);

/// Requires that there are tensors, and that none is missing.
void require_some(OpContext& op, const Tensors& tensors);
/// Whether a tensor of this rank can lie in a channels-last format.
inline bool has_formats(int64_t rank) { return rank == 4 || rank == 5; }

void register_clone_rules(Registry& registry);
void register_join_rules(Registry& registry);
void register_padding_rules(Registry& registry);
void register_rearranging_rules(Registry& registry);
void register_shift_rules(Registry& registry);
void register_triangle_rules(Registry& registry);

/// These are seldom used.
void register_assembling_rules(Registry& registry);
void register_diagonal_rules(Registry& registry);
void register_patch_rules(Registry& registry);
void register_seldom_clone_rules(Registry& registry);
void register_seldom_join_rules(Registry& registry);
void register_seldom_padding_rules(Registry& registry);
void register_shuffle_rules(Registry& registry);

}  // namespace symshape::ops
