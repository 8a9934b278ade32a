// Operators that place a tensor in a storage, whatever its layout was.

#include <symshape/layout_questions.hpp>
#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/empty_layouts.hpp"
#include "ops/view/families.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::ops {
namespace {

/// The gradient goes into a storage of zeros, and is read where the operand lies. Elements of the
/// operand that lie at one place share it.
void as_strided_vjp(VjpContext& c, const Tensor& self, const Dims& sizes, const Dims& strides,
                    std::optional<SymInt> offset) {
  Layout source = self.layout();
  Layout view{sizes, strides, offset.value_or(source.offset)};
  detail::compute_from_layouts(c);
  const SymInt unused = min(source.offset, view.offset);
  source.offset = source.offset - unused;
  view.offset = view.offset - unused;
  const SymInt extent = max(storage_extent(source), storage_extent(view));
  const Tensor zeros = blank(c, {extent}, self.dtype());
  Tensor storage =
      aten::index_put(c, zeros, {storage_places(c, view, extent)}, c.cotangent(), true);
  const Tensor places = storage_places(c, source, extent);
  if (known_overlap(c.env(), source) == Truth::no)
    return c.give(self, aten::index(c, storage, {places}));
  const Tensor sharers = aten::index_put(c, zeros, {places}, aten::new_ones(c, zeros, {}), true);
  const Tensor gradient = aten::index(c, storage, {places});
  c.give(self, aten::div(c, gradient, aten::index(c, sharers, {places})));
}

/// An offset is that of the first example.
Value batch_as_strided(BatchContext& batch, const Tensor& self, const Dims& sizes, Dims strides,
                       const Value& offset) {
  const Tensor whole = batch.whole(self);
  strides.insert_at(0, whole.stride(0));
  detail::compute_from_layouts(batch);
  return aten::as_strided(batch, whole, batched_sizes(batch, sizes), strides, offset);
}

Tensor reshape_alias(OpContext& op, const Tensor& self, const Dims& sizes, const Dims& strides) {
  return as_strided(op, self, sizes, strides, std::nullopt);
}

void reshape_alias_vjp(VjpContext& c, const Tensor& self, const Dims& sizes, const Dims& strides) {
  if (c.proves(product(sizes) == self.numel())) return transpose_reshape(c, self);
  as_strided_vjp(c, self, sizes, strides, std::nullopt);
}

Value batch_reshape_alias(BatchContext& batch, const Tensor& self, const Dims& sizes,
                          const Dims& strides) {
  return batch_as_strided(batch, self, sizes, strides, {});
}

Tensor slice_inverse(FormulaContext& c, const Tensor& self, const Tensor& source) {
  const Layout& layout = source.layout();
  detail::compute_from_layouts(c);
  detail::require_strides_if_empty(c, source);
  return aten::as_strided(c, self, layout.sizes, layout.strides, layout.offset);
}

Tensor resize(OpContext& op, const Tensor& self, const Dims& sizes,
              std::optional<MemoryFormat> format) {
  for (const SymInt size : sizes) op.require(size >= 0, "size {} is negative", size);
  op.require(format != MemoryFormat::preserve, "{} does not apply here", MemoryFormat::preserve);
  const SymBool unchanged = equal(self.sizes(), sizes);
  op.require(!self.requires_grad() || unchanged, "a tensor that requires grad cannot be resized");
  // Eager keeps the strides if the sizes stay, which is a no-op only for a contiguous tensor.
  const bool is_plain = self.layout().promised && is_contiguous(self.layout()).is(true);
  if (!format && !is_plain && op.guard(unchanged)) return self;
  Layout layout = dense_layout(sizes, format.value_or(MemoryFormat::contiguous));
  detail::require_offset_if_empty(op, self, sizes);
  layout.offset = self.storage_offset();
  if (!format && !identical(layout.strides, self.strides())) layout.exact = !unchanged;
  self.set_layout(std::move(layout), true);
  detail::impl(self).loose_when_empty = true;
  return self;
}

Tensor resize_as(OpContext& op, const Tensor& self, const Tensor& model,
                 std::optional<MemoryFormat> format) {
  if (format == MemoryFormat::preserve) format = suggested_format(op, model.layout());
  return resize(op, self, model.sizes(), format);
}

Tensor resized_copy(OpContext& op, const Tensor& self, const Dims& sizes,
                    std::optional<MemoryFormat> format) {
  return resize(op, new_like(op, self), sizes, format);
}

Tensor resized_as(OpContext& op, const Tensor& self, const Tensor& model,
                  std::optional<MemoryFormat> format) {
  return resize_as(op, new_like(op, self), model, format);
}

/// The elements that still fit stay in their order. What follows them may hold anything.
Tensor resize_by_copying(FormulaContext& c, const Tensor& self) {
  const Tensor made = result_on(c, lookalike(self));
  if (!c.proves(is_contiguous(self.layout()) && is_contiguous(made.layout()))) {
    c.unsupported("a transform of it needs a contiguous operand and result");
  }
  const SymInt kept = min(self.numel(), made.numel());
  const Tensor head = aten::narrow(c, flattened(c, self), 0, 0, kept);
  return aten::view(c, aten::slice_backward(c, head, {made.numel()}, 0, 0, kept, 1), made.sizes());
}

/// Makes `self` a tensor of `layout` on `storage`, which grows to hold it if `may_grow`.
Tensor move_to_storage(const Tensor& self, const Storage& storage, Layout layout, bool may_grow) {
  if (may_grow) detail::require_known_aliases(storage, "resizing");
  self.set_layout(layout);
  detail::TensorImpl& moved = detail::impl(self);
  if (moved.storage != storage) moved.base = {};
  moved.storage = storage;
  moved.loose_when_empty = true;
  if (may_grow) self.set_layout(std::move(layout), true);
  return self;
}

Tensor set_empty(OpContext&, const Tensor& self) {
  return move_to_storage(self, Storage(0), dense_layout({0}), false);
}

void require_same_device(OpContext& op, const Tensor& self, const Tensor& source) {
  op.require(self.device().type == source.device().type, "source must be on {}, not on {}",
             self.device(), source.device());
}

Tensor set_to_tensor(OpContext& op, const Tensor& self, const Tensor& source) {
  if (self == source) return self;
  require_same_device(op, self, source);
  const bool is_wider = item_size(self.dtype()) > item_size(source.dtype());
  return move_to_storage(self, source.storage(), source.layout(), is_wider);
}

Tensor set_within_tensor(OpContext& op, const Tensor& self, const Tensor& source, SymInt offset,
                         const Dims& sizes, const Dims& strides) {
  require_same_device(op, self, source);
  require_valid_sizes(op, sizes);
  op.require(strides.empty() || strides.size() == sizes.size(),
             "sizes {} and strides {} differ in length", sizes, strides);
  for (const SymInt stride : strides) op.require(stride >= 0, "stride {} is negative", stride);
  detail::require_of_layouts(op, is_contiguous(source.layout()), "source must be contiguous");
  detail::require_offset_if_empty(op, source, sizes);
  Layout layout = strides.empty() ? dense_layout(sizes) : Layout{sizes, strides};
  layout.offset = source.storage_offset() + offset;
  detail::require_of_layouts(op, layout.offset >= 0, "storage offset {} is negative",
                             layout.offset);
  // As in `resize_`, nothing is laid out anew if nothing changes. Then the storage does not grow.
  if (op.guard(equal(self.sizes(), sizes))) {
    const SymBool stays =
        strides.empty() ? true : equal(self.strides(), strides) || !self.layout().exact;
    const SymInt bytes = detail::addressable_bytes(source.storage());
    detail::require_of_layouts(
        op, !stays || storage_extent(layout) * item_size(self.dtype()) <= bytes,
        "sizes {} at offset {} reach past a storage of {} bytes", sizes, layout.offset, bytes);
    if (strides.empty()) layout = {sizes, self.strides(), layout.offset, self.layout().exact};
  }
  return move_to_storage(self, source.storage(), std::move(layout), true);
}

Tensor emptied(FormulaContext& c, const Tensor& self) { return blank(c, {0}, self.dtype()); }

Tensor set_copy(OpContext& op, const Tensor& self, const Tensor& source) {
  return set_to_tensor(op, Tensor(dense_layout({0}), self.dtype(), self.device()), source);
}

Tensor set_by_aliasing(FormulaContext& c, const Tensor& self, const Tensor& source) {
  if (self.dtype() != source.dtype()) c.unsupported("a transform of it needs one dtype");
  return aten::alias(c, source);
}

}  // namespace

