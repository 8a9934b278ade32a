// Whole copies, and copies with one view of them overwritten.

#include "ops/copy/copies.hpp"
#include "ops/factory/factories.hpp"
#include "ops/folds.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/batch_rules.hpp"
#include "ops/view/formula_calls.hpp"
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

bool is_expanded(OpContext& op, const Tensor& self) {
  SymBool expanded = false;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    expanded = expanded || (self.strides()[dim] == 0 && self.sizes()[dim] > 1);
  }
  return op.env().guard_layout(expanded && !is_empty(self.sizes()));
}

/// A copy of the whole storage under the same layout, gaps and offset included.
Tensor storage_copy(OpContext& op, const Tensor& self) {
  Tensor copy(Storage(detail::addressable_bytes(self.storage())), self.layout(), self.dtype(),
              op.device());
  detail::impl(copy).loose_when_empty = detail::impl(self).loose_when_empty;
  return copy;
}

/// An expanded tensor could not be written to, so it is cloned.
Tensor clone_with_storage(OpContext& op, const Tensor& self) {
  return is_expanded(op, self) ? clone(op, self) : storage_copy(op, self);
}

Tensor lazy_clone(OpContext& op, const Tensor& self) {
  const bool is_resolved_first = self.has(TensorFlag::conj) || self.has(TensorFlag::neg);
  return is_resolved_first ? clone(op, self) : storage_copy(op, self);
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

Tensor scatter_by_places(FormulaContext& c, const Tensor& self, const Tensor& source,
                         const Dims& sizes, const Dims& strides, std::optional<SymInt> offset) {
  // No transform runs the rule of an operator that addresses a storage beforehand.
  c.require(sizes.size() == strides.size(), "sizes {} and strides {} differ in length", sizes,
            strides);
  require_at_least(c, sizes, "size", 0);
  require_at_least(c, strides, "stride", 0);
  require_sizes(c, source, "src", sizes);
  const Layout whole = is_expanded(c, self) ? like_layout(c, self.layout()) : self.layout();
  detail::compute_from_layouts(c);
  const Layout part{sizes, strides, offset.value_or(whole.offset)};
  const SymInt extent = max(storage_extent(whole), storage_extent(part));
  Tensor storage = blank(c, {extent}, self.dtype());
  storage = aten::index_put(c, storage, {storage_places(c, whole, extent)}, self);
  const Tensor written = in_dtype(c, source, self.dtype());
  storage = aten::index_put(c, storage, {storage_places(c, part, extent)}, written);
  return aten::as_strided(c, storage, whole.sizes, whole.strides, whole.offset);
}

Value batch_clone(BatchContext& batch, const Tensor& self) {
  return copied_batch(batch, self, batch.example_result(), batch.arguments().back());
}

Value batch_copy(BatchContext& batch, const Tensor& self, const Tensor& source, Unused blocking) {
  const Values arguments{stacked_apart(batch, self), aligned(batch, source, self.rank()), blocking};
  return batch.context().call(batch.called(), arguments);
}

/// `kDims` are the arguments that name dimensions.
template <std::size_t... kDims>
Value batch_view_scatter(BatchContext& batch, const Tensor& self, const Tensor& source) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  arguments[0] = stacked_apart(batch, self);
  arguments[1] = stacked(batch, source);
  ((arguments[kDims] = shifted_dims(arguments[kDims], self.rank())), ...);
  return batch.context().call(batch.called(), arguments);
}

constexpr char kSelectView[] = "aten.select.int";
constexpr char kSliceView[] = "aten.slice.Tensor";
constexpr char kDiagonalView[] = "aten.diagonal";

template <const char* kView>
void view_scatter_vjp(VjpContext& c, const Tensor& self, const Tensor& source) {
  if (c.wants(self)) {
    c.give(self, call_sibling(c, c.called().name(), {c.cotangent(), zeros_for(c, source)}, 2));
  }
  if (c.wants(source)) c.give(source, call_sibling(c, kView, {c.cotangent()}, 2));
}

template <const char* kView, std::size_t... kDims>
void define_view_scatter(Definition scatter) {
  scatter.jvp(move_tangents).vjp(view_scatter_vjp<kView>).batch(batch_view_scatter<kDims...>);
}

}  // namespace

void register_clone_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("clone", clone).fold(fold_copy).transpose(pass_through).batch(batch_clone);
  family.def("_to_copy", to_copy).fold(fold_copy).transpose(pass_through).batch(batch_clone);
  family.def("copy", copy)
      .shape_only("self")
      .jvp(+[](JvpContext& c, Unused, const Tensor& source) { return c.tangent(source); })
      .vjp(+[](VjpContext& c, Unused, const Tensor& source) { c.give(source, c.cotangent()); })
      .batch(batch_copy);
  family.def("copy_", copy_in_place).twin("aten.copy.default").overlap(kIterated).batch(batch_copy);
  define_view_scatter<kSelectView, 2>(family.def("select_scatter", select_scatter));
  define_view_scatter<kSliceView, 2>(family.def("slice_scatter", slice_scatter));
}

void register_seldom_clone_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("_lazy_clone", lazy_clone)
      .fold(fold_copy)
      .transpose(pass_through)
      .batch(batch_as_given);
  define_view_scatter<kDiagonalView, 3, 4>(family.def("diagonal_scatter", diagonal_scatter));
  family.def("as_strided_scatter", as_strided_scatter)
      .addresses_storage()
      .decomposition(scatter_by_places);
}

}  // namespace symshape::ops
