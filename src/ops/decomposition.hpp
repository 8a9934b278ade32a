#pragma once

#include <symshape/op_context.hpp>

namespace symshape::detail {

/// The results of the decomposition of `op`, past all interpreters. `call` is of `op` or of one of
/// its forms.
Value decompose_as_rule(const OpContext& call, const Operator& op, Arguments arguments);

/// Whether `Context::flops` is 0 for every call of `op`.
bool costs_nothing(const Operator& op);

}  // namespace symshape::detail
