#pragma once

#include "ops/argument_checks.hpp"

// What the families that make tensors share.

namespace symshape::ops {

using OptionalDType = std::optional<DType>;
using OptionalKind = std::optional<TensorKind>;
using OptionalFormat = std::optional<MemoryFormat>;

/// The schema that starts with `head` and ends in the keyword parameters that all factories have.
/// `head` includes the `*`, and `tail` is any parameter after those.
std::string factory_schema(std::string_view head, std::string_view tail = {},
                           std::string_view default_dtype = "None");
inline constexpr std::string_view kFormatParameter = ", MemoryFormat? memory_format=None";

/// Refuses sparse and other kinds, whose layouts no rule models.
void require_strided(OpContext& op, OptionalKind kind);
/// A new contiguous tensor of sizes that a caller gave.
Tensor make_tensor(OpContext& op, const Dims& sizes, DType dtype, OptionalKind kind);
Tensor empty_like(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind,
                  Unused device, Unused pin_memory, OptionalFormat format);

inline constexpr Traits kFactory{.saves = Saves::nothing, .differentiable = 0};

void register_filled_rules(Registry& registry);
void register_sequence_rules(Registry& registry);
void register_random_rules(Registry& registry);

}  // namespace symshape::ops
