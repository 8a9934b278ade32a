// Views that reorder, add, drop or stretch dimensions.

#include <utility>

#include "ops/view/families.hpp"
#include "tensor/possible_aliases.hpp"

namespace symshape::ops {
namespace {

/// The dimensions that `dims` name, of which none may come twice.
InlineVector<bool> chosen_dims(OpContext& op, const Ints& dims, int64_t rank) {
  InlineVector<bool> chosen(rank > 0 ? rank : 1, false);
  for (const int64_t dim : dims) {
    op.require(!std::exchange(chosen[op.axis(dim, rank)], true), "dimension {} comes twice in {}",
               dim, dims);
  }
  return chosen;
}

Tensor transpose_matrix(OpContext& op, const Tensor& self) {
  op.require(self.rank() <= 2, "the tensor must have at most 2 dimensions");
  return transpose(op, self, 0, -1);
}

Tensor transpose_last(OpContext& op, const Tensor& self) {
  op.require(self.rank() != 1, "the tensor must be a matrix or a batch of matrices");
  return self.rank() == 0 ? self : transpose(op, self, -2, -1);
}

Tensor adjoint(OpContext& op, const Tensor& self) {
  Tensor result = transpose_last(op, self);
  if (!is_complex(self.dtype())) return result;
  result = result.view(result.layout());
  result.set(TensorFlag::conj, !self.has(TensorFlag::conj));
  return result;
}

Tensor adjoint_of_matrix(OpContext& op, const Tensor& self) {
  op.require(self.rank() == 0 || self.rank() == 2, "the tensor must be a matrix");
  return adjoint(op, self);
}

Tensor reverse_dims(OpContext& op, const Tensor& self) {
  Ints dims;
  for (int64_t d = self.rank() - 1; d >= 0; --d) dims.push_back(d);
  return permute(op, self, dims);
}

Tensor move_dims(OpContext& op, const Tensor& self, const Ints& source, const Ints& destination) {
  const int64_t rank = self.rank();
  op.require(source.size() == destination.size(), "source {} and destination {} differ in length",
             source, destination);
  const auto moved = chosen_dims(op, source, rank);
  const auto taken = chosen_dims(op, destination, rank);
  if (rank == 0) return self.view(self.layout());
  Ints order(rank);
  for (std::size_t i = 0; i < source.size(); ++i) {
    order[op.axis(destination[i], rank)] = op.axis(source[i], rank);
  }
  for (int64_t place = 0, next = 0; place < rank; ++place) {
    if (taken[place]) continue;
    while (moved[next]) ++next;
    order[place] = next++;
  }
  return permute(op, self, order);
}

Tensor drop_units(OpContext& op, const Tensor& self, const InlineVector<bool>& chosen) {
  Layout layout = self.layout();
  for (int64_t d = self.rank() - 1; d >= 0; --d) {
    if (chosen[d] && op.guard(layout.sizes[d] == 1)) layout.erase(d);
  }
  return self.view(std::move(layout));
}

Tensor squeeze_all(OpContext& op, const Tensor& self) {
  return drop_units(op, self, InlineVector<bool>(self.rank(), true));
}

Tensor squeeze_dims(OpContext& op, const Tensor& self, const Ints& dims) {
  return drop_units(op, self, chosen_dims(op, dims, self.rank()));
}

Tensor expand_as(OpContext& op, const Tensor& self, const Tensor& other) {
  return expand(op, self, other.sizes());
}

Tensors broadcast_tensors(OpContext& op, const Tensors& tensors) {
  const Dims sizes = broadcast_sizes(op, tensors);
  Tensors results;
  for (const Tensor& tensor : tensors) {
    op.require(tensor.defined(), "the list holds an undefined tensor");
    const SymBool fits = equal(tensor.sizes(), sizes);
    results.push_back(op.env().guard_or(fits, false) ? tensor : expand(op, tensor, sizes));
    if (results.back() != tensor && op.env().guard_or(fits, true)) {
      detail::note_possibly_same(results.back(), tensor, fits);
    }
  }
  return results;
}

Tensor expand_like(FormulaContext& c, const Tensor& self, const Tensor& other) {
  return aten::expand(c, self, other.sizes());
}

Tensors broadcast_by_expanding(FormulaContext& c, Tensors tensors) {
  const Dims sizes = broadcast_sizes(c, tensors);
  for (Tensor& tensor : tensors) {
    if (!c.proves(equal(tensor.sizes(), sizes))) tensor = aten::expand(c, tensor, sizes);
  }
  return tensors;
}

Tensors meshgrid_indexed(FormulaContext& c, const Tensors& tensors, std::string_view indexing) {
  c.require(!tensors.empty(), "the list of tensors is empty");
  c.require(indexing == "ij" || indexing == "xy", "indexing must be ij or xy, not {}", indexing);
  const auto axis_of = [&](std::size_t i) {
    return indexing == "xy" && tensors.size() > 1 && i < 2 ? 1 - i : i;
  };
  Dims grid(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    c.require(tensors[i].defined() && tensors[i].rank() <= 1, "tensor {} is no vector", i);
    c.require(tensors[i].dtype() == tensors[0].dtype(), "the tensors must have one dtype");
    grid[axis_of(i)] = tensors[i].numel();
  }
  Tensors results;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    Dims line(tensors.size(), 1);
    line[axis_of(i)] = grid[axis_of(i)];
    results.push_back(aten::expand(c, aten::view(c, tensors[i], line), grid));
  }
  return results;
}

Tensors meshgrid(FormulaContext& c, const Tensors& tensors) {
  return meshgrid_indexed(c, tensors, "ij");
}

/// For one tensor or a list of them.
template <int64_t kRank>
Value at_least(FormulaContext& c, const Value& given) {
  return map_tensors(given, [&](Tensor tensor) {
    while (tensor.rank() < kRank) tensor = aten::unsqueeze(c, tensor, tensor.rank() == 2 ? 2 : 0);
    return tensor;
  });
}

void transpose_permute(TransposeContext& c, const Tensor& self, const Ints& dims) {
  Ints back(dims.size());
  for (int64_t dim = 0; dim < dims.ssize(); ++dim) back[c.axis(dims[dim], dims.ssize())] = dim;
  c.give(self, aten::permute(c, c.cotangent(), back));
}

void transpose_move(TransposeContext& c, const Tensor& self, Unused source, Unused destination) {
  c.give(self,
         c.context().call(c.called(), Values{c.cotangent(), destination, source}).as_tensor());
}

Value batch_matrix_transpose(BatchContext& batch, const Tensor& self) {
  result_on(batch, lookalike(self));
  const Tensor whole = batch.whole(self);
  return self.rank() == 2 ? aten::transpose_int(batch, whole, 1, 2) : aten::alias(batch, whole);
}

Value batch_squeeze(BatchContext& batch, const Tensor& self) {
  Values units;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    if (batch.guard(self.size(dim) == 1)) units.emplace_back(dim + 1);
  }
  return aten::squeeze_dims(batch, batch.whole(self), units);
}

