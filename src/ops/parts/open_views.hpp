#pragma once

#include <symshape/op_context.hpp>

// Views whose existence depends on sizes without hints, so that no guard can settle it.

namespace symshape::detail {

/// `layout` is that of the view where `exists` holds.
struct PossibleView {
  Layout layout;
  SymBool exists;
};

/// `view_layout`, with the condition in place of "none" where that is open.
PossibleView possible_view(OpContext& op, const Layout& layout, const Dims& sizes);

/// Just where `layout` can be seen with the resolved `sizes`. It asks nothing.
SymBool view_exists(OpContext& op, const Layout& layout, const Dims& sizes);
/// Where `sizes` only divide the dimensions of `from`, which any strides allow.
SymBool only_splits(OpContext& op, const Dims& from, const Dims& sizes);

/// The view of `layout` with `sizes`, by expressions that need no guard.
PossibleView open_view(OpContext& op, const Layout& layout, const Dims& sizes);

/// A new tensor like `source` that may be `view` of it, and else has the layout `copied`.
Tensor view_or_copy(const Tensor& source, const PossibleView& view, Layout copied);
/// The same, where nothing says which it is, as the strides of `source` are not promised.
Tensor view_or_copy(const Tensor& source, const Layout& likely);

}  // namespace symshape::detail
