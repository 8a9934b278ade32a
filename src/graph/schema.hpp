#pragma once

#include <string_view>
#include <symshape/value.hpp>

#include "io/json.hpp"

// The leaves of `torch.export`'s schema. A code that is not known is an error of kind
// `unsupported`.

namespace symshape::graph {

/// The one member of a union, such as `{"as_int": 3}`.
io::Json alternative(io::Json value);

DType decode_dtype(io::Json code);
TensorKind decode_tensor_kind(io::Json code);
Device decode_device(io::Json device);
/// The alternative of an argument that names no value and no graph.
Value decode_constant(io::Json alternative);

}  // namespace symshape::graph
