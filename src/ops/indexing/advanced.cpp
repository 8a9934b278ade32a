// NumPy's advanced indexing: `x[i, :, j]` and `x[mask]`.

#include "ops/indexing/advanced.hpp"

#include <algorithm>

#include "ops/copy/copies.hpp"
#include "ops/devices.hpp"
#include "ops/folds.hpp"
#include "ops/indexing/indexing.hpp"
#include "ops/mask_counts.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {

Selection select_by(OpContext& op, const Tensor& self, const Tensors& indices) {
  op.require(!indices.empty(), "indices must not be empty");
  Selection selection;
  selection.rest.exact = self.layout().exact;
  int64_t dim = 0;
  const auto keep = [&] {
    selection.rest.insert(selection.rest.rank(), self.sizes()[dim], self.strides()[dim]);
    ++dim;
  };
  for (const Tensor& index : indices) {
    const bool mask = index.defined() && is_mask(index);
    const int64_t covered = mask ? index.rank() : 1;
    op.require(dim + covered <= self.rank() && std::ssize(indices) <= self.rank(),
               "{} has too few dimensions for the indices {}", self, indices);
    if (!index.defined()) {
      keep();
      continue;
    }
    if (covered == 0) continue;  // The kernel ignores a 0-d mask.
    if (mask) {
      op.require(equal(index.sizes(), self.sizes().slice(dim, dim + covered)),
                 "the mask {} does not match {} from dimension {} on", index, self, dim);
      selection.most_selected = max(selection.most_selected.value_or(0), index.numel());
    } else {
      require_index_dtype(op, index, "an index that is no mask");
      selection.picked = broadcast_sizes(op, selection.picked, index.sizes());
      selection.indexes_empty_dimension =
          selection.indexes_empty_dimension || self.sizes()[dim] == 0;
    }
    const bool adjacent = selection.indexed == 0 || selection.position == selection.rest.rank();
    selection.position = adjacent ? selection.rest.rank() : 0;
    selection.adjacent = selection.adjacent && adjacent;
    selection.indexed += covered;
    dim += covered;
  }

  op.require(selection.indexed > 0 || is_empty(self.sizes()), "indices must hold a tensor");
  while (dim < self.rank()) keep();
  return selection;
}

