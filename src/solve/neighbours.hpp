#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

/// Which conditions of a list are connected by shared symbols. The others cannot imply each other.
class Neighbours {
 public:
  /// The conditions of `background` connect too, but are never in a result.
  Neighbours(std::span<const Expr> conditions, std::span<const Expr> background);

  struct Found {
    std::vector<std::size_t> places;  // Ascending.
    bool is_whole = true;
  };
  /// The conditions among the `limit` that are nearest to the symbols of `start`.
  Found around(Expr start, std::size_t limit = SIZE_MAX);

 private:
  struct Entry {
    std::vector<Expr> symbols;
    std::uint64_t visited = 0;
  };
  struct Uses {
    std::vector<std::size_t> places;
    std::uint64_t visited = 0;
  };

  std::size_t count_;
  std::vector<Entry> entries_;  // The background comes last.
  std::unordered_map<Expr, Uses> uses_;
  std::uint64_t round_ = 0;
};

}  // namespace symshape::detail
