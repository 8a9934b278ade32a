#pragma once

#include "ops/argument_checks.hpp"
#include "ops/term.hpp"

// What the families that make tensors share.

namespace symshape::ops {

using OptionalDType = std::optional<DType>;
using OptionalKind = std::optional<TensorKind>;
using OptionalFormat = std::optional<MemoryFormat>;

/// Refuses sparse and other kinds, whose layouts no rule models.
void require_strided(OpContext& op, OptionalKind kind);
/// A new contiguous tensor of sizes that a caller gave.
Tensor make_tensor(OpContext& op, const Dims& sizes, DType dtype, OptionalKind kind);
Tensor empty_like(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind,
                  Unused device, Unused pin_memory, OptionalFormat format);

/// Requires that a distribution over `domain` can fill `result`.
Tensor drawn_from(OpContext& op, Domain domain, const Tensor& result);
/// Requires that the integers from `low` up to `high` can be drawn into `result`.
Tensor drawn_between(OpContext& op, SymInt low, SymInt high, const Tensor& result);
/// Numbers drawn evenly from 0 up to 1. Under `vmap` they are shared as `randomness` says.
Term uniform_draws(const OpContext& op, const Dims& sizes, DType dtype);

/// The batch rules of a factory that is given a `size`, and of one that copies its operand's.
Value batch_by_size(BatchContext& batch);
Value batch_like(BatchContext& batch, const Tensor& self);

inline constexpr Traits kFactory{.differentiable = 0};
/// For one that takes only sizes, strides or a dtype from its operand.
inline constexpr Traits kFactoryLike{.differentiable = 0, .shape_only = "self"};

void register_filled_rules(Registry& registry);
void register_sequence_rules(Registry& registry);
void register_random_rules(Registry& registry);
void register_distribution_rules(Registry& registry);

void register_seldom_sequence_rules(Registry& registry);
void register_sampler_rules(Registry& registry);
void register_out_factory_rules(Registry& registry);

}  // namespace symshape::ops
