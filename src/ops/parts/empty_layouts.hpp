#pragma once

#include <symshape/op_context.hpp>

// A rule need not give an empty tensor eager's strides or offset, since they address nothing. The
// few rules whose outcome depends on them all the same must first rule that case out.

namespace symshape::detail {

/// Where `tensor` is empty and its strides may not be eager's.
SymBool strides_are_unknown(OpContext& op, const Tensor& tensor);

/// These refuse the call as `unsupported` if it is so at the hints.
void require_strides_if_empty(OpContext& op, const Tensor& tensor);
/// For a call whose result, of `sizes`, starts where `tensor` does.
void require_offset_if_empty(OpContext& op, const Tensor& tensor, const Dims& sizes);

}  // namespace symshape::detail
