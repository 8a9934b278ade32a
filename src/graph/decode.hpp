#pragma once

#include <symshape/registry.hpp>

#include "graph/program.hpp"
#include "io/json.hpp"

namespace symshape::graph {

/// Fills in the body of `program`, and the slots, expressions and targets that it uses.
void decode_body(io::Json graph, const Registry& registry, Program& program);

}  // namespace symshape::graph