/// Completes a view that reorders dimensions, and undoes itself.
Definition own_inverse(Definition view, detail::TypedFunction<BatchContext> batch) {
  return view.transpose(own_transpose).batch(batch).inverse(invert_permutation);
}

void define_move(Definition view) {
  view.dims("source destination")
      .transpose(transpose_move)
      .batch(batch_without_dims)
      .inverse(invert_permutation);
}

void define_regrouping(Definition view, detail::TypedFunction<BatchContext> batch) {
  view.in_place().transpose(transpose_reshape).batch(batch).inverse(invert_reshape);
}

}  // namespace

Tensor permute(OpContext& op, const Tensor& self, const Ints& dims) {
  const Layout& from = self.layout();
  op.require(dims.ssize() == from.rank(), "dims {} must name all {} dimensions", dims, from.rank());
  chosen_dims(op, dims, from.rank());
  Layout layout = from;
  for (int64_t d = 0; d < from.rank(); ++d) {
    const int64_t source = op.axis(dims[d], from.rank());
    layout.sizes[d] = from.sizes[source];
    layout.strides[d] = from.strides[source];
  }
  return self.view(std::move(layout));
}

Tensor transpose(OpContext& op, const Tensor& self, int64_t dim0, int64_t dim1) {
  Layout layout = self.layout();
  dim0 = op.axis(dim0, layout.rank());
  dim1 = op.axis(dim1, layout.rank());
  if (dim0 != dim1) {
    std::swap(layout.sizes[dim0], layout.sizes[dim1]);
    std::swap(layout.strides[dim0], layout.strides[dim1]);
  }
  return self.view(std::move(layout));
}

