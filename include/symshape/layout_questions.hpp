#pragma once

#include <cstdint>
#include <optional>
#include <symshape/export.hpp>
#include <symshape/layout.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/tensor.hpp>

// Questions about layouts. A `known` form never records anything. A `guard` form first tries what
// is known, and else answers from the hints with a guard. No answer depends on the stride of a
// dimension of size 1. Of a layout that is not `promised` nothing is known, and a `guard` form that
// must answer throws `unsupported`.

namespace symshape {

/// An empty tensor has them as PyTorch says: it is contiguous and dense, but channels-last only by
/// its strides.
enum class LayoutProperty : std::uint8_t {
  contiguous,
  channels_last,
  channels_last_3d,
  dense,         ///< Without gaps or overlap, in some order of the dimensions.
  fits_32_bits,  ///< It has fewer than 2^31 elements, and from first to last they span fewer.
};

SYMSHAPE_API Truth known(ShapeEnv& env, const Layout& layout, LayoutProperty property);
/// Throws `DataDependentError` if unbacked symbols leave it open.
SYMSHAPE_API bool guard(ShapeEnv& env, const Layout& layout, LayoutProperty property);

/// The dimensions, outermost first, so that the strides of those longer than 1 never increase.
/// Where several orders will do, earlier dimensions come first. None if no order is proved.
SYMSHAPE_API std::optional<Ints> known_stride_order(ShapeEnv& env, const Layout& layout);
/// Throws `DataDependentError` if unbacked symbols leave it open.
SYMSHAPE_API Ints guard_stride_order(ShapeEnv& env, const Layout& layout);

/// Whether two elements lie at one place. That is hard in general, so the answer for interleaved
/// dimensions may be `unknown` even in the form that guards, which then records nothing.
SYMSHAPE_API Truth known_overlap(ShapeEnv& env, const Layout& layout);
SYMSHAPE_API Truth guard_overlap(ShapeEnv& env, const Layout& layout);

/// Whether some byte belongs to both tensors, likewise. It is `unknown` for one without a storage.
SYMSHAPE_API Truth known_overlap(ShapeEnv& env, const Tensor& a, const Tensor& b);
SYMSHAPE_API Truth guard_overlap(ShapeEnv& env, const Tensor& a, const Tensor& b);

}  // namespace symshape
