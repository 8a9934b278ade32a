#pragma once

#include <symshape/op_context.hpp>

namespace symshape::detail {

/// The call's arguments as autocast hands them on, with `lower` as its dtype of lower precision.
Values autocast_arguments(OpContext& op, DType lower);

}  // namespace symshape::detail