namespace {

/// Whether the masks decide the last picked size. Otherwise an integer index does, and each mask
/// must select as many elements, or one.
bool masks_decide(OpContext& op, Selection& selection) {
  if (!selection.most_selected) return false;
  if (selection.picked.empty()) selection.picked.push_back(1);
  return guard_corner(op, selection.picked.back() == 1);
}

void require_in_range(OpContext& op, const Selection& selection, const Tensor& self) {
  op.require(!selection.indexes_empty_dimension || is_empty(selection.picked),
             "an index picks from an empty dimension of {}", self);
}

/// The kernel iterates over the input, which does not move along the picked dimensions, and over
/// the indices, which move along those alone.
Layout iterated_layout(OpContext& op, const Selection& selection, const Tensor& self,
                       const Tensors& indices) {
  Layout source = selection.rest;
  Dims spread(source.rank(), 1);
  for (int64_t dim = 0; dim < selection.picked.ssize(); ++dim) {
    source.insert(selection.position + dim, selection.picked[dim], 0);
    spread.insert_at(selection.position + dim, selection.picked[dim]);
  }
  Tensors operands{self.view(source)};
  for (const Tensor& index : indices) {
    if (!index.defined() || (is_mask(index) && index.rank() == 0)) continue;
    Layout own = is_mask(index) ? dense_layout({selection.picked.back()}) : index.layout();
    own = expanded_layout(op, own, selection.picked);
    if (index.dtype() == DType::int32) own = like_layout(op, own);
    // The strides that this reshaping gives to sizes of 1 take part in ordering the result.
    operands.push_back(index.view(view_layout(op, own, spread).value()));
  }
  return elementwise_layout(op, source.sizes, operands);
}

Layout indexed_layout(OpContext& op, const Selection& selection, const Tensor& self,
                      const Tensors& indices) {
  const auto plain = [&](const Tensor& index) {
    return !index.defined() || is_standard(op, index) || index.rank() == 1 || is_mask(index);
  };
  if (is_standard(op, self) && std::all_of(indices.begin(), indices.end(), plain)) {
    return dense_layout(selection.sizes());
  }
  if (selection.position > 0 || selection.picked.size() != 1) {
    return iterated_layout(op, selection, self, indices);
  }
  // No operand moves a leading picked dimension inwards, so its size needs no guard.
  const Dims& inner = selection.rest.sizes;
  Layout layout = elementwise_layout(op, inner, {self.view(selection.rest)});
  SymInt outermost = 1;
  for (const SymInt size : inner) outermost *= max(size, 1);
  layout.insert(0, selection.picked[0], outermost);
  if (inner.size() > 1 && !identical(layout.strides, dense_layout(layout.sizes).strides)) {
    layout.exact = layout.exact && has_no_unit_size(op, inner);
  }
  return layout;
}

/// Several masks broadcast, so that their count is none's own.
SymInt count_selected(OpContext& op, const Selection& selection, const Tensors& indices) {
  const auto selects = [](const Tensor& x) { return x.defined() && is_mask(x) && x.rank() > 0; };
  if (std::ranges::count_if(indices, selects) > 1) {
    return count_in_data(op, 0, *selection.most_selected);
  }
  return detail::MaskCounts::count_of(op, *std::ranges::find_if(indices, selects));
}

Tensor index(OpContext& op, const Tensor& self, const Tensors& indices) {
  for (const Tensor& given : indices) {
    if (!given.defined() || given.device().type == DeviceType::cpu) continue;
    op.require(detail::may_be_same(given.device(), self.device()) ||
                   self.device().type == DeviceType::meta,
               "indices must be on the CPU or on {}, not on {}", self.device(), given.device());
  }
  Selection selection = select_by(op, self, indices);
  if (masks_decide(op, selection)) {
    selection.picked.back() = count_selected(op, selection, indices);
  }
  require_in_range(op, selection, self);
  return op.empty_strided(indexed_layout(op, selection, self, indices), self.dtype());
}

/// Folds `self[index]`.
Value fold_index(ResultContext& op, const Tensor& self, const Value& indices) {
  if (indices.as_list().size() != 1 || !indices.as_list()[0].is_tensor()) return {};
  const Tensor& index = indices.as_list()[0].as_tensor();
  const std::optional<Values> rows = is_mask(index) ? std::nullopt : contents(index);
  if (!rows) return {};
  return picked_from(op, self, [&](Ints& position) {
    const std::optional<int64_t> row = constant_at(*rows, place_of(index, position).value());
    if (!row) return false;
    position = position.slice(index.rank(), position.size());
    position.insert_at(0, *row < 0 ? *row + self.size(0).concrete().value() : *row);
    return true;
  });
}

Tensors masks_among(OpContext&, Unused, const Tensors& indices) {
  Tensors masks = indices;
  std::erase_if(masks, [](const Tensor& index) { return !index.defined() || !is_mask(index); });
  return masks;
}

/// Like `masked_fill_`, it may write to an expanded tensor.
Tensor index_put_in_place(OpContext& op, const Tensor& self, const Tensors& indices,
                          const Tensor& values, bool accumulate) {
  Selection selection = select_by(op, self, indices);
  const bool lone_mask = selection.most_selected &&
                         std::count_if(indices.begin(), indices.end(),
                                       [](const Tensor& index) { return index.defined(); }) == 1;
  // One value under one mask is a fill, whatever its rank and dtype.
  const bool fits_plainly =
      values.dtype() == self.dtype() && values.rank() <= selection.rest.rank() + 1;
  if (lone_mask && !accumulate) {
    const bool of_bytes = std::any_of(indices.begin(), indices.end(), [](const Tensor& index) {
      return index.defined() && index.dtype() == DType::uint8;
    });
    op.require(!of_bytes || values.numel() != 1, "a mask for one value must have dtype bool");
    if (!fits_plainly && op.guard(values.numel() == 1)) return self;
  }

  require_dtype(op, values, "values", self.dtype());
  if (masks_decide(op, selection)) {
    // The masks are data, so any count of values that they could select passes.
    const int64_t from_end = selection.rest.rank() - selection.position + 1;
    const SymInt given = values.rank() < from_end ? SymInt(1) : values.size(-from_end);
    op.require(given <= max(*selection.most_selected, 1),
               "the mask cannot select as many elements as values {} holds", values);
    selection.picked.back() = given;
  } else {
    require_in_range(op, selection, self);
  }
  require_broadcasts_to(op, values.sizes(), selection.sizes(), "values");
  return self;
}

Tensor index_put(OpContext& op, const Tensor& self, const Tensors& indices, const Tensor& values,
                 bool accumulate) {
  return clone(op, index_put_in_place(op, self, indices, values, accumulate));
}

void require_no_masks(OpContext& op, const Tensors& indices) {
  for (const Tensor& index : indices) {
    if (index.defined()) require_index_dtype(op, index, "each index");
  }
}

Tensor unsafe_index(OpContext& op, const Tensor& self, const Tensors& indices) {
  require_no_masks(op, indices);
  return index(op, self, indices);
}

/// Where the mask is false, an index may lie outside.
Tensors clamped_indices(FormulaContext& c, const Tensor& self, Tensors indices) {
  require_no_masks(c, indices);
  c.require(std::ssize(indices) <= self.rank(), "{} has too few dimensions for the indices {}",
            self, indices);
  for (int64_t dim = 0; dim < std::ssize(indices); ++dim) {
    if (!indices[dim].defined()) continue;
    indices[dim] = aten::clamp(c, indices[dim], -self.size(dim), self.size(dim) - 1);
  }
  return indices;
}

Tensor masked_index(FormulaContext& c, const Tensor& self, const Tensor& mask,
                    const Tensors& indices, Scalar fill) {
  const Tensors inside = clamped_indices(c, self, indices);
  if (!guard_corner(c, is_empty(self.sizes()))) {
    const Tensor picked = aten::_unsafe_index(c, self, inside);
    return aten::masked_fill_Scalar(c, picked, aten::logical_not(c, mask), fill);
  }
  // Eager indexes a tensor of `fill`, which is empty in each dimension that no index reaches.
  Dims sizes(self.rank(), 0);
  for (int64_t dim = 0; dim < std::ssize(indices); ++dim) {
    sizes[dim] = max(self.size(dim), indices[dim].defined() ? 1 : 0);
  }
  return aten::_unsafe_index(c, aten::full(c, sizes, fill, self.dtype(), {}, c.device()), inside);
}

Tensor masked_index_add(FormulaContext& c, const Tensor& self, const Tensor& mask,
                        const Tensors& indices, const Tensor& values) {
  if (guard_corner(c, is_empty(self.sizes()))) return aten::clone(c, self);
  const Tensors inside = clamped_indices(c, self, indices);
  const Tensor addends = aten::masked_fill_Scalar(c, values, aten::logical_not(c, mask), 0);
  return aten::_unsafe_index_put(c, self, inside, addends, true);
}

void define_index_put(Definition put) {
  put.jvp(index_put_jvp).vjp(index_put_vjp).batch(batch_index_put).decomposition(put_without_masks);
}

}  // namespace

void register_advanced_index_rules(Registry& registry) {
  Family family(registry, "aten", {.overlap = kApart});
  family.def("index.Tensor", index)
      .overlap(kPicked)
      .out_same_dtype()
      .fold(fold_index)
      .data_dependent(masks_among)
      .transpose(transpose_index)
      .batch(batch_index);
  define_index_put(family.def("index_put", index_put));
  family.def("index_put_", index_put_in_place)
      .twin("aten.index_put.default")
      .batch(batch_index_put);
}

void register_seldom_advanced_index_rules(Registry& registry) {
  Family family(registry, "aten", {.overlap = kApart});
  family.def("_unsafe_index.Tensor", unsafe_index).transpose(transpose_index).batch(batch_index);
  define_index_put(family.def("_unsafe_index_put", index_put));
  define_index_put(family.def("_index_put_impl", index_put));
  family.def("_index_put_impl_", index_put_in_place)
      .twin("aten._index_put_impl.default")
      .batch(batch_index_put);
  family.def("_unsafe_masked_index", masked_index);
  family.def("_unsafe_masked_index_put_accumulate", masked_index_add);
}

}  // namespace symshape::ops
