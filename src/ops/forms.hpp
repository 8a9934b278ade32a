#pragma once

#include <symshape/op_context.hpp>

namespace symshape::detail {

/// Runs the rule of the called operator: its own, or that of the operator it is a form of.
Value run_rule(OpContext& op);

}  // namespace symshape::detail
