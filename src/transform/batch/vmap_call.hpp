#pragma once

#include <symshape/transforms.hpp>

#include "transform/batch/batched_call.hpp"

// The general batching rule. An operator's `vmap_call` takes that operator's arguments and then
// `op`, its name, and `batches`: `[size, randomness, [whether each tensor is batched]]` for each
// vmap, outermost first. It has that operator's traits and alias marks, so the interpreters below
// treat it like any other.

namespace symshape::transform {

/// Each tensor of the result has its batch in dimension 0, unless it is an argument.
Value call_for_each_example(BatchedCall& call, Randomness randomness);

/// The `vmap_call` of `op`, which lives as long as the context.
const Operator& vmap_call_of(Context& context, const Operator& op);

/// The operator that `op` runs for each example, or null if it is no `vmap_call`.
const Operator* batched_operator(const Operator& op);

/// `batched_operator(op)`, or else `op` itself.
inline const Operator& underlying(const Operator& op) {
  const Operator* batched = batched_operator(op);
  return batched != nullptr ? *batched : op;
}

/// A call of the functional twin of `op`, which may be a `vmap_call`. Its `op` is null if there is
/// no twin.
struct TwinCall {
  const Operator* op = nullptr;
  Values arguments;
};
TwinCall twin_call(Context& context, const Operator& op, Arguments arguments);

}  // namespace symshape::transform
