#pragma once

#include <symshape/op_context.hpp>

// Eager lays a result out by sorting its operands' strides, and sizes of 1 make ties in that sort.
// So the layouts here are worked out for the *generic* case, in which no symbolic size is 0 or 1.
// Their callers know when such a result holds in the other cases too, and guard when it does not.

namespace symshape::detail {

/// The key of a stride of 0, which has no say in a sort.
inline constexpr std::int64_t kNoKey = -1;

/// How a layout's strides compare in the generic case.
struct StrideOrder {
  /// Numbers that compare as the strides do.
  Ints keys;
  /// Whether each size is the constant 1.
  InlineVector<bool> unit;
  /// The other dimensions that have a key, outermost first.
  Ints chain;
  /// Whether those have distinct strides. Then any that shrink to 1 leave the rest in order.
  bool strict = true;
  bool dense = true;
  /// Where `dense` is right.
  SymBool dense_when = true;
  /// Where the keys of unit dimensions are right.
  SymBool exact = true;

  /// Whether `chain` is in the order of `format`.
  bool follows(MemoryFormat format) const;
  /// Whether a sort by these keys, of unit dimensions too, moves nothing.
  bool is_row_major() const;
};

/// Guards on the order of strides only where their form does not show it. The layout is not empty
/// at the hints.
StrideOrder stride_order(OpContext& op, const Layout& layout);

/// `sizes`, with a guard and a constant for each that is 0 or 1 at the hints. That makes the hints
/// a generic case.
Dims settled(OpContext& op, const Dims& sizes);

/// Whether these are the very strides of a new tensor in `format`, for sizes of 1 too.
bool has_standard_strides(OpContext& op, const Layout& layout, MemoryFormat format);

/// That no symbolic size is 1.
SymBool is_generic(OpContext& op, const Dims& sizes);

}  // namespace symshape::detail
