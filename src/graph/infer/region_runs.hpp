#pragma once

#include <cstdint>
#include <optional>
#include <symshape/sym.hpp>

namespace symshape::graph {

/// How often a region runs each time that its node does.
struct RegionRuns {
  enum class Kind : std::uint8_t {
    once,
    branch,  ///< Just one of the node's regions runs.
    loop,
  };

  Kind kind = Kind::once;
  /// It runs only where this holds, and its sizes mean nothing elsewhere.
  SymBool condition = true;
  /// Of a loop. None if nothing bounds it.
  std::optional<SymInt> trips;
};

}  // namespace symshape::graph
