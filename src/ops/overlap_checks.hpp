#pragma once

#include <symshape/op_context.hpp>

// Some of eager's kernels refuse to write to memory that they also read, or that they would write
// twice. The check of the latter is public: `require_writable`.

namespace symshape::detail {

/// Where `copy_` refuses these two, which share a storage.
SymBool overlap_in_part(const OpContext& op, const Tensor& a, const Tensor& b);
/// Requires that `written` lies as far from the operands as the called kernel wants.
void require_apart(OpContext& op, const Tensor& written);

}  // namespace symshape::detail
