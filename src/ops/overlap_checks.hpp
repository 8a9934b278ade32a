#pragma once

#include <symshape/op_context.hpp>

// Some of eager's kernels refuse to write to memory that they also read, or that they would write
// twice. The check of the latter is public: `require_writable`.

namespace symshape::detail {

/// Requires that `written` lies as far from the operands as the called kernel wants.
void require_apart(OpContext& op, const Tensor& written);
/// Whether the called kernel checks an `out` as it was given, and not as it is resized.
bool checks_out_as_given(const Operator& op);

}  // namespace symshape::detail