Tensor movedim(OpContext& op, const Tensor& self, int64_t source, int64_t destination) {
  return move_dims(op, self, {source}, {destination});
}

Tensor unsqueeze(OpContext& op, const Tensor& self, int64_t dim) {
  Layout layout = self.layout();
  dim = op.axis(dim, layout.rank() + 1);
  layout.insert(dim, 1, dim < layout.rank() ? layout.sizes[dim] * layout.strides[dim] : 1);
  return self.view(std::move(layout));
}

Tensor squeeze_dim(OpContext& op, const Tensor& self, int64_t dim) {
  return squeeze_dims(op, self, {dim});
}

Tensor expand(OpContext& op, const Tensor& self, const Dims& sizes) {
  return self.view(expanded_layout(op, self.layout(), sizes));
}

void define_axis_views(Family& views) {
  views.def("permute", permute)
      .transpose(transpose_permute)
      .batch(batch_permute)
      .inverse(invert_permutation);
  own_inverse(views.def("transpose.int", transpose), batch_without_dims)
      .in_place("transpose_")
      .dims("dim0 dim1");
  own_inverse(views.def("t", transpose_matrix), batch_matrix_transpose).in_place();
  own_inverse(views.def("mT", transpose_last), batch_permutation);
  own_inverse(views.def("numpy_T", reverse_dims), batch_permutation);
  define_move(views.def("movedim.int", movedim));
  define_regrouping(views.def("unsqueeze", unsqueeze), batch_unsqueeze);
  define_regrouping(views.def("squeeze", squeeze_all), batch_squeeze);
  define_regrouping(views.def("squeeze.dim", squeeze_dim), batch_without_dims);
  define_regrouping(views.def("squeeze.dims", squeeze_dims), batch_without_dims);
  for (const char* name : {"expand", "broadcast_to"}) {
    views.def(name, expand).transpose(pass_through).batch(batch_expand).inverse(invert_expand);
  }
  views.def("expand_as", expand_as)
      .shape_only("other")
      .decomposition(expand_like)
      .inverse(invert_expand);
  views.def("broadcast_tensors", broadcast_tensors)
      .decomposition(broadcast_by_expanding)
      .inverse(invert_expand);
  views.def("meshgrid", meshgrid);
  views.def("meshgrid.indexing", meshgrid_indexed);
}

void define_seldom_axis_views(Family& views) {
  own_inverse(views.def("swapaxes", transpose), batch_without_dims).in_place().dims("axis0 axis1");
  own_inverse(views.def("swapdims", transpose), batch_without_dims).in_place().dims("dim0 dim1");
  own_inverse(views.def("mH", adjoint), batch_permutation);
  own_inverse(views.def("adjoint", adjoint), batch_permutation);
  own_inverse(views.def("matrix_H", adjoint_of_matrix), batch_permutation);
  define_move(views.def("movedim.intlist", move_dims));
  define_move(views.def("moveaxis.int", movedim));
  define_move(views.def("moveaxis.intlist", move_dims));
  for (const std::string overload : {"", ".Sequence"}) {
    views.def("atleast_1d" + overload, at_least<1>).inverse(invert_reshape);
    views.def("atleast_2d" + overload, at_least<2>).inverse(invert_reshape);
    views.def("atleast_3d" + overload, at_least<3>).inverse(invert_reshape);
  }
}

}  // namespace symshape::ops
