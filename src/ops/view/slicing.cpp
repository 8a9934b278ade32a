// Views of a part of a tensor.

#include <limits>
#include <utility>

#include "ops/view/families.hpp"

namespace symshape::ops {
namespace {

/// `min`, which tries harder to keep the expression small.
SymInt lesser(OpContext& op, SymInt a, SymInt b) {
  if (a.identical(b) || op.proves(a <= b)) return a;
  return op.proves(b <= a) ? b : min(a, b);
}

SymInt at_least_zero(OpContext& op, SymInt value) {
  return op.proves(value >= 0) ? value : max(value, 0);
}

/// An index that counts from the end if it is negative.
SymInt from_start(OpContext& op, SymInt index, SymInt extent) {
  if (op.proves(index >= 0)) return index;
  return op.proves(index < 0) ? index + extent : select(index < 0, index + extent, index);
}

/// A slice's start or end, in `0 .. extent`.
SymInt clamped(OpContext& op, SymInt index, SymInt extent) {
  // No size reaches these, which is how an open end is written.
  if (index.is(std::numeric_limits<int64_t>::max())) return extent;
  if (index.is(0) || index.is(std::numeric_limits<int64_t>::min())) return 0;
  if (op.proves(index >= 0)) return lesser(op, index, extent);
  const SymInt from_end = at_least_zero(op, index + extent);
  return op.proves(index < 0) ? from_end : select(index < 0, from_end, lesser(op, index, extent));
}

Tensor unfold(OpContext& op, const Tensor& self, int64_t dim, SymInt length, SymInt step) {
  Layout windows = self.layout();
  dim = op.axis(dim, windows.rank());
  const bool is_scalar = windows.rank() == 0;
  const SymInt extent = is_scalar ? 1 : windows.sizes[dim];
  const SymInt stride = is_scalar ? 1 : windows.strides[dim];
  op.require(step > 0, "step must be positive");
  op.require(0 <= length && length <= extent, "a window of {} must fit in dimension {}", length,
             dim);
  if (!is_scalar) {
    windows.sizes[dim] = window_count(extent, {.kernel = length, .stride = step});
    windows.strides[dim] = stride * step;
  }
  windows.insert(windows.rank(), length, stride);
  return self.view(std::move(windows));
}

/// A start that is not known moves the offset alone, which is then not promised.
Tensor narrow_at_tensor(OpContext& op, const Tensor& self, int64_t dim, const Tensor& start,
                        SymInt length) {
  op.require(start.rank() == 0 && is_integer(start.dtype()),
             "start must be a 0-d tensor of integers, but is {}", start);
  const std::optional<Dims> known = integer_contents(start);
  Layout layout = narrow(op, self, dim, known ? known->front() : 0, length).layout();
  if (!known) layout.promised = false;
  return self.view(std::move(layout));
}

Tensor narrow_at_item(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& start,
                      SymInt length) {
  return aten::narrow(c, self, dim, aten::item(c, start).as_int(), length);
}

Tensor decided_by_start(OpContext&, Unused, Unused, const Tensor& start) { return start; }

void transpose_select(TransposeContext& c, const Tensor& self) {
  c.give(self, call_sibling(c, "aten.select_backward", {c.cotangent(), self.sizes()}, 1));
}

void transpose_diagonal(TransposeContext& c, const Tensor& self) {
  c.give(self, call_sibling(c, "aten.diagonal_backward", {c.cotangent(), self.sizes()}, 1));
}

void transpose_unfold(TransposeContext& c, const Tensor& self) {
  c.give(self, call_sibling(c, "aten.unfold_backward", {c.cotangent(), self.sizes()}, 1));
}

void transpose_slice(TransposeContext& c, const Tensor& self, int64_t dim,
                     std::optional<SymInt> start, std::optional<SymInt> end, SymInt step) {
  const Tensor part = c.cotangent();
  if (identical(part.sizes(), self.sizes())) return c.give(self, part);
  c.give(self, aten::slice_backward(c, part, self.sizes(), dim, start.value_or(0),
                                    end.value_or(self.size(dim)), step));
}

void transpose_narrow(TransposeContext& c, const Tensor& self, int64_t dim, SymInt start,
                      SymInt length) {
  const SymInt first = from_start(c, start, self.size(dim));
  transpose_slice(c, self, dim, first, first + length, 1);
}

void define_diagonal(Definition view) {
  view.dims("dim1 dim2").transpose(transpose_diagonal).inverse(invert_diagonal);
}

}  // namespace

Tensor select_index(OpContext& op, const Tensor& self, int64_t dim, SymInt index) {
  Layout layout = self.layout();
  op.require(layout.rank() > 0, "the tensor has no dimension to index");
  dim = op.axis(dim, layout.rank());
  const SymInt extent = layout.sizes[dim];
  op.require(index < extent && index + extent >= 0, "index {} is out of range in dimension {}",
             index, dim);
  layout.offset += from_start(op, index, extent) * layout.strides[dim];
  layout.erase(dim);
  return self.view(std::move(layout));
}

Tensor slice(OpContext& op, const Tensor& self, int64_t dim, std::optional<SymInt> start,
             std::optional<SymInt> end, SymInt step) {
  Layout layout = self.layout();
  op.require(layout.rank() > 0, "the tensor has no dimension to slice");
  op.require(step > 0, "step must be positive");
  dim = op.axis(dim, layout.rank());
  const SymInt extent = layout.sizes[dim];
  const SymInt first = start ? clamped(op, *start, extent) : 0;
  const SymInt last = end ? clamped(op, *end, extent) : extent;
  const bool is_open = first.is(0) || last.identical(extent);
  const SymInt length = is_open ? last - first : at_least_zero(op, last - first);
  layout.offset += first * layout.strides[dim];
  layout.sizes[dim] = step.is(1) ? length : ceildiv(length, step);
  layout.strides[dim] *= step;
  return self.view(std::move(layout));
}

Tensor narrow(OpContext& op, const Tensor& self, int64_t dim, SymInt start, SymInt length) {
  Layout layout = self.layout();
  op.require(layout.rank() > 0, "the tensor has no dimension to narrow");
  op.require(length >= 0, "length {} is negative", length);
  dim = op.axis(dim, layout.rank());
  const SymInt extent = layout.sizes[dim];
  op.require(start + extent >= 0, "start {} is out of range in dimension {}", start, dim);
  const SymInt first = from_start(op, start, extent);
  op.require(first + length <= extent, "start {} and length {} exceed dimension {}", start, length,
             dim);
  layout.offset += first * layout.strides[dim];
  layout.sizes[dim] = length;
  return self.view(std::move(layout));
}

Tensor diagonal(OpContext& op, const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  Layout layout = self.layout();
  dim1 = op.axis(dim1, layout.rank());
  dim2 = op.axis(dim2, layout.rank());
  op.require(dim1 != dim2, "dim1 and dim2 are both {}", dim1);
  const SymInt row = max(-SymInt(offset), 0);
  const SymInt column = max(SymInt(offset), 0);
  const SymInt length =
      at_least_zero(op, lesser(op, layout.sizes[dim1] - row, layout.sizes[dim2] - column));
  const SymInt stride = layout.strides[dim1] + layout.strides[dim2];
  // An empty diagonal starts where the tensor does.
  const SymInt start = row * layout.strides[dim1] + column * layout.strides[dim2];
  layout.offset += start.is(0) || op.proves(length > 0) ? start : select(length > 0, start, 0);
  layout.erase(std::max(dim1, dim2));
  layout.erase(std::min(dim1, dim2));
  layout.insert(layout.rank(), length, stride);
  return self.view(std::move(layout));
}

void define_slices(Family& views) {
  views.def("select.int", select_index).transpose(transpose_select).inverse(invert_select);
  views.def("slice.Tensor", slice).transpose(transpose_slice).inverse(invert_slice);
  views.def("narrow", narrow).out_same_dtype().transpose(transpose_narrow).inverse(invert_narrow);
  define_diagonal(views.def("diagonal", diagonal));
  views.def("unfold", unfold)
      .dims("dimension")
      .transpose(transpose_unfold)
      .batch(batch_without_dims);
}

void define_seldom_slices(Family& views) {
  define_diagonal(views.def("linalg_diagonal", diagonal));
  views.def("narrow.Tensor", narrow_at_tensor)
      .decomposition(narrow_at_item)
      .data_dependent(decided_by_start);
}

}  // namespace symshape::ops
