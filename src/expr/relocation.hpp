#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "expr/arena.hpp"

namespace symshape::detail {

/// Copies some of an arena's nodes into an empty one. They keep their order, and so their form.
class Relocation {
 public:
  explicit Relocation(const Arena& from);

  /// All the nodes of the old arena, by id.
  std::span<const Expr> nodes() const { return old_; }
  /// Keeps `node` and all below it. Returns about how many bytes that adds.
  std::size_t keep(Expr node);
  void copy_to(Arena& to);
  /// The copy of `node`, or null if it was not kept.
  Expr operator()(Expr node) const { return new_[node->id]; }

 private:
  std::vector<Expr> old_;
  std::vector<Expr> new_;  // Until the copy, a kept node stands for itself.
};

}  // namespace symshape::detail
