#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/arena.hpp"

namespace symshape::detail::indexing {

/// A bit for each loop of a nest, the lowest for the outermost.
using LoopSet = std::uint64_t;
inline constexpr std::size_t kMaxLoops = 64;
inline constexpr LoopSet kAllLoops = ~LoopSet{0};

/// `begin <= variable < end`. An end is null if it is infinite, and names only outer variables.
struct LoopRange {
  Expr variable;
  Expr begin;
  Expr end;
};

struct Nest {
  std::vector<LoopRange> loops;
  /// What else holds in the body.
  std::vector<Expr> conditions;

  /// Narrows a loop if `condition` bounds its variable, and else adds to `conditions`.
  void assume(Arena& arena, Expr condition);
};

}  // namespace symshape::detail::indexing
