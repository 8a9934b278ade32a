#include "ops/quantisation/grids.hpp"

namespace symshape::ops {
namespace {

Term detached(In x) { return {"aten.detach", {x}}; }

}  // namespace

Term along_channels(In vector, int64_t axis, int64_t rank) {
  Dims sizes(rank - axis, 1);
  sizes[0] = vector->numel();
  return fn::reshape(vector, sizes);
}

Term nearest_level(In x, const QuantisationGrid& grid) {
  return Term("aten.round", {x * (1.0 / grid.scale)}) + grid.zero_point;
}

Term is_on_grid(In level, const QuantisationGrid& grid) {
  return level >= grid.min && level <= grid.max;
}

Term snapped(In x, const QuantisationGrid& grid, In passes) {
  const Term level = nearest_level(x, grid);
  const Term value = (fn::clamp(level, grid.min, grid.max) - grid.zero_point) * grid.scale;
  return detached(value) + fn::where(passes, x - detached(x), 0);
}

Term snapped(In x, const QuantisationGrid& grid) {
  return snapped(x, grid, is_on_grid(nearest_level(x, grid), grid));
}

Term derivative_only(In x, In slope) { return (x - detached(x)) * detached(slope); }

}  // namespace symshape::ops
