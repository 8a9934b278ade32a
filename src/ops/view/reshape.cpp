// Views that regroup elements, and their forms that copy when they must.

#include <algorithm>
#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/parts/facts.hpp"
#include "ops/parts/open_views.hpp"
#include "ops/view/families.hpp"
#include "tensor/promises.hpp"

namespace symshape::ops {
namespace {

Tensor regrouped(const Tensor& self, Layout&& layout) {
  Tensor result = self.view(std::move(layout));
  detail::TensorImpl& made = detail::impl(result);
  made.always_contiguous = detail::impl(self).always_contiguous;
  const auto is_symbolic = [](SymInt size) { return !size.is_concrete(); };
  made.loose_when_empty = made.loose_when_empty ||
                          std::any_of(result.sizes().begin(), result.sizes().end(), is_symbolic);
  return result;
}

/// Makes ordinary guards of the layout guards without which the view might not exist.
void rely_on_merges(OpContext& op, const Tensor& self, const Dims& sizes) {
  if (!detail::layouts_are_guarded(op.env()) || detail::impl(self).always_contiguous) return;
  const SymBool harmless = detail::only_splits(op, self.sizes(), sizes);
  if (detail::holds_now(op, harmless) && op.proves(harmless)) return;
  // They are not needed where the merge is none, as with a batch of 1.
  std::optional<ShapeEnv::Assume> merging;
  try {
    if (!harmless.is(false)) merging.emplace(op.env(), !harmless);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::contradiction) return;
    throw;
  }
  if (op.proves(detail::view_exists(op, self.layout(), sizes))) {
    detail::rely_on_read_layouts(op.env());
  } else {
    detail::rely_on_layouts(op.env());
  }
}

Tensor view_resolved(OpContext& op, const Tensor& self, const Dims& sizes) {
  if (!op.layout_matters()) return op.empty(sizes, self.dtype());
  detail::PossibleView view = detail::possible_view(op, self.layout(), sizes);
  rely_on_merges(op, self, sizes);
  if (!view.exists.is(true) && detail::has_read_guessed_layouts(op)) {
    view = {dense_layout(sizes), true};
    view.layout.offset = self.storage_offset();
  }
  op.require(view.exists, "strides {} allow no view of sizes {}; use reshape", self.strides(),
             sizes);
  return regrouped(self, std::move(view.layout));
}

Tensor reshape_resolved(OpContext& op, const Tensor& self, const Dims& sizes) {
  detail::PossibleView view = detail::possible_view(op, self.layout(), sizes);
  if (!detail::is_promised(self) && !op.proves(detail::only_splits(op, self.sizes(), sizes))) {
    return detail::view_or_copy(self, view.exists.is(true) ? view.layout : dense_layout(sizes));
  }
  if (view.exists.is(true)) return regrouped(self, std::move(view.layout));
  if (view.exists.is(false)) return op.empty(sizes, self.dtype());
  return detail::view_or_copy(self, view, dense_layout(sizes));
}

/// It shares the storage, but autograd does not know it for a view.
Tensor unsafe_view(OpContext& op, const Tensor& self, const Dims& sizes) {
  Tensor result(self.storage(), view(op, self, sizes).layout(), self.dtype(), self.device());
  detail::impl(result).loose_when_empty = true;
  return result;
}

Tensor view_as(OpContext& op, const Tensor& self, const Tensor& other) {
  return view(op, self, other.sizes());
}

Tensor reshape_as(OpContext& op, const Tensor& self, const Tensor& other) {
  return reshape(op, self, other.sizes());
}

Tensor view_like(FormulaContext& c, const Tensor& self, const Tensor& other) {
  return aten::view(c, self, other.sizes());
}

Tensor reshape_like(FormulaContext& c, const Tensor& self, const Tensor& other) {
  return aten::reshape(c, self, other.sizes());
}

Tensor ravel(OpContext& op, const Tensor& self) {
  return view_resolved(op, contiguous(op, self, MemoryFormat::contiguous), {self.numel()});
}

Tensor ravel_by_view(FormulaContext& c, const Tensor& self) {
  return aten::view(c, aten::contiguous(c, self), {self.numel()});
}

Tensor reshape_copy(OpContext& op, const Tensor& self, const Dims& sizes) {
  return op.empty(resolve_sizes(op, sizes, self.sizes()), self.dtype());
}

Tensor reshape_by_tensor(FormulaContext& c, const Tensor& self, const Tensor& shape) {
  c.require(shape.rank() == 1 && shape.dtype() == DType::int64,
            "shape must be a vector of int64, but is {}", shape);
  const int64_t rank = c.env().guard(shape.size(0));
  c.require(rank <= kMaxRank, "a tensor has at most {} dimensions, not {}", kMaxRank, rank);
  Dims sizes;
  for (int64_t dim = 0; dim < rank; ++dim) {
    sizes.push_back(aten::item(c, aten::select_int(c, shape, 0, dim)).as_int());
  }
  return aten::reshape(c, self, sizes);
}

Tensor decided_by_shape(OpContext&, Unused, const Tensor& shape) { return shape; }

/// A tangent need not allow the view that its primal does.
Tensor reshape_tangent(JvpContext& c, const Tensor& self) {
  return reshaped(c, c.tangent(self), c.result().sizes());
}

Value batch_unflatten(BatchContext& batch, const Tensor& self) {
  const Dims sizes = result_on(batch, lookalike(self)).sizes();
  return aten::view(batch, batch.whole(self), batched_sizes(batch, sizes));
}

Definition define_reshape(Definition view) {
  return view.transpose(transpose_reshape).inverse(invert_reshape);
}

/// `sizes` with `middle` in the place of dimensions `first` to `last`.
Dims spliced(const Dims& sizes, int64_t first, int64_t last, const Dims& middle) {
  Dims result = sizes.slice(0, first);
  result.append(middle);
  result.append(sizes.begin() + last + 1, sizes.end());
  return result;
}

Tensor unflatten(OpContext& op, const Tensor& self, int64_t dim, const Dims& sizes) {
  op.require(self.rank() > 0, "the tensor has no dimension to split");
  op.require(!sizes.empty(), "sizes must not be empty");
  dim = op.axis(dim, self.rank());
  const Dims parts = resolve_sizes(op, sizes, {self.size(dim)});
  return view_resolved(op, self, spliced(self.sizes(), dim, dim, parts));
}

}  // namespace

