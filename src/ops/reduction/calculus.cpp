// Integrals and derivatives of sampled functions.

#include <algorithm>

#include "ops/operand_checks.hpp"
#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Term all_but_first(In x, int64_t axis) { return fn::slice(x, axis, 1); }
Term all_but_last(In x, int64_t axis) { return fn::slice(x, axis, 0, -1); }
Term steps_along(In x, int64_t axis) { return all_but_first(x, axis) - all_but_last(x, axis); }

/// A vector, such that it lies along `axis` of `rank`.
Term lying_along(In vector, int64_t axis, int64_t rank) {
  Dims sizes(rank, 1);
  sizes[axis] = vector->size(0);
  return fn::reshape(vector, sizes);
}

/// Twice the area of each trapezoid. `spacing` is a number, or the places of the samples.
Term doubled_areas(FormulaContext& c, In y, In spacing, int64_t axis) {
  require_domain(c, y->dtype(), Domain::number, "y");
  const Term heights = all_but_last(y, axis) + all_but_first(y, axis);
  if (!spacing.known().is_tensor()) {
    require_domain(c, dtype_of_number(spacing.known()), Domain::real, "dx");
    return heights * spacing.known().as_float();
  }
  require_domain(c, spacing->dtype(), Domain::number, "x");
  if (spacing->rank() == 1) {
    require_numel(c, spacing.operand(), "x", y->size(axis));
    return heights * steps_along(lying_along(spacing, axis, y->rank()), axis);
  }
  const Dims padding(std::max<int64_t>(y->rank() - spacing->rank(), 0), 1);
  return heights * steps_along(fn::reshape(spacing, joined(padding, spacing->sizes())), axis);
}

Tensor trapezoid(FormulaContext& c, In y, In spacing, int64_t dim) {
  require_rank(c, y.operand(), "y", 1, kAnyRank);
  const int64_t axis = c.axis(dim, y->rank());
  if (guard_corner(c, y->size(axis) == 0)) {
    Dims sizes = y->sizes();
    sizes.erase_at(axis);
    return fn::filled(sizes, 0, y->dtype()).tensor(c);
  }
  return (fn::sum(doubled_areas(c, y, spacing, axis), Ints{axis}) / 2).tensor(c);
}

Tensor cumulative_trapezoid(FormulaContext& c, In y, In spacing, int64_t dim) {
  require_rank(c, y.operand(), "y", 1, kAnyRank);
  const int64_t axis = c.axis(dim, y->rank());
  return (fn::cumsum(doubled_areas(c, y, spacing, axis), axis) / 2).tensor(c);
}

/// At each sample, the slope of the parabola through it and its neighbours. At the ends that of
/// the nearest line or, for `edge_order` 2, of the nearest parabola.
Tensor slopes_along(FormulaContext& c, In self, In spacing, int64_t axis, int64_t edge_order) {
  const SymInt count = self->size(axis);
  c.require(count > edge_order, "dimension {} of {} needs {} samples", axis, self.known(),
            edge_order + 1);
  const auto part = [&](In x, SymInt start, SymInt length) {
    return fn::slice(x, axis, start, start + length);
  };
  const bool is_even = !spacing.known().is_tensor();
  Term widths = spacing;
  if (!is_even) {
    require_sizes(c, spacing.operand(), "each spacing", {count});
    widths = fn::cast(steps_along(lying_along(spacing, axis, self->rank()), axis),
                      to_inexact(spacing->dtype()));
  }
  const Term slopes = steps_along(self, axis) / widths;
  // How far the slope turns over `length` intervals from `start`, before their shared samples, or
  // after them.
  const auto turn = [&](SymInt start, SymInt length, int after) {
    const Term change = part(slopes, start + 1, length) - part(slopes, start, length);
    if (is_even) return change / 2;
    return change * part(widths, start + after, length) /
           (part(widths, start, length) + part(widths, start + 1, length));
  };
  const Term inner = part(slopes, 0, count - 2) + turn(0, count - 2, 0);
  Term first = part(slopes, 0, 1);
  Term last = part(slopes, count - 2, 1);
  if (edge_order == 2) {
    first = first - turn(0, 1, 0);
    last = last + turn(count - 3, 1, 1);
  }
  return fn::cat(fn::listed({first, inner, last}), axis).tensor(c);
}

/// `spacing` is none, one number for all dimensions, or a list with an item for each.
Tensors gradient_along(FormulaContext& c, In self, const Value& spacing, const Value& dims,
                       int64_t edge_order) {
  c.require(self->dtype() != DType::uint8, "self must not be uint8");
  c.require(edge_order == 1 || edge_order == 2, "edge_order must be 1 or 2, but is {}", edge_order);
  Ints axes;
  for (int64_t axis = 0; dims.is_none() && axis < self->rank(); ++axis) axes.push_back(axis);
  for (const Value& dim : dims.is_none() ? Values() : flatten(dims)) {
    axes.push_back(c.axis(c.env().guard(dim.as_int()), self->rank()));
  }
  [[maybe_unused]] const AxisSet distinct(c, axes, self->rank());
  c.require(!spacing.is_list() || spacing.as_list().size() == axes.size(),
            "spacing must have an item for each of the dimensions {}", axes);
  Tensors results;
  for (const int64_t axis : axes) {
    const Value own = spacing.is_list() ? spacing.as_list()[results.size()] : spacing;
    results.push_back(slopes_along(c, self, own.is_none() ? 1 : own, axis, edge_order));
  }
  return results;
}

Tensors unit_gradient(FormulaContext& c, In self, const Value& dims, int64_t edge_order) {
  return gradient_along(c, self, {}, dims, edge_order);
}

}  // namespace

void register_calculus_rules(Registry& registry) {
  Family family(registry, "aten");
  for (const std::string overload : {".x", ".dx"}) {
    family.def("trapezoid" + overload, trapezoid);
    family.def("trapz" + overload, trapezoid);
    family.def("cumulative_trapezoid" + overload, cumulative_trapezoid);
  }
  family.def("gradient.array", unit_gradient);
  for (const std::string overload : {"scalarint", "scalararray", "scalarrayint", "scalarrayarray",
                                     "tensorarrayint", "tensorarray"}) {
    family.def("gradient." + overload, gradient_along);
  }
}

}  // namespace symshape::ops
