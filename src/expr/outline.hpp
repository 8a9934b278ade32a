#pragma once

#include <span>
#include <string_view>
#include <symshape/sym_kind.hpp>
#include <vector>

#include "expr/arena.hpp"

// Between canonical form and the operations that a person writes, or a compiler emits.

namespace symshape::detail {

struct Outline {
  SymKind kind;
  std::vector<Expr> operands;
};

/// The outermost operation of `expr`. Taking operands again and again ends at leaves.
Outline outline(Arena& arena, Expr expr);
/// The inverse of `outline`. Throws `invalid_argument` for operands of the wrong number or type.
Expr assemble(Arena& arena, SymKind kind, std::span<const Expr> operands);
/// Throws `invalid_argument` if there is none.
SymKind kind_named(std::string_view name);

}  // namespace symshape::detail
