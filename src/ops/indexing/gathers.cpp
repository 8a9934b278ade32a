// Reading through an index, and searching for one.

#include <algorithm>

#include "ops/folds.hpp"
#include "ops/indexing/indexing.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {

Tensor index_select(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index) {
  const int64_t axis = op.axis(dim, self.rank());
  op.require(index.rank() <= 1, "index must be 0-d or 1-d, but is {}", index);
  require_index_dtype(op, index, "index");
  Dims sizes = self.sizes();
  if (sizes.empty()) {
    op.require(index.numel() == 1, "a 0-d tensor takes one index, not {}", index);
  } else {
    require_indexable(op, index, sizes[axis]);
    sizes[axis] = index.numel();
  }
  return op.empty(sizes, self.dtype());
}

Tensor gather(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index) {
  const int64_t axis = op.axis(dim, self.rank());
  // The kernel checks nothing about an empty index.
  const SymBool unused = is_empty(index.sizes());
  op.require(unused || index.dtype() == DType::int64 || index.dtype() == DType::int32,
             "index must have dtype int64 or int32, but is {}", index);
  const int64_t rank = std::max<int64_t>(self.rank(), 1);
  SymBool fits = std::max<int64_t>(index.rank(), 1) == rank;
  for (int64_t other = 0; other < rank && !fits.is(false); ++other) {
    const SymInt size = extent_along(self, other);
    fits = fits && (other == axis ? size > 0 : extent_along(index, other) <= size);
  }
  op.require(unused || fits,
             "index {} must have the rank of {}, and outside dimension {} fit in it", index, self,
             axis);
  return op.empty(index.sizes(), self.dtype());
}

namespace {

Value fold_index_select(ResultContext& op, const Tensor& self, int64_t dim, const Tensor& index) {
  const std::optional<Values> chosen = self.rank() > 0 ? contents(index) : std::nullopt;
  if (!chosen) return {};
  return picked_from(op, self, [&](Ints& position) {
    int64_t& place = position[op.axis(dim, self.rank())];
    place = constant_at(*chosen, place).value_or(-1);
    return true;
  });
}

Value fold_gather(ResultContext& op, const Tensor& self, int64_t dim, const Tensor& index) {
  const std::optional<Values> chosen = self.rank() > 0 ? contents(index) : std::nullopt;
  if (!chosen) return {};
  return picked_from(op, self, [&](Ints& position) {
    const int64_t place = place_of(index, position).value();
    position.resize(self.rank());
    position[op.axis(dim, self.rank())] = constant_at(*chosen, place).value_or(-1);
    return true;
  });
}

Tensor take(OpContext& op, const Tensor& self, const Tensor& index) {
  require_dtype(op, index, "index", DType::int64);
  require_indexable(op, index, self.numel());
  return op.empty(index.sizes(), self.dtype());
}

Tensor take_along_dim(OpContext& op, const Tensor& self, const Tensor& indices,
                      std::optional<int64_t> dim) {
  if (!dim) {
    return gather(op, view(op, self, {self.numel()}), 0, view(op, indices, {indices.numel()}));
  }
  op.require(self.rank() == indices.rank() && self.rank() > 0,
             "self and indices must have one rank, and not 0, but are {} and {}", self, indices);
  require_dtype(op, indices, "indices", DType::int64);
  const int64_t axis = op.axis(*dim, self.rank());
  Dims sizes = self.sizes();
  sizes[axis] = indices.sizes()[axis];
  Tensor result = op.empty(broadcast_sizes(op, sizes, indices.sizes()), self.dtype());
  require_indexable(op, result, self.sizes()[axis]);
  return result;
}

Tensor searchsorted(OpContext& op, const Tensor& sorted, const Tensor& self, bool out_int32,
                    bool right, std::optional<std::string_view> side, const Tensor& sorter) {
  if (side) require_choice(op, *side, {"left", "right"}, "side");
  op.require(!right || side != "left", "side is left, but right is True");
  op.require(sorted.rank() > 0, "sorted_sequence must not be 0-d");
  if (sorter.defined()) {
    require_dtype(op, sorter, "sorter", DType::int64);
    op.require(equal(sorter.sizes(), sorted.sizes()), "sorter {} must have the sizes of {}", sorter,
               sorted);
  }
  if (const int64_t batch = sorted.rank() - 1; batch > 0) {
    op.require(self.rank() == sorted.rank()
                   ? equal(self.sizes().slice(0, batch), sorted.sizes().slice(0, batch))
                   : false,
               "self {} and sorted_sequence {} may differ in their last size alone", self, sorted);
  }
  return op.empty(self.sizes(), out_int32 ? DType::int32 : DType::int64);
}

Tensor bucketize(OpContext& op, const Tensor& self, const Tensor& boundaries, bool out_int32) {
  op.require(boundaries.rank() == 1, "boundaries must be 1-d, but is {}", boundaries);
  return op.empty(self.sizes(), out_int32 ? DType::int32 : DType::int64);
}

Tensor histc(OpContext& op, const Tensor& self, SymInt bins, Scalar min, Scalar max) {
  require_domain(op, self.dtype(), Domain::floating, "self");
  op.require(bins > 0, "bins must be positive, but is {}", bins);
  op.require(min.as_float() <= max.as_float(), "min {} must not exceed max {}", min, max);
  return op.empty({bins}, self.dtype());
}

Tensor nonzero_static(OpContext& op, const Tensor& self, SymInt size) {
  op.require(size >= 0, "size must not be negative, but is {}", size);
  return op.empty({size, self.rank()}, DType::int64);
}

}  // namespace

void register_gather_rules(Registry& registry) {
  Family family(registry, "aten", {.saves = Saves::nothing, .always_saved = "index"});
  family.def("index_select", index_select)
      .out_same_dtype()
      .fold(fold_index_select)
      .overlap({.apart = "*", .before_resizing = true});
  family.def("gather", gather)
      .saves(Saves::inputs)
      .out_same_dtype()
      .fold(fold_gather)
      .overlap({.apart = "*", .apart_or_same = "index"});
  family.def("take", take).saves(Saves::inputs);
  family.def("take_along_dim", take_along_dim).saves(Saves::inputs).saved_for("indices", "");

  Family searching(registry, "aten", {.saves = Saves::nothing, .differentiable = 0});
  for (const std::string type : {"Tensor", "Scalar"}) {
    searching.def("searchsorted." + type + "(Tensor sorted_sequence, " + type +
                      " self, *, bool out_int32=False, bool right=False, str? side=None, Tensor? "
                      "sorter=None) -> Tensor",
                  searchsorted);
    searching.def(
        "bucketize." + type + "(" + type +
            " self, Tensor boundaries, *, bool out_int32=False, bool right=False) -> Tensor",
        bucketize);
  }
  searching.def("histc", histc);
  searching.def("nonzero_static", nonzero_static);
}

}  // namespace symshape::ops
