#pragma once

#include <cstddef>

#include "expr/arena.hpp"

// Each step of a running sum is a node, so flat sums would take quadratic memory. A long one holds
// its older terms in groups instead, as a counter holds its units in digits. Equal sums may then be
// different nodes, but their difference opens the groups, and cancels.

namespace symshape::detail {

/// A sum without groups stays flat up to this many terms.
inline constexpr std::size_t kMaxFlatTerms = 512;
/// Beside a group, this many terms make the next.
inline constexpr std::size_t kTermsInGroup = 8;

Expr with_groups(Arena& arena, Expr sum);

/// `integer`, in a form to which more terms can be added cheaply.
inline Expr as_running_sum(Arena& arena, Expr integer) {
  const bool is_long = integer->weight > kMaxFlatTerms && integer->kind == Kind::sum;
  return is_long ? with_groups(arena, integer) : integer;
}

}  // namespace symshape::detail
