#pragma once

#include <optional>
#include <symshape/shape_env.hpp>
#include <symshape/value.hpp>

namespace symshape::detail {

/// `arguments` at the hints, on new storages. Tensors that were the same, shared a storage or
/// viewed one another still do. None if a number has no hint, or a tensor is not plain and strided.
std::optional<Values> static_copies(ShapeEnv& env, Arguments arguments);

}  // namespace symshape::detail
