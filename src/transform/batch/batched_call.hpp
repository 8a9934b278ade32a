#pragma once

#include <cstdint>
#include <optional>
#include <symshape/context.hpp>

namespace symshape::transform {

/// A call under vmap, as its rules see it.
struct BatchedCall {
  Context& context;
  const Operator& op;
  /// As they were given: each batched tensor is one example.
  Arguments examples;
  /// With each batched tensor unwrapped, and its batch in dimension 0.
  Values lowered;
  /// For each tensor in the arguments, in order, whether it is batched.
  InlineVector<bool> batched;
  SymInt batch_size;
};

/// Makes the plain calls that the operator's `batch` part or its `Batching` class prescribes. Each
/// tensor of the result has its batch in dimension 0. Gives nothing where only the general rule is
/// right; that rule also words most errors, in terms of one example.
std::optional<Value> batch_by_rule(const BatchedCall& call);

}  // namespace symshape::transform
