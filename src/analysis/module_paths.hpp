#pragma once

#include <string>
#include <symshape/graph/parts.hpp>

namespace symshape::analysis {

/// The module of a node as a path with dots, however its exporter wrote that down.
std::string module_path(const Location& location);

}  // namespace symshape::analysis
