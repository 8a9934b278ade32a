#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "expr/arena.hpp"
#include "solve/facts.hpp"

namespace symshape::detail {

/// Skips along chains of replacements of the form `a = b + constant`, which equal sizes build.
///
/// Each walk halves the path that it takes, as in a union-find. A symbol keeps its earlier, shorter
/// hops, so that a roll-back loses only those that reach past it.
class Shortcuts {
 public:
  Shortcuts(Arena& arena, const Facts& facts) : arena_(arena), facts_(facts) {}

  /// What the replaced `symbol` equals. Adds the symbols that were skipped to the mask `consulted`.
  Expr replacement(Expr symbol, std::uint64_t& consulted);

 private:
  struct Hop {
    Expr target;
    Integer offset;
    std::uint64_t symbol_mask;
    Facts::Moment since;
  };

  std::optional<Hop> longest_hop(Expr symbol);

  Arena& arena_;
  const Facts& facts_;
  std::unordered_map<Expr, std::vector<Hop>> hops_;
};

}  // namespace symshape::detail