Tensor view(OpContext& op, const Tensor& self, const Dims& sizes) {
  return view_resolved(op, self, resolve_sizes(op, sizes, self.sizes()));
}

Tensor reshape(OpContext& op, const Tensor& self, const Dims& sizes) {
  return reshape_resolved(op, self, resolve_sizes(op, sizes, self.sizes()));
}

Tensor flatten_dims(OpContext& op, const Tensor& self, int64_t first, int64_t last) {
  first = op.axis(first, self.rank());
  last = op.axis(last, self.rank());
  op.require(first <= last, "start_dim {} comes after end_dim {}", first, last);
  if (self.rank() == 0) return reshape_resolved(op, self, {1});
  if (first == last) return self;
  const SymInt merged = product(self.sizes().slice(first, last + 1));
  return reshape_resolved(op, self, spliced(self.sizes(), first, last, {merged}));
}

void define_reshapes(Family& views) {
  define_reshape(views.def("view", view)).batch(batch_reshape);
  define_reshape(views.def("_unsafe_view", unsafe_view))
      .jvp(reshape_tangent)
      .vjp(+[](VjpContext& c, const Tensor& self) { transpose_reshape(c, self); })
      .batch(batch_reshape);
  define_reshape(views.def("view_as", view_as)).shape_only("other").decomposition(view_like);
  define_reshape(views.def("reshape", reshape)).batch(batch_reshape).fold(fold_copy);
  define_reshape(views.def("flatten.using_ints", flatten_dims))
      .dims("start_dim end_dim")
      .batch(batch_without_dims)
      .fold(fold_copy);
  define_reshape(views.def("unflatten.int", unflatten)).batch(batch_unflatten);
}

void define_seldom_reshapes(Family& views) {
  define_reshape(views.def("reshape_as", reshape_as))
      .shape_only("other")
      .decomposition(reshape_like)
      .fold(fold_copy);
  define_reshape(views.def("ravel", ravel)).decomposition(ravel_by_view).fold(fold_copy);
  views.def("_reshape_copy", reshape_copy)
      .transpose(transpose_reshape)
      .batch(batch_reshape)
      .fold(fold_copy);
  views.def("_reshape_from_tensor", reshape_by_tensor).data_dependent(decided_by_shape);
}

}  // namespace symshape::ops
