#pragma once

#include <functional>
#include <optional>
#include <symshape/op_context.hpp>

// A layout can depend on whether a size is 0, 1 or more, and no guard can ask that of a size
// without a hint. So each case is worked out in a scope of its own, and the strides are merged.

namespace symshape::detail {

bool has_unbacked(const OpContext& op, const Dims& sizes);

/// What `compute` gives, which is a new layout of `sizes`. Where that cannot decide a question,
/// the cases of the unbacked ones among `watched` are told apart.
Layout layout_by_cases(OpContext& op, const Dims& sizes, const Dims& watched,
                       const std::function<Layout()>& compute);

/// What `compute` gives where `condition` holds and where it does not, both of which may be.
Layout layout_either_way(OpContext& op, const Dims& sizes, SymBool condition,
                         const std::function<Layout()>& compute);

/// A condition that the strides of `layout` choose by, that its sizes do not, and that is open.
std::optional<SymBool> open_choice(OpContext& op, const Layout& layout);

}  // namespace symshape::detail
