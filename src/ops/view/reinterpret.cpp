// Views that read a tensor's elements in another way.

#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/parts/empty_layouts.hpp"
#include "ops/view/families.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::ops {
namespace {

Tensor alias(OpContext&, const Tensor& self) { return self.view(self.layout()); }
Tensor identity(OpContext&, const Tensor& self) { return self; }

Tensor detach(OpContext&, const Tensor& self) {
  Tensor result(self.storage(), self.layout(), self.dtype(), self.device());
  for (const TensorFlag flag : {TensorFlag::conj, TensorFlag::neg, TensorFlag::inference}) {
    result.set(flag, self.has(flag));
  }
  detail::impl(result).loose_when_empty = detail::impl(self).loose_when_empty;
  return result;
}

Tensor detach_in_place(OpContext& op, const Tensor& self) {
  op.require(!self.base().defined(), "a view cannot be detached in place");
  detail::require_own_storage(self.storage(), "detaching in place");
  detail::require_own_identity(self, "detaching in place");
  self.set(TensorFlag::requires_grad, false);
  self.set(TensorFlag::leaf);
  return self;
}

/// Eager checks these strides even where their size is 1.
void require_known_strides(OpContext& op, const Layout& layout) {
  if (!op.guard(layout.exact)) {
    op.unsupported("it checks the stride of a size-1 dimension, which is unknown");
  }
}

/// Counts the offset and the strides before `end` in elements that are `ratio` times as wide.
void widen(OpContext& op, Layout& layout, int64_t end, int64_t ratio, bool checks_unit_sizes) {
  op.require(layout.offset % ratio == 0, "the storage offset must divide by {}", ratio);
  layout.offset = floordiv(layout.offset, ratio);
  for (int64_t d = 0; d < end; ++d) {
    const SymBool exempt = checks_unit_sizes ? false : layout.sizes[d] == 1;
    op.require(layout.strides[d] % ratio == 0 || exempt, "stride {} must divide by {}", d, ratio);
    layout.strides[d] = floordiv(layout.strides[d], ratio);
  }
}

void narrow_elements(Layout& layout, int64_t end, int64_t ratio) {
  layout.offset *= ratio;
  for (int64_t d = 0; d < end; ++d) layout.strides[d] *= ratio;
}

Tensor view_dtype(OpContext& op, const Tensor& self, DType dtype) {
  op.require(!self.has(TensorFlag::conj) && !self.has(TensorFlag::neg),
             "the conj and neg bits must be resolved first");
  Layout layout = self.layout();
  const int64_t from = item_size(self.dtype());
  const int64_t to = item_size(dtype);
  if (from != to) {
    op.require(layout.rank() > 0, "a 0-d tensor cannot change its element size");
    detail::rely_on_layouts(op.env());
    require_known_strides(op, layout);
    detail::require_strides_if_empty(op, self);
    if (to > from) detail::require_offset_if_empty(op, self, {});
    const int64_t last = layout.rank() - 1;
    op.require(layout.strides[last] == 1, "the last stride must be 1");
    if (from > to) {
      narrow_elements(layout, last, from / to);
      layout.sizes[last] *= from / to;
    } else {
      op.require(layout.sizes[last] % (to / from) == 0, "the last size must divide by {}",
                 to / from);
      widen(op, layout, last, to / from, true);
      layout.sizes[last] = floordiv(layout.sizes[last], to / from);
    }
  }
  return self.view(std::move(layout), dtype);
}

Tensor as_real_pairs(const Tensor& self) {
  Layout layout = self.layout();
  narrow_elements(layout, layout.rank(), 2);
  layout.insert(layout.rank(), 2, 1);
  Tensor result = self.view(std::move(layout), to_real(self.dtype()));
  result.set(TensorFlag::conj, false);
  return result;
}

Tensor view_as_real(OpContext& op, const Tensor& self) {
  op.require(is_complex(self.dtype()), "the tensor must be complex");
  op.require(!self.has(TensorFlag::conj), "the conj bit must be resolved first");
  return as_real_pairs(self);
}

Tensor view_as_complex(OpContext& op, const Tensor& self) {
  const DType dtype = to_complex(self.dtype());
  op.require(to_real(dtype) == self.dtype(), "the tensor must be float16, float32 or float64");
  Layout layout = self.layout();
  op.require(layout.rank() > 0, "the tensor must have a dimension");
  op.require(layout.sizes.back() == 2, "the last size must be 2");
  detail::require_strides_if_empty(op, self);
  detail::require_offset_if_empty(op, self, {});
  detail::require_of_layouts(op, layout.strides.back() == 1, "the last stride must be 1");
  layout.erase(layout.rank() - 1);
  widen(op, layout, layout.rank(), 2, false);
  return self.view(std::move(layout), dtype);
}

Tensor real_part(OpContext& op, const Tensor& self) {
  return is_complex(self.dtype()) ? select_index(op, as_real_pairs(self), -1, 0) : self;
}

Tensor imaginary_part(OpContext& op, const Tensor& self) {
  op.require(is_complex(self.dtype()), "the tensor must be complex");
  Tensor result = select_index(op, as_real_pairs(self), -1, 1);
  result.set(TensorFlag::neg, self.has(TensorFlag::neg) != self.has(TensorFlag::conj));
  return result;
}

template <TensorFlag kFlag>
Tensor toggled(OpContext& op, const Tensor& self) {
  Tensor result = alias(op, self);
  result.set(kFlag, !self.has(kFlag));
  return result;
}

Tensor conjugate(OpContext& op, const Tensor& self) {
  return is_complex(self.dtype()) ? toggled<TensorFlag::conj>(op, self) : self;
}

template <TensorFlag kFlag>
Tensor resolved(OpContext& op, const Tensor& self) {
  return self.has(kFlag) ? op.empty_strided(like_layout(op, self.layout()), self.dtype()) : self;
}

void transpose_view_as_real(TransposeContext& c, const Tensor& self) {
  c.give(self, aten::view_as_complex(c, aten::clone(c, c.cotangent(), MemoryFormat::contiguous)));
}

void transpose_view_as_complex(TransposeContext& c, const Tensor& self) {
  const Tensor gradient = c.cotangent();
  const bool is_lazy = gradient.has(TensorFlag::conj);
  c.give(self, aten::view_as_real(c, is_lazy ? aten::resolve_conj(c, gradient) : gradient));
}

void transpose_imaginary_part(TransposeContext& c, const Tensor& self) {
  c.give(self, aten::mul(c, c.cotangent(), Complex{0, 1}));
}

/// Completes a linear view that treats all dimensions but the last alike.
Definition define_reading(Definition view, detail::TypedFunction<TransposeContext> transpose) {
  return view.batching(Batching::leading).transpose(transpose);
}

}  // namespace

