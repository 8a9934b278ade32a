#pragma once

#include <symshape/description.hpp>

#include "io/json.hpp"

namespace symshape::detail {

/// Reads all of a `describe_tensor` entry but its links to other entries.
TensorMetadata read_metadata(io::Json entry);

}  // namespace symshape::detail
