#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>

// Builds expressions without consulting facts or recording anything, as an analysis must.
//
// Nothing checks that a division has a value, so a result, and every answer about it, is right
// only where it has one: `n // n` is 1. Protect it as a program would:
// `select(d == 0, 0, unchecked::floordiv(a, d))`. An operation that can have no value, such as a
// division by the constant 0, is an error of kind `arithmetic`.

namespace symshape {

/// The inverse of `kind` and `operands`. Constants may pass 64 bits. Throws `invalid_argument` for
/// a leaf's kind, and for operands of the wrong number or type.
SYMSHAPE_API SymValue build(ShapeEnv& env, SymKind kind, std::span<const SymValue> operands);
inline SymValue build(ShapeEnv& env, SymKind kind, std::initializer_list<SymValue> operands) {
  return build(env, kind, std::span(operands.begin(), operands.size()));
}
/// The same by the name of a kind, or of an operation that is made from kinds: `gt` and `ge`, and
/// on two integers `ceildiv`, `truncdiv`, `truncmod` and `shift_left`.
SYMSHAPE_API SymValue build(ShapeEnv& env, std::string_view operation,
                            std::span<const SymValue> operands);

/// The operations on integers that otherwise `check` their operands. Apart from a `select` by a
/// parsed condition that may have no value, the others of sym.hpp record nothing.
namespace unchecked {
SYMSHAPE_API SymInt floordiv(SymInt a, SymInt b);
SYMSHAPE_API SymInt ceildiv(SymInt a, SymInt b);
SYMSHAPE_API SymInt mod(SymInt a, SymInt b);
SYMSHAPE_API SymInt truncdiv(SymInt a, SymInt b);
SYMSHAPE_API SymInt truncmod(SymInt a, SymInt b);
SYMSHAPE_API SymInt pow(SymInt base, SymInt exponent);
SYMSHAPE_API SymInt shift_left(SymInt a, SymInt count);
SYMSHAPE_API SymInt shift_right(SymInt a, SymInt count);
}  // namespace unchecked

}  // namespace symshape
