#pragma once

#include <symshape/op_context.hpp>

namespace symshape::rule_file {

/// What a rule has `returned`, as the results of its call. Throws `misuse` if that does not fit the
/// schema in number, type or aliasing.
Value as_results(const OpContext& op, const Value& returned);

}  // namespace symshape::rule_file
