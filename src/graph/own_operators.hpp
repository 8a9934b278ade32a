#pragma once

#include <symshape/registry.hpp>

namespace symshape::graph {

/// The operators that only recordings hold: `symshape.apply`, which labels a custom function, and
/// `symshape.backward` and `symshape.pushforward`, which stored ones may have for a whole pass.
const Registry& own_operators();

}  // namespace symshape::graph