Tensor as_strided(OpContext& op, const Tensor& self, const Dims& sizes, const Dims& strides,
                  std::optional<SymInt> offset) {
  op.require(sizes.size() == strides.size(), "sizes {} and strides {} differ in length", sizes,
             strides);
  Layout layout{sizes, strides, offset.value_or(self.storage_offset())};
  if (!offset) detail::require_offset_if_empty(op, self, sizes);
  detail::require_of_layouts(op, layout.offset >= 0, "storage offset {} is negative",
                             layout.offset);
  SymInt end = layout.offset + 1;
  for (int64_t d = 0; d < layout.rank(); ++d) {
    op.require(sizes[d] >= 0, "size {} is negative", sizes[d]);
    op.require(strides[d] >= 0, "stride {} is negative", strides[d]);
    end += (sizes[d] - 1) * strides[d];
  }
  if (self.storage()) {
    const SymInt bytes = detail::addressable_bytes(self.storage());
    op.require(end * item_size(self.dtype()) <= bytes || is_empty(sizes),
               "sizes {}, strides {} and offset {} reach past a storage of {} bytes", sizes,
               strides, layout.offset, bytes);
  }
  return self.view(std::move(layout));
}

void define_storage_views(Family& views) {
  views.def("as_strided", as_strided)
      .in_place()
      .addresses_storage()
      .vjp(as_strided_vjp)
      .batch(batch_as_strided);
}

void define_storage_changes(Family& views, Family& others) {
  views.def("_reshape_alias", reshape_alias)
      .addresses_storage()
      .vjp(reshape_alias_vjp)
      .batch(batch_reshape_alias);
  views.def("slice_inverse", slice_inverse).addresses_storage().shape_only("src");
  others.def("resize_", resize).differentiable(0).mutates_layout();
  others.def("resize_as_", resize_as).differentiable(0).mutates_layout();
  others.def("resize", resized_copy).decomposition(resize_by_copying);
  others.def("resize_as", resized_as).shape_only("the_template").decomposition(resize_by_copying);
  others.def("set_", set_empty).differentiable(0).mutates_layout();
  others.def("set_.source_Tensor", set_to_tensor).mutates_layout();
  others.def("set_.source_Tensor_storage_offset", set_within_tensor).mutates_layout();
  others.def("set", emptied).shape_only("self");
  others.def("set.source_Tensor", set_copy).shape_only("self").decomposition(set_by_aliasing);
}

}  // namespace symshape::ops
