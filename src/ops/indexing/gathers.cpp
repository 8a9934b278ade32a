// Reading through an index.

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
  // An `out` that is resized follows the index.
  if (given_out(op).defined()) return elementwise(op, {index}, self.dtype());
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

Tensor take_by_index(FormulaContext& c, const Tensor& self, const Tensor& index) {
  return aten::index(c, flattened(c, self), {index});
}

Tensor take_by_gather(FormulaContext& c, const Tensor& self, const Tensor& indices,
                      std::optional<int64_t> dim) {
  if (!dim) {
    const Tensor flat = flattened(c, self);
    return aten::gather(c, flat, 0, flattened(c, indices));
  }
  const Dims picked = take_along_dim(c, self, indices, dim).sizes();
  Dims source = picked;
  const SymInt extent = source[c.axis(*dim, self.rank())] = self.size(*dim);
  const Tensor from_start = aten::remainder_Scalar(c, indices, max(extent, 1));
  const Tensor places = stretched_to(c, from_start, picked);
  return aten::gather(c, stretched_to(c, self, source), *dim, places);
}

void transpose_index_select(TransposeContext& c, const Tensor& self, int64_t dim,
                            const Tensor& index) {
  c.give(self, aten::index_add(c, zeros_for(c, self), dim, index, c.cotangent()));
}

void transpose_gather(TransposeContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                      bool sparse_grad) {
  if (sparse_grad) c.unsupported("a sparse gradient is not modelled");
  c.give(self, aten::scatter_add(c, zeros_for(c, self), dim, index, c.cotangent()));
}

Tensor select_by_gather(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index) {
  return aten::gather(c, self, dim, spread_index(c, self, dim, index));
}

/// A shared source stays one, so that its gradient is no larger than it is.
Value batch_index_select(BatchContext& batch, const Tensor& self, int64_t dim,
                         const Tensor& index) {
  if (batch.is_batched(self) || self.rank() == 0)
    return batch_indexed_slices(batch, self, dim, index);
  const Tensor all = flattened(batch, batch.whole(index));
  return unfolded(batch, aten::index_select(batch, self, dim, all), dim);
}

}  // namespace

void register_gather_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("index_select", index_select)
      .out_same_dtype()
      .fold(fold_index_select)
      .overlap(kPicked)
      .transpose(transpose_index_select)
      .batch(batch_index_select)
      .decomposition(select_by_gather);
  family.def("gather", gather)
      .out_same_dtype()
      .fold(fold_gather)
      .overlap({.apart = "*", .apart_or_same = "index"})
      .transpose(transpose_gather)
      .batch(batch_indexed_elements);
}

void register_seldom_gather_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("take", take).overlap(kPicked).out_same_dtype().decomposition(take_by_index);
  family.def("take_along_dim", take_along_dim)
      .overlap({.apart = "*", .apart_or_same = "indices"})
      .out_same_dtype()
      .decomposition(take_by_gather);
}

}  // namespace symshape::ops
