#pragma once

#include <symshape/context.hpp>

// What `CheckFunctionalization` compares. Both throw `mismatch`.

namespace symshape::transform {

/// Each tensor in `arguments` must have the sizes and strides of the one in `contents`.
void check_contents(Context& context, const Operator& op, Arguments arguments, Arguments contents);

/// `found` must have as many items as `expected`, with its sizes, dtypes and strides.
void check_results(Context& context, const Operator& op, Arguments arguments, const Value& expected,
                   const Value& found);

}  // namespace symshape::transform
