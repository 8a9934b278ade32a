#pragma once

#include <optional>
#include <string_view>
#include <symshape/graph.hpp>

#include "graph/program.hpp"

namespace symshape::graph {

/// Fills in `program.symbols`: each symbol of the inputs, with its range, its source and its hint.
/// The hint of one that never stands alone, as `s0` in `2*s0 + 1`, is solved for.
void find_input_symbols(Program& program);

/// See `Graph::resolve`.
std::optional<SymbolBounds> resolve_size(const Program& program, std::string_view size,
                                         const Bounds& bounds);

}  // namespace symshape::graph
