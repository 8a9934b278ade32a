#pragma once

#include "ops/term.hpp"

namespace symshape::ops {

/// The numbers `(q - zero_point) * scale`, for the integers `q` from `min` to `max`.
struct QuantisationGrid {
  Term scale;
  Term zero_point;
  Term min;
  Term max;
};

/// A vector with one item for each channel, such that it broadcasts along `axis` of `rank`.
Term along_channels(In vector, int64_t axis, int64_t rank);

/// The `q` nearest to `x`, before it is clamped.
Term nearest_level(In x, const QuantisationGrid& grid);
Term is_on_grid(In level, const QuantisationGrid& grid);
/// The number of the grid nearest to `x`. Its derivative is 1 where `passes`, and else 0.
Term snapped(In x, const QuantisationGrid& grid, In passes);
/// The same, with a derivative where `x` is in range.
Term snapped(In x, const QuantisationGrid& grid);
/// Zeros, whose derivative by `x` is `slope`.
Term derivative_only(In x, In slope);

}  // namespace symshape::ops