void define_reinterpretations(Family& views) {
  define_reading(views.def("alias", alias), pass_through).inverse(invert_alias);
  views.def("detach", detach).differentiable(0).batching(Batching::leading).inverse(invert_detach);
  views.def("detach_", detach_in_place)
      .differentiable(0)
      .mutates_layout()
      .twin("aten.detach.default")
      .detaches();
  define_reading(views.def("lift_fresh", identity), pass_through).lifts();
  define_reading(views.def("view_as_real", view_as_real), transpose_view_as_real)
      .inverse(invert_view_as_real);
  define_reading(views.def("view_as_complex", view_as_complex), transpose_view_as_complex)
      .inverse(invert_view_as_complex);
}

void define_seldom_reinterpretations(Family& views) {
  define_reading(views.def("lift", identity), pass_through).lifts();
  views.def("view.dtype", view_dtype)
      .differentiable(0)
      .batching(Batching::leading)
      .inverse(invert_view_dtype);
  define_reading(views.def("real", real_part), pass_through).inverse(invert_real);
  define_reading(views.def("imag", imaginary_part), transpose_imaginary_part).inverse(invert_imag);
  define_reading(views.def("conj", conjugate), own_transpose).inverse(invert_conj);
  define_reading(views.def("_conj", toggled<TensorFlag::conj>), own_transpose).inverse(invert_conj);
  define_reading(views.def("_neg_view", toggled<TensorFlag::neg>), own_transpose)
      .inverse(invert_neg);
  define_reading(views.def("resolve_conj", resolved<TensorFlag::conj>), pass_through);
  define_reading(views.def("resolve_neg", resolved<TensorFlag::neg>), pass_through);
}

}  // namespace symshape::ops
