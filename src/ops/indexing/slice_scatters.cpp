// Writing whole slices through an index.

#include "ops/copy/copies.hpp"
#include "ops/indexing/indexing.hpp"

namespace symshape::ops {
namespace {

/// Requires that `source` holds a slice of `self` for each item of `index`.
void require_slices(OpContext& op, const Tensor& self, int64_t axis, const Tensor& index,
                    const Tensor& source) {
  op.require(index.rank() <= 1, "index must be 0-d or 1-d, but is {}", index);
  require_dtype(op, source, "source", self.dtype());
  Dims expected = self.rank() == 0 ? Dims{1} : self.sizes();
  expected[axis] = index.numel();
  op.require(equal(source.rank() == 0 ? Dims{1} : source.sizes(), expected),
             "source must have the sizes {} for self {} and index {}, but is {}", expected, self,
             index, source);
}

Tensor combine_slices(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                      const Tensor& source) {
  const int64_t axis = op.axis(dim, self.rank());
  require_index_dtype(op, index, "index");
  op.require(self.rank() == source.rank(), "self {} and source {} must have one rank", self,
             source);
  require_slices(op, self, axis, index, source);
  return op.empty(self.sizes(), self.dtype());
}

Tensor index_add(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                 const Tensor& source, Scalar alpha) {
  require_fits(op, alpha, self.dtype(), "alpha", is_empty(source.sizes()));
  // With more dimensions the kernel returns early from an empty tensor.
  if (self.rank() == 1) require_indexable(op, index, self.size(0));
  return combine_slices(op, self, dim, index, source);
}

Tensor index_reduce(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                    const Tensor& source, std::string_view reduce) {
  require_choice(op, reduce, {"prod", "mean", "amax", "amin"}, "reduce");
  require_indexable(op, index, extent_along(self, op.axis(dim, self.rank())));
  return combine_slices(op, self, dim, index, source);
}

Tensor index_copy(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                  const Tensor& source) {
  const int64_t axis = op.axis(dim, self.rank());
  require_dtype(op, index, "index", DType::int64);
  require_slices(op, self, axis, index, source);
  require_indexable(op, source, extent_along(self, axis));
  return op.empty(self.sizes(), self.dtype());
}

/// Like `fill_`, it may write to an expanded tensor.
Tensor index_fill_in_place(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                           Scalar value) {
  const int64_t axis = op.axis(dim, self.rank());
  require_dtype(op, index, "index", DType::int64);
  op.require(index.rank() <= 1, "index must be 0-d or 1-d, but is {}", index);
  if (value.is_tensor()) {
    op.require(value.as_tensor().rank() == 0, "value must be 0-d, but is {}", value);
  }
  const DType given = value.is_tensor() ? value.as_tensor().dtype() : dtype_of_number(value);
  op.require(is_complex(self.dtype()) || !is_complex(given), "{} cannot hold the complex value {}",
             self, value);
  require_fits(op, value, self.dtype(), "value");
  Dims filled = self.sizes();
  if (!filled.empty()) filled[axis] = index.numel();
  op.require(extent_along(self, axis) > 0 || is_empty(filled),
             "the index {} picks from an empty dimension of {}", index, self);
  return self;
}

Tensor index_fill(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                  Scalar value) {
  return clone(op, index_fill_in_place(op, self, dim, index, value));
}

Tensor add_by_scattering(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                         const Tensor& source, Scalar alpha) {
  const Tensor addends = in_dtype(c, scaled(c, source, alpha), self.dtype());
  return aten::scatter_add(c, self, dim, spread_index(c, self, dim, index), addends);
}

Tensor copy_by_scattering(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                          const Tensor& source) {
  return aten::scatter_src(c, self, dim, spread_index(c, self, dim, index), source);
}

Tensor reduce_by_scattering(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                            const Tensor& source, Unused reduce, Unused include_self) {
  const Tensor places = spread_index(c, self, dim, index);
  return aten::scatter_reduce_two(c, self, dim, places, source, reduce, include_self);
}

Tensor fill_by_mask(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                    Scalar value) {
  const int64_t axis = c.axis(dim, self.rank());
  const Tensor unmarked = blank(c, {extent_along(self, axis)}, DType::boolean);
  const Tensor marked = aten::index_put(c, unmarked, {index}, aten::new_ones(c, unmarked, {}));
  Dims line(self.rank(), 1);
  if (self.rank() > 0) line[axis] = self.size(axis);
  const Tensor filler = in_dtype(c, as_operand(c, value, self), self.dtype());
  return aten::where_self(c, reshaped(c, marked, line), filler, self);
}

void give_slices(TransposeContext& c, int64_t dim, const Tensor& index, const Tensor& source,
                 const Value& factor) {
  if (!c.is_linear(source)) return;
  const Tensor slices =
      reshaped(c, aten::index_select(c, c.cotangent(), dim, index), source.sizes());
  c.give(source, scaled(c, slices, factor));
}

void transpose_index_add(TransposeContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                         const Tensor& source, Scalar alpha) {
  c.give(self, c.cotangent());
  give_slices(c, dim, index, source, conj_of(c, alpha));
}

void give_unwritten(TransposeContext& c, const Tensor& self, int64_t dim, const Tensor& index) {
  if (c.is_linear(self)) c.give(self, aten::index_fill_int_Scalar(c, c.cotangent(), dim, index, 0));
}

void transpose_index_copy(TransposeContext& c, const Tensor& self, int64_t dim, const Tensor& index,
                          const Tensor& source) {
  give_unwritten(c, self, dim, index);
  give_slices(c, dim, index, source, 1);
}

Definition define_slice_scatter(Definition scatter) {
  return scatter.in_place().out_same_dtype().overlap(kScattered).batch(batch_indexed_slices);
}

}  // namespace

void register_slice_scatter_rules(Registry& registry) {
  Family family(registry, "aten");
  define_slice_scatter(family.def("index_add", index_add))
      .transpose(transpose_index_add)
      .decomposition(add_by_scattering);
  define_slice_scatter(family.def("index_copy", index_copy))
      .transpose(transpose_index_copy)
      .decomposition(copy_by_scattering);
  define_slice_scatter(family.def("index_reduce", index_reduce))
      .decomposition(reduce_by_scattering);
  for (const std::string type : {"Scalar", "Tensor"}) {
    family.def("index_fill.int_" + type, index_fill).decomposition(fill_by_mask);
    family.def("index_fill_.int_" + type, index_fill_in_place)
        .twin("aten.index_fill.int_" + type)
        .overlap({.apart = "index"});
  }
}

}  // namespace symshape::ops
