#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its file.
void register_fused_cells(Registry& registry);
void register_library_layers(Registry& registry);
void register_packed_sequences(Registry& registry);
void register_recurrent_layers(Registry& registry);

}  // namespace symshape::ops
