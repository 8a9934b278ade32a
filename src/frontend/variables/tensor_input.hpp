#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

struct TensorInput {
  Tensor meta;
  ValueId id;
};

/// Makes a host's tensor an argument or a constant of the graph, with its guards.
TensorInput add_tensor_input(TraceState& state, const HostValue& value, const Source& source);

}  // namespace symshape::frontend
