#pragma once

#include <cstdint>
#include <symshape/converter.hpp>

namespace symshape::detail {

/// The layout of a valid description under `policy`, with each number bound to its source. A
/// sparse tensor gets strides of 0.
Layout symbolic_layout(ShapeEnv& env, const TensorDescription& tensor, const Source& source,
                       const TensorPolicy& policy);

/// The same layout at the hints.
Layout concrete_layout(const TensorMetadata& metadata);

}  // namespace symshape::detail
