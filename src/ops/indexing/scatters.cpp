// Writing through an index or a mask.

#include <algorithm>

#include "ops/copy/copies.hpp"
#include "ops/indexing/indexing.hpp"

namespace symshape::ops {
namespace {

/// `source` is a tensor or a number.
Tensor scatter(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
               const Value& source) {
  const int64_t axis = op.axis(dim, self.rank());
  // The kernel checks no size against an empty index.
  const SymBool unused = is_empty(index.sizes());
  op.require(unused || index.dtype() == DType::int64 || index.dtype() == DType::int32,
             "index must have dtype int64 or int32, but is {}", index);
  const int64_t rank = std::max<int64_t>(index.rank(), 1);
  const auto fits_in = [&](const Tensor& tensor, int64_t free_axis) {
    SymBool fits = std::max<int64_t>(tensor.rank(), 1) == rank;
    for (int64_t other = 0; other < rank && !fits.is(false); ++other) {
      const SymInt size = extent_along(tensor, other);
      fits = fits && (other == free_axis ? size > 0 : extent_along(index, other) <= size);
    }
    return fits;
  };
  op.require(unused || fits_in(self, axis),
             "index {} must have the rank of {}, and outside dimension {} fit in it", index, self,
             axis);
  if (source.is_tensor()) {
    require_dtype(op, source.as_tensor(), "src", self.dtype());
    op.require(unused || fits_in(source.as_tensor(), -1),
               "index {} must have the rank of src {}, and fit in it", index, source);
  } else {
    require_fits(op, source, self.dtype(), "value", unused);
  }
  return op.empty(self.sizes(), self.dtype());
}

Tensor scatter_combining(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                         const Value& source, std::string_view reduce) {
  require_choice(op, reduce, {"add", "multiply"}, "reduce");
  return scatter(op, self, dim, index, source);
}

Tensor scatter_reduce(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index,
                      const Value& source, std::string_view reduce) {
  require_choice(op, reduce, {"sum", "prod", "mean", "amax", "amin", "max", "min"}, "reduce");
  return scatter(op, self, dim, index, source);
}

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

Tensor masked_scatter(OpContext& op, const Tensor& self, const Tensor& mask, const Tensor& source) {
  require_dtype(op, mask, "mask", DType::boolean);
  require_dtype(op, source, "source", self.dtype());
  return op.empty(broadcast_sizes(op, self.sizes(), mask.sizes()), self.dtype());
}

Tensor put(OpContext& op, const Tensor& self, const Tensor& index, const Tensor& source) {
  require_dtype(op, index, "index", DType::int64);
  require_dtype(op, source, "source", self.dtype());
  op.require(index.numel() == source.numel(),
             "index {} and source {} differ in their element count", index, source);
  require_indexable(op, index, self.numel());
  return clone(op, self);
}

void register_elementwise_scatters(Family& family) {
  const std::string head = "(Tensor self, int dim, Tensor index, ";
  family.def("scatter.src" + head + "Tensor src) -> Tensor", scatter).in_place().out_same_dtype();
  family.def("scatter.value" + head + "Scalar value) -> Tensor", scatter)
      .in_place()
      .out_same_dtype();
  family.def("scatter.reduce" + head + "Tensor src, *, str reduce) -> Tensor", scatter_combining)
      .in_place()
      .out_same_dtype();
  family
      .def("scatter.value_reduce" + head + "Scalar value, *, str reduce) -> Tensor",
           scatter_combining)
      .in_place()
      .out_same_dtype();
  family.def("scatter_add" + head + "Tensor src) -> Tensor", scatter)
      .in_place()
      .out_same_dtype()
      .saved_for("index", "src");
  family
      .def("scatter_reduce.two" + head +
               "Tensor src, str reduce, *, bool include_self=True) -> Tensor",
           scatter_reduce)
      .saves(Saves::inputs_and_outputs)
      .in_place()
      .out_same_dtype();
  family.def("masked_scatter", masked_scatter).in_place().overlap({});
  family.def("put", put).in_place().saved_for("source", "source").overlap(kApart);
}

void register_slice_scatters(Family& family) {
  const std::string head = "(Tensor self, int dim, Tensor index, Tensor source";
  family.def("index_add" + head + ", *, Scalar alpha=1) -> Tensor", index_add)
      .in_place()
      .out_same_dtype()
      .saved_for("index source", "source");
  family.def("index_copy" + head + ") -> Tensor", index_copy)
      .autocast(Autocast::widest)
      .in_place()
      .out_same_dtype()
      .saved_for("source", "source");
  family
      .def("index_reduce" + head + ", str reduce, *, bool include_self=True) -> Tensor",
           index_reduce)
      .saves(Saves::inputs_and_outputs)
      .in_place()
      .out_same_dtype();
  for (const std::string type : {"Scalar", "Tensor"}) {
    const std::string rest = " self, int dim, Tensor index, " + type + " value) -> Tensor";
    family.def("index_fill.int_" + type + "(Tensor" + rest, index_fill);
    family.def("index_fill_.int_" + type + "(Tensor(a!)" + rest + "(a!)", index_fill_in_place)
        .twin("aten.index_fill.int_" + type)
        .overlap({.apart = "index"});
  }
}

}  // namespace

void register_scatter_rules(Registry& registry) {
  Traits traits{.saves = Saves::nothing,
                .always_saved = "index mask",
                .overlap = {.apart = "*", .apart_or_same = "self"}};
  Family slices(registry, "aten", traits);
  register_slice_scatters(slices);
  traits.overlap.before_resizing = true;
  Family elements(registry, "aten", traits);
  register_elementwise_scatters(elements);
}

}  // namespace symshape::ops
