// Matrices that are kept, made or filled along a diagonal.

#include "ops/copy/copies.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor triangle(OpContext& op, const Tensor& self) {
  op.require(self.rank() >= 2, "self must have at least 2 dimensions, but is {}", self);
  return op.empty(self.sizes(), self.dtype());
}

/// That the matrices follow each other without gaps, where the outermost stride may also be 0.
SymBool is_one_batch(const Layout& layout) {
  SymBool gapless = true;
  SymInt expected = layout.sizes[layout.rank() - 2] * layout.sizes.back();
  for (int64_t d = layout.rank() - 3; d >= 0; --d) {
    const SymBool unit = layout.sizes[d] == 1;
    const SymBool follows = layout.strides[d] == expected && (layout.exact || !unit);
    gapless = gapless && (d > 0 ? follows : follows || unit || layout.strides[d] == 0);
    expected *= layout.sizes[d];
  }
  return gapless;
}

/// Several batch dimensions that are not one run are written with `copy_`, which checks for
/// overlap.
Tensor triangle_in_place(OpContext& op, const Tensor& self) {
  triangle(op, self);
  if (self.rank() <= 3) return self;
  SymBool expanded = false;
  for (int64_t d = 0; d < self.rank(); ++d) {
    expanded = expanded || (detail::folded(op, self.stride(d) == 0) && self.size(d) > 1);
  }
  if (expanded.is(false)) return self;
  detail::require_of_layouts(op, !expanded || is_empty(self.sizes()) || is_one_batch(self.layout()),
                             "some elements of the written tensor lie at one place");
  return self;
}

Tensor diag_embed(OpContext& op, const Tensor& self, SymInt offset, int64_t dim1, int64_t dim2) {
  op.require(self.rank() > 0, "self must not be 0-d");
  const int64_t axis1 = op.axis(dim1, self.rank() + 1);
  const int64_t axis2 = op.axis(dim2, self.rank() + 1);
  op.require(axis1 != axis2, "dim1 and dim2 must differ, but are {} and {}", dim1, dim2);
  Dims sizes = self.sizes();
  const SymInt side = sizes.back() + abs(offset);
  sizes.pop_back();
  sizes.insert_at(axis1 < axis2 ? axis1 : axis2, side);
  sizes.insert_at(axis1 < axis2 ? axis2 : axis1, side);
  return op.empty(sizes, self.dtype());
}

void transpose_diag_embed(TransposeContext& c, const Tensor& self) {
  c.give(self, call_sibling(c, "aten.diagonal", {c.cotangent()}, 1));
}

Value batch_diag_embed(BatchContext& batch, const Tensor& self, Unused offset, const Value& dim1,
                       const Value& dim2) {
  return aten::diag_embed(batch, batch.whole(self), offset, shifted_dims(dim1, self.rank() + 1),
                          shifted_dims(dim2, self.rank() + 1));
}

Tensor diag(FormulaContext& c, const Tensor& self, const Value& offset) {
  require_rank(c, self, "self", 1, 2);
  return self.rank() == 1 ? aten::diag_embed(c, self, offset)
                          : aten::diagonal_copy(c, self, offset);
}

Tensor diagflat(FormulaContext& c, const Tensor& self, const Value& offset) {
  return aten::diag_embed(c, flattened(c, self), offset);
}

/// Like `fill_`, it may write to an expanded tensor.
Tensor fill_diagonal(OpContext& op, const Tensor& self, Scalar value, bool wrap) {
  require_rank(op, self, "self", 2, kAnyRank);
  if (self.rank() > 2) require_sizes(op, self, "self", Dims(self.rank(), self.size(0)));
  require_fits(op, value, self.dtype(), "fill_value");
  const SymInt period = self.size(1) + 1;
  if (wrap && self.rank() == 2 && !op.proves(is_contiguous(self.layout()))) {
    // Eager goes on below the square with the diagonal's stride, whatever the layout.
    const SymInt further =
        select(self.size(0) > period, ceildiv(self.numel(), period) - self.size(1), 0);
    as_strided(op, self, {further}, {self.stride(0) + self.stride(1)},
               self.storage_offset() + self.stride(0) * period);
  }
  return self;
}

Tensor fill_diagonal_by_mask(FormulaContext& c, const Tensor& self, Scalar value, bool wrap) {
  Tensor first = counting(c, self.size(0), self.rank() - 1);
  if (wrap && self.rank() == 2) first = aten::remainder_Scalar(c, first, self.size(1) + 1);
  Tensor on_diagonal;
  for (int64_t dim = 1; dim < self.rank(); ++dim) {
    const Tensor same = aten::eq(c, first, counting(c, self.size(dim), self.rank() - 1 - dim));
    on_diagonal = dim == 1 ? same : aten::logical_and(c, on_diagonal, same);
  }
  return aten::masked_fill_Scalar_(c, self, on_diagonal, value);
}

Tensor trace_backward(FormulaContext& c, const Tensor& grad, const Dims& sizes) {
  require_rank(c, grad, "grad", 0);
  c.require(sizes.size() == 2, "sizes must be those of a matrix, not {}", sizes);
  const Tensor diagonal = aten::expand(c, grad, {min(sizes[0], sizes[1])});
  return aten::diagonal_backward(c, diagonal, sizes, 0, 0, 1);
}

}  // namespace

void register_triangle_rules(Registry& registry) {
  Family family(registry, "aten", {.batching = Batching::leading});
  for (const std::string name : {"tril", "triu"}) {
    family.def(name, triangle).out_same_dtype().transpose(own_transpose);
    family.def(name + "_", triangle_in_place)
        .twin("aten." + name + ".default")
        .batch(batch_as_given);
  }
}

void register_diagonal_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("diag_embed", diag_embed).transpose(transpose_diag_embed).batch(batch_diag_embed);
  family.def("diag", diag).out_same_dtype();
  family.def("diagflat", diagflat);
  family.def("fill_diagonal_", fill_diagonal).decomposition(fill_diagonal_by_mask);
  family.def("trace_backward", trace_backward);
}

}  // namespace symshape::ops
