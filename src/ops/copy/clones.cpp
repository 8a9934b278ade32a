// Whole copies, and copies with one view of them overwritten.

#include "ops/copy/copies.hpp"
#include "ops/factory/factories.hpp"
#include "ops/folds.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/view/views.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::ops {

Tensor clone(OpContext& op, const Tensor& self, std::optional<MemoryFormat> format) {
  return op.empty_strided(detail::like_layout_of(op, self, format.value_or(MemoryFormat::preserve)),
                          self.dtype());
}

namespace {

Tensor to_copy(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind,
               Unused device, Unused pin_memory, Unused, OptionalFormat format) {
  return empty_like(op, self, dtype, kind, device, pin_memory, format);
}

/// A copy of the whole storage under the same layout, gaps and offset included. An expanded tensor
/// could not be written to, so it is cloned.
Tensor clone_with_storage(OpContext& op, const Tensor& self) {
  SymBool expanded = false;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    expanded = expanded || (self.strides()[dim] == 0 && self.sizes()[dim] > 1);
  }
  if (op.env().guard_layout(expanded && !is_empty(self.sizes()))) return clone(op, self);
  Tensor copy(Storage(detail::addressable_bytes(self.storage())), self.layout(), self.dtype(),
              op.device());
  detail::impl(copy).loose_when_empty = detail::impl(self).loose_when_empty;
  return copy;
}

Tensor copy_in_place(OpContext& op, const Tensor& self, const Tensor& source) {
  if (self == source) return self;
  require_broadcasts_to(op, source.sizes(), self.sizes(), "src");
  require_writable(op, self);
  return self;
}

Tensor copy(OpContext& op, const Tensor& self, const Tensor& source) {
  require_broadcasts_to(op, source.sizes(), self.sizes(), "src");
  return clone_with_storage(op, self);
}

void require_fills(OpContext& op, const Tensor& source, const Tensor& part) {
  op.require(equal(source.sizes(), part.sizes()),
             "src must have the sizes {} of the part that it replaces, but is {}", part.sizes(),
             source);
}

Tensor select_scatter(OpContext& op, const Tensor& self, const Tensor& source, int64_t dim,
                      SymInt index) {
  require_fills(op, source, select_index(op, self, dim, index));
  return clone_with_storage(op, self);
}

Tensor slice_scatter(OpContext& op, const Tensor& self, const Tensor& source, int64_t dim,
                     std::optional<SymInt> start, std::optional<SymInt> end, SymInt step) {
  require_fills(op, source, slice(op, self, dim, start, end, step));
  return clone_with_storage(op, self);
}

Tensor diagonal_scatter(OpContext& op, const Tensor& self, const Tensor& source, int64_t offset,
                        int64_t dim1, int64_t dim2) {
  require_fills(op, source, diagonal(op, self, offset, dim1, dim2));
  return clone_with_storage(op, self);
}

Tensor as_strided_scatter(OpContext& op, const Tensor& self, const Tensor& source,
                          const Dims& sizes, const Dims& strides, std::optional<SymInt> offset) {
  Tensor result = clone_with_storage(op, self);
  const Tensor part = as_strided(op, result, sizes, strides, offset);
  require_fills(op, source, part);
  require_writable(op, part);
  return result;
}

}  // namespace

void register_clone_rules(Registry& registry) {
  Family family(registry, "aten", kCopy);
  family.def("clone", clone).fold(fold_copy);
  family.def("_to_copy", to_copy).fold(fold_copy);
  family.def("copy", copy);
  family.def("copy_", copy_in_place)
      .batching(Batching::pointwise)
      .twin("aten.copy.default")
      .overlap(kIterated);
  family.def("select_scatter", select_scatter);
  family.def("slice_scatter", slice_scatter);
  family.def("diagonal_scatter", diagonal_scatter);
  family.def("as_strided_scatter", as_strided_scatter);
}

}  // namespace symshape::ops
