// Lists of views that cut a tensor along one dimension.

#include <utility>

#include "ops/view/families.hpp"

namespace symshape::ops {
namespace {

constexpr int64_t kMaxPieces = 1 << 18;

int64_t split_axis(OpContext& op, const Tensor& self, int64_t dim) {
  op.require(self.rank() > 0, "the tensor has no dimension to split");
  return op.axis(dim, self.rank());
}

/// The length of a list of results cannot stay symbolic.
int64_t piece_count(OpContext& op, SymInt count) {
  const int64_t pieces = op.env().guard(count);
  if (pieces > kMaxPieces) {
    throw Error(ErrorKind::limit, op.called().name() + " would make " + std::to_string(pieces) +
                                      " tensors; the limit is " + std::to_string(kMaxPieces));
  }
  return pieces;
}

Tensors pieces(const Tensor& self, int64_t dim, const Dims& lengths) {
  Tensors results;
  results.reserve(lengths.size());
  Layout layout = self.layout();
  for (const SymInt length : lengths) {
    layout.sizes[dim] = length;
    results.push_back(self.view(layout));
    layout.offset += length * layout.strides[dim];
  }
  return results;
}

Tensors split_with_sizes(OpContext& op, const Tensor& self, const Dims& lengths, int64_t dim) {
  dim = split_axis(op, self, dim);
  SymInt total = 0;
  for (const SymInt length : lengths) {
    op.require(length >= 0, "split size {} is negative", length);
    total += length;
  }
  op.require(total == self.size(dim), "split sizes {} do not add up to dimension {}", lengths, dim);
  return pieces(self, dim, lengths);
}

Tensors split(OpContext& op, const Tensor& self, SymInt length, int64_t dim) {
  dim = split_axis(op, self, dim);
  const SymInt extent = self.size(dim);
  op.require(length > 0 || (length == 0 && extent == 0), "split size {} must be positive", length);
  if (op.env().guard_or(extent <= length, false)) return pieces(self, dim, {extent});
  const int64_t count = piece_count(op, ceildiv(extent, length));
  Dims lengths(count, length);
  if (count > 0) lengths.back() = extent - length * (count - 1);
  return pieces(self, dim, lengths);
}

Tensors chunk(OpContext& op, const Tensor& self, int64_t chunks, int64_t dim) {
  dim = split_axis(op, self, dim);
  op.require(chunks > 0, "chunks must be positive");
  const SymInt extent = self.size(dim);
  const SymInt length = ceildiv(extent, chunks);
  // There are fewer pieces than asked for if the others leave nothing for the last.
  const SymInt last = extent - length * (chunks - 1);
  if (!op.guard(last > 0 || extent == 0)) return split(op, self, length, dim);
  Dims lengths(piece_count(op, chunks), length);
  lengths.back() = last;
  return pieces(self, dim, lengths);
}

Tensors split_sections(OpContext& op, const Tensor& self, SymInt sections, int64_t dim) {
  dim = split_axis(op, self, dim);
  op.require(sections > 0, "the number of sections must be positive");
  const int64_t count = piece_count(op, sections);
  Dims lengths;
  for (int64_t i = 0; i < count; ++i) lengths.push_back(ceildiv(self.size(dim) - i, count));
  return pieces(self, dim, lengths);
}

/// The pieces overlap where the indices fall.
Tensors split_at(FormulaContext& c, const Tensor& self, const Dims& indices, int64_t dim) {
  dim = split_axis(c, self, dim);
  Tensors results;
  SymInt start = 0;
  for (const SymInt end : indices) {
    results.push_back(aten::slice(c, self, dim, std::exchange(start, end), end));
  }
  results.push_back(aten::slice(c, self, dim, start));
  return results;
}

/// Autograd follows a write to one of these, as it does not to a piece of `split`.
Tensors sliced_sections(FormulaContext& c, const Tensor& self, SymInt sections, int64_t dim) {
  const int64_t count = piece_count(c, sections);
  Dims ends;
  for (int64_t i = 0; i + 1 < count; ++i) {
    ends.push_back((i > 0 ? ends.back() : 0) + ceildiv(self.size(dim) - i, count));
  }
  return split_at(c, self, ends, dim);
}

Tensors split_by_tensor(FormulaContext& c, const Tensor& self, const Tensor& places, int64_t dim) {
  split_axis(c, self, dim);
  c.require(places.rank() <= 1 && places.dtype() == DType::int64 &&
                places.device().type == DeviceType::cpu,
            "tensor_indices_or_sections must be a 0-d or 1-d tensor of int64 on the CPU, but is {}",
            places);
  if (places.rank() == 0) {
    return aten::tensor_split_sections(c, self, aten::item(c, places).as_int(), dim);
  }
  Dims indices;
  for (const Tensor& place : aten::unbind_int(c, places)) {
    indices.push_back(aten::item(c, place).as_int());
  }
  return split_at(c, self, indices, dim);
}

Tensor decided_by_places(OpContext&, Unused, const Tensor& places) { return places; }

/// The dimension that `vsplit`, `hsplit` and `dsplit` cut, which is 0, 1 and 2.
int64_t named_axis(OpContext& op, const Tensor& self, int64_t dim) {
  const int64_t least = dim == 0 ? 2 : dim == 1 ? 1 : 3;
  op.require(self.rank() >= least, "the tensor must have at least {} dimensions", least);
  return self.rank() == 1 ? 0 : dim;
}

template <int64_t kDim>
Tensors split_evenly(FormulaContext& c, const Tensor& self, SymInt sections) {
  const int64_t dim = named_axis(c, self, kDim);
  c.require(sections > 0, "the number of sections must be positive");
  c.require(self.size(dim) % sections == 0, "dimension {} does not divide by {}", dim, sections);
  return aten::tensor_split_sections(c, self, sections, dim);
}

template <int64_t kDim>
Tensors split_named_at(FormulaContext& c, const Tensor& self, const Dims& indices) {
  return split_at(c, self, indices, named_axis(c, self, kDim));
}

Tensors unbind(OpContext& op, const Tensor& self, int64_t dim) {
  dim = split_axis(op, self, dim);
  Tensors results(piece_count(op, self.size(dim)));
  Layout layout = self.layout();
  layout.erase(dim);
  for (Tensor& result : results) {
    result = self.view(layout);
    layout.offset += self.stride(dim);
  }
  return results;
}

Tensors all_cotangents(TransposeContext& c) {
  Tensors cotangents;
  for (std::size_t n = 0; n < c.result_count(); ++n) cotangents.push_back(c.cotangent(n));
  return cotangents;
}

void transpose_split(TransposeContext& c, const Tensor& self, Unused, int64_t dim) {
  c.give(self, c.result_count() == 1 ? c.cotangent() : aten::cat(c, all_cotangents(c), dim));
}

void transpose_unbind(TransposeContext& c, const Tensor& self, int64_t dim) {
  c.give(self, aten::stack(c, all_cotangents(c), dim));
}

void define_split(Definition view) { view.transpose(transpose_split).inverse(invert_split); }

template <int64_t kDim>
void define_named_split(Family& views, const std::string& name) {
  views.def(name + ".int", split_evenly<kDim>);
  views.def(name + ".array", split_named_at<kDim>);
}

}  // namespace

void define_splits(Family& views) {
  define_split(views.def("split.Tensor", split));
  define_split(views.def("split_with_sizes", split_with_sizes));
  define_split(views.def("chunk", chunk));
  views.def("unbind.int", unbind).transpose(transpose_unbind).inverse(invert_unbind);
}

void define_seldom_splits(Family& views) {
  define_split(views.def("split.sizes", split_with_sizes));
  define_split(views.def("unsafe_split.Tensor", split));
  define_split(views.def("unsafe_split_with_sizes", split_with_sizes));
  define_split(views.def("unsafe_chunk", chunk));
  views.def("tensor_split.sections", split_sections)
      .decomposition(sliced_sections)
      .inverse(invert_split);
  views.def("tensor_split.indices", split_at);
  views.def("tensor_split.tensor_indices_or_sections", split_by_tensor)
      .data_dependent(decided_by_places);
  define_named_split<0>(views, "vsplit");
  define_named_split<1>(views, "hsplit");
  define_named_split<2>(views, "dsplit");
}

}  // namespace symshape::ops
