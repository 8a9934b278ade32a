#pragma once

#include <symshape/shape_env.hpp>
#include <unordered_map>

#include "expr/node.hpp"

namespace symshape::graph {

/// Rewrites a condition from the leaves up. Where the hints suggest that an atom is something
/// simpler, as `n // (n // 8)` is 8, and the facts prove it, that takes its place. PyTorch's sizes
/// are products of such atoms, and many small proofs succeed where one of the whole does not.
/// The facts must not shrink while it lives.
class AtomFolder {
 public:
  explicit AtomFolder(ShapeEnv& env) : env_(env) {}
  SymBool fold(SymBool condition);
  SymFloat fold(SymFloat value);

 private:
  detail::Expr fold(detail::Expr expr);
  detail::Expr fold_atom(detail::Expr atom);

  ShapeEnv& env_;
  std::unordered_map<detail::Expr, detail::Expr> folded_;
};

}  // namespace symshape::graph
