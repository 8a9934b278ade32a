#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its file.
void register_products(Registry& registry);

}  // namespace symshape::ops
