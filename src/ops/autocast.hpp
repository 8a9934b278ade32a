#pragma once

#include <symshape/op_context.hpp>

namespace symshape::detail {

/// Makes the copy of a tensor in another dtype.
using Cast = Tensor (*)(OpContext& op, const Tensor& tensor, DType dtype);

/// The call's arguments as autocast hands them on, with `lower` as its dtype of lower precision.
Values autocast_arguments(OpContext& op, DType lower, Cast cast);
/// A `Cast` that no interpreter sees.
Tensor cast_unseen(OpContext& op, const Tensor& tensor, DType dtype);

}  // namespace symshape::detail
