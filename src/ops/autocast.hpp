#pragma once

#include <optional>
#include <symshape/context.hpp>
#include <symshape/op_context.hpp>

namespace symshape::detail {

/// Makes the copy of a tensor in another dtype.
using Cast = Tensor (*)(OpContext& op, const Tensor& tensor, DType dtype);

/// The call's arguments as autocast hands them on, after which it is off for that call. None if it
/// leaves the call alone.
std::optional<Values> autocast_arguments(OpContext& op, const Modes& modes, Cast cast);
/// A `Cast` that no interpreter sees.
Tensor cast_unseen(OpContext& op, const Tensor& tensor, DType dtype);
/// `autocast_arguments` in the context's modes, with each cast a call through the interpreters.
std::optional<Values> autocast_by_calls(Context& context, const Operator& op, Arguments arguments);

}  // namespace symshape::detail
