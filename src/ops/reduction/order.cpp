// Operators that compare elements along dimensions: extremes, ranks and sorting.

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Tensors with_indices(OpContext& op, const Tensor& values) {
  return {values, op.empty_strided(values.layout(), DType::int64)};
}

Tensor amax(OpContext& op, const Tensor& self, const Ints& dims, bool keepdim) {
  const AxisSet axes = reduced_axes(op, self, dims);
  require_elements(op, self, axes);
  return reduce(op, self, axes, keepdim, self.dtype());
}

Tensor max_all(OpContext& op, const Tensor& self) { return amax(op, self, {}, false); }

Tensors max_along(OpContext& op, const Tensor& self, int64_t dim, bool keepdim) {
  require_domain(op, self.dtype(), Domain::ordered, "self");
  return with_indices(op, amax(op, self, {dim}, keepdim));
}

Tensors aminmax(OpContext& op, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  const Tensor least = amax(op, self, dim ? Ints{*dim} : Ints{}, keepdim);
  return {least, op.empty(least.sizes(), least.dtype())};
}

Tensor argmax(OpContext& op, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  require_domain(op, self.dtype(), Domain::real, "self");
  const AxisSet axes = reduced_axes(op, self, dim ? Ints{*dim} : Ints{});
  require_elements(op, self, axes);
  return reduce(op, self, axes, keepdim, DType::int64);
}

/// The median of no elements is NaN.
Tensor median_all(OpContext& op, const Tensor& self) { return op.empty({}, self.dtype()); }

Tensors median(OpContext& op, const Tensor& self, int64_t dim, bool keepdim) {
  return with_indices(op, amax(op, self, {dim}, keepdim));
}

Tensors kthvalue(OpContext& op, const Tensor& self, SymInt k, int64_t dim, bool keepdim) {
  op.require(k >= 1 && k <= extent_along(self, op.axis(dim, self.rank())),
             "k is {}, which is out of range for dimension {} of {}", k, dim, self);
  return median(op, self, dim, keepdim);
}

Tensors topk(OpContext& op, const Tensor& self, SymInt k, int64_t dim) {
  require_domain(op, self.dtype(), Domain::real, "self");
  const int64_t axis = op.axis(dim, self.rank());
  op.require(k >= 0 && k <= extent_along(self, axis),
             "k is {}, which is out of range for dimension {} of {}", k, dim, self);
  Dims sizes = self.sizes();
  if (!sizes.empty()) sizes[axis] = k;
  return with_indices(op, op.empty(sizes, self.dtype()));
}

Tensors cummax(OpContext& op, const Tensor& self, int64_t dim) {
  // The kernel does not look at `dim` if there are no elements.
  const int64_t rank = std::max<int64_t>(self.rank(), 1);
  op.require((dim >= -rank && dim < rank) || is_empty(self.sizes()),
             "dimension {} is out of range for {}", dim, self);
  return with_indices(op, op.empty(self.sizes(), self.dtype()));
}

Tensors sort(OpContext& op, const Tensor& self, int64_t dim) {
  require_domain(op, self.dtype(), Domain::ordered, "self");
  op.axis(dim, self.rank());
  return with_indices(op, op.empty_strided(like_layout(op, self.layout()), self.dtype()));
}

Tensors stable_sort(OpContext& op, const Tensor& self, Unused, int64_t dim) {
  return sort(op, self, dim);
}

Tensor argsort(OpContext& op, const Tensor& self, int64_t dim) { return sort(op, self, dim)[1]; }

Tensor stable_argsort(OpContext& op, const Tensor& self, Unused, int64_t dim) {
  return argsort(op, self, dim);
}

Tensor msort(FormulaContext& c, const Tensor& self) { return aten::sort(c, self, 0)[0]; }

void register_values(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::along_dims, .saves = Saves::inputs_and_outputs});
  for (const std::string name : {"max", "min"}) {
    family.def(name + "(Tensor self) -> Tensor", max_all).batching(Batching::general);
    family.def("a" + name + "(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", amax)
        .out_same_dtype();
    family.def("arg" + name + "(Tensor self, int? dim=None, bool keepdim=False) -> Tensor", argmax)
        .saves(Saves::nothing)
        .out_same_dtype();
  }
  family.def("aminmax", aminmax).out_same_dtype().overlap(kIterated);
  family.def("median", median_all).batching(Batching::general);
  family.def("nanmedian", median_all).batching(Batching::general);
  family.def("msort", msort).batching(Batching::general).saves(Saves::nothing);
  family.def("argsort", argsort).saves(Saves::nothing);
  family.def("argsort.stable", stable_argsort).saves(Saves::nothing);
}

void register_values_with_indices(Registry& registry) {
  // Most of their gradients need the indices alone.
  Family family(registry, "aten",
                {.batching = Batching::along_dims,
                 .saves = Saves::nothing,
                 .differentiable = 0b01,
                 .saved_results = kLaterResults,
                 .overlap = kIterated});
  const auto def = [&](std::string_view name, auto rule) {
    return family.def(name, rule).out_same_dtype();
  };
  def("max.dim", max_along);
  def("min.dim", max_along);
  def("median.dim", median);
  def("nanmedian.dim", median);
  def("mode", median);
  def("kthvalue", kthvalue);
  def("topk", topk);
  def("cummax", cummax).saves(Saves::inputs).overlap({});
  def("cummin", cummax).saves(Saves::inputs).overlap({});
  def("sort", sort);
  def("sort.stable", stable_sort);
}

}  // namespace

void register_order_rules(Registry& registry) {
  register_values(registry);
  register_values_with_indices(registry);
}

}  // namespace symshape::ops
