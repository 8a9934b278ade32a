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
  /// Whether it draws random numbers, and all examples are to get the same.
  bool shares_draws = false;
  /// The results that the rule has left without a batch.
  Tensors shared;
};

/// Makes the plain calls that the operator's `batch` part or its `Batching` class prescribes. Each
/// tensor of the result has its batch in dimension 0, or is `shared`. Gives nothing if they
/// decline.
std::optional<Value> batch_by_rule(BatchedCall& call);

}  // namespace symshape::transform
