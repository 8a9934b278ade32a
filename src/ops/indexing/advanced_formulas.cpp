// The derivatives and batch rules of advanced indexing.

#include <algorithm>

#include "ops/indexing/advanced.hpp"
#include "ops/indexing/indexing.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

bool is_given_mask(const Tensor& index) { return index.defined() && is_mask(index); }

/// A mask that is the only index, with dimensions added so that it broadcasts against `self`.
Tensor lone_mask(FormulaContext& c, const Tensor& self, const Tensors& indices) {
  const auto given = std::ranges::find_if(indices, &Tensor::defined);
  if (std::ranges::count_if(indices, &Tensor::defined) != 1 || !is_mask(*given)) return {};
  const int64_t after = self.rank() - (given - indices.begin()) - given->rank();
  return reshaped(c, in_dtype(c, *given, DType::boolean), joined(given->sizes(), Dims(after, 1)));
}

int64_t picked_rank(const Selection& selection) {
  return std::max<int64_t>(selection.picked.ssize(), selection.most_selected ? 1 : 0);
}

/// `values` for a result of `rank`. One value under a mask may have any rank and dtype.
Dims value_sizes(const Tensor& values, int64_t rank) {
  const int64_t own = std::min(values.rank(), rank);
  return joined(Dims(rank - own, 1), take_last(values.sizes(), own));
}

/// The indices for a whole batch. The kernel may then put the batch and the picked dimensions
/// elsewhere than a stack of examples has them.
struct BatchIndices {
  BatchIndices(BatchContext& batch, const Tensors& examples, const Selection& selection,
               bool has_own_source) {
    const int64_t picked = picked_rank(selection);
    bool any_batched = false;
    for (const Tensor& index : examples) {
      any_batched = any_batched || (index.defined() && batch.is_batched(index));
      indices.push_back(index.defined() ? aligned(batch, index, picked) : index);
    }
    if (has_own_source) {
      indices.insert(indices.begin(),
                     any_batched ? counting(batch, batch.batch_size(), picked) : Tensor());
    }
    const int64_t first_picked = 1 + selection.position;
    for (int64_t dim = 0; dim <= picked + selection.rest.rank(); ++dim) places.push_back(dim);
    const auto bring_forward = [&](int64_t first, int64_t from) {
      std::rotate(places.begin() + first, places.begin() + from, places.begin() + from + picked);
    };
    if (!any_batched) {
      if (!selection.adjacent) bring_forward(0, first_picked);
    } else if (has_own_source) {
      bring_forward(1, first_picked);
    } else {
      std::rotate(places.begin(), places.begin() + 1, places.begin() + first_picked);
    }
  }

  bool is_in_order() const { return std::ranges::is_sorted(places); }

  Tensors indices;
  /// For each dimension of the kernel's result, which of the stacked results' it is.
  Ints places;
};

}  // namespace

void transpose_index(TransposeContext& c, const Tensor& self, const Value& indices) {
  c.give(self, aten::index_put(c, zeros_for(c, self), indices, c.cotangent(), true));
}

Value batch_index(BatchContext& batch, const Tensor& self, const Tensors& indices) {
  const BatchIndices all(batch, indices, select_by(batch, self, indices), batch.is_batched(self));
  const Value picked = batch.context().call(batch.called(), Values{batch.whole(self), all.indices});
  Ints order(all.places.size());
  for (int64_t dim = 0; dim < order.ssize(); ++dim) order[all.places[dim]] = dim;
  return all.is_in_order() ? picked : aten::permute(batch, picked, order);
}

Tensor index_put_jvp(JvpContext& c, const Tensor& self, const Value& indices, const Tensor& values,
                     const Value& accumulate) {
  const Tensor target = c.tangent(self);
  return aten::index_put(c, target, indices, c.tangent(values), accumulate);
}

void index_put_vjp(VjpContext& c, const Tensor& self, const Tensors& indices, const Tensor& values,
                   bool accumulate) {
  const Tensor gradient = c.cotangent();
  if (c.wants(self)) {
    c.give(self,
           accumulate ? gradient : aten::index_put(c, gradient, indices, zeros_for(c, values)));
  }
  if (!c.wants(values)) return;
  // One value under a mask needs no size that depends on data.
  const Tensor mask = values.numel().is(1) ? lone_mask(c, self, indices) : Tensor();
  if (!mask.defined()) return c.give(values, aten::index(c, gradient, indices));
  const Tensor total = aten::sum(c, aten::where_ScalarOther(c, mask, gradient, 0));
  c.give(values, reshaped(c, total, values.sizes()));
}

Value batch_index_put(BatchContext& batch, const Tensor& self, const Tensors& indices,
                      const Tensor& values) {
  for (const Tensor& index : indices) {
    if (is_given_mask(index) && batch.is_batched(index)) return {};
  }
  const BatchIndices all(batch, indices, select_by(batch, self, indices), true);
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  arguments[0] = stacked_apart(batch, self);
  arguments[1] = all.indices;
  if (batch.is_batched(values) || (!all.is_in_order() && values.rank() > 0)) {
    Dims sizes = value_sizes(values, all.places.ssize() - 1);
    sizes.insert_at(0, batch.is_batched(values) ? batch.batch_size() : 1);
    const Tensor whole = reshaped(batch, in_dtype(batch, batch.whole(values), self.dtype()), sizes);
    arguments[2] = all.is_in_order() ? whole : aten::permute(batch, whole, all.places);
  }
  return batch.context().call(batch.called(), arguments);
}

Tensor put_without_masks(FormulaContext& c, const Tensor& self, const Tensors& indices,
                         const Tensor& values, bool accumulate) {
  const Selection selection = select_by(c, self, indices);
  if (!selection.most_selected) c.unsupported("a transform of these indices is not modelled");
  const int64_t last_picked = selection.position + picked_rank(selection) - 1;
  Dims sizes = value_sizes(values, picked_rank(selection) + selection.rest.rank());
  // A size other than 1 tells how many elements the masks select.
  SymInt count = sizes[last_picked];
  if (guard_corner(c, count == 1)) {
    if (const Tensor mask = lone_mask(c, self, indices); mask.defined()) {
      while (sizes.ssize() < self.rank()) sizes.insert_at(last_picked, 1);
      const Tensor given = reshaped(c, in_dtype(c, values, self.dtype()), sizes);
      return aten::where_self(c, mask, accumulate ? aten::add(c, self, given) : given, self);
    }
    if (selection.picked.empty() || guard_corner(c, selection.picked.back() == 1)) {
      c.unsupported("nothing says how many elements a mask selects in each example");
    }
    count = selection.picked.back();
  }
  Tensors numbers;
  for (const Tensor& index : indices) {
    if (!is_given_mask(index)) {
      numbers.push_back(index);
      continue;
    }
    // A mask that selects one element broadcasts, so the first position fills what is left.
    const Tensor found = aten::nonzero_static(c, index, count);
    const Tensor first = aten::slice(c, found, 0, 0, 1);
    const Tensor filled = aten::where_self(c, aten::lt_Scalar(c, found, 0), first, found);
    for (const Tensor& column : aten::unbind_int(c, filled, 1)) numbers.push_back(column);
  }
  return aten::index_put(c, self, numbers, values, accumulate);
}

}  // namespace symshape::ops
