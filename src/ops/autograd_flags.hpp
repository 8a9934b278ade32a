#pragma once

#include <symshape/context.hpp>
#include <symshape/op_context.hpp>

// What eager autograd does to the metadata of plain tensors around a call.

namespace symshape::detail {

/// Refuses the writes that autograd refuses. `tracked` is whether the call is differentiated.
void check_writes(const OpContext& op, const Modes& modes, bool tracked);
/// Counts the call's writes in the version counters.
void count_writes(const OpContext& op, bool tracked);
/// Sets `requires_grad` and its kin on the results.
void mark_results(const OpContext& op, const Modes& modes, bool any_requires_grad,
                  const Value& result);

}  // namespace symshape::detail
