#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its file.
void register_fake_quantisation(Registry& registry);
void register_integer_conversions(Registry& registry);
void register_learned_grids(Registry& registry);
void register_observers(Registry& registry);
void register_packed_weights(Registry& registry);

}  // namespace symshape::ops
