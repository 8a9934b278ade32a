#include "ops/view/batch_rules.hpp"

#include <symshape/aten.hpp>
#include <symshape/rule_parts.hpp>
#include <utility>

#include "ops/batching.hpp"
#include "ops/parts/open_views.hpp"

namespace symshape::ops {

Tensor result_on(FormulaContext& c, const Tensor& first) {
  Values arguments;
  for (const Value& argument : c.arguments()) {
    arguments.push_back(arguments.empty() ? first : map_tensors(argument, lookalike));
  }
  return c.context().call_rule(c.called(), arguments).as_tensor();
}

Value batch_reshape(BatchContext& batch, const Tensor& self, const Dims& sizes) {
  // A -1 has no solution in an empty batch, so it is solved for one example.
  Dims resolved = resolve_sizes(batch, sizes, self.sizes());
  const bool surely_views = detail::view_exists(batch, self.layout(), resolved).is(true);
  resolved.insert_at(0, batch.batch_size());
  // An empty batch would be viewed although each example is copied, which takes a guard.
  if (const Tensor example = surely_views ? Tensor() : lookalike(self);
      example.defined() && !result_on(batch, example).may_share_storage(example)) {
    return aten::view(batch, aten::clone(batch, batch.whole(self), MemoryFormat::contiguous), resolved);
  }
  return call_wholes_with(batch, 1, resolved);
}

Value batch_expand(BatchContext& batch, const Tensor& self, const Dims& sizes) {
  Dims expanded = expanded_layout(batch, self.layout(), sizes).sizes;
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  arguments[0] = pad_rank(batch, batch.whole(self), expanded.ssize());
  expanded.insert_at(0, batch.batch_size());
  arguments[1] = expanded;
  return batch.context().call(batch.called(), arguments);
}

Value batch_permute(BatchContext& batch, const Tensor& self, const Value& dims) {
  const Value order = shifted_dims(dims, self.rank(), {0});
  return order.is_none() ? batch_without_dims(batch, self) : call_wholes_with(batch, 1, order);
}

Value batch_unsqueeze(BatchContext& batch, const Tensor& self, const Value& dim) {
  const Value place = shifted_dims(dim, self.rank() + 1);
  return place.is_none() ? place : call_wholes_with(batch, 1, place);
}

Value batch_permutation(BatchContext& batch, const Tensor& self) {
  // The rule itself tells the order, on a tensor whose strides number its dimensions.
  Layout layout;
  for (const SymInt size : self.sizes()) layout.insert(layout.rank(), size, layout.rank() + 1);
  const Tensor numbered(std::move(layout), self.dtype());
  const Tensor view = result_on(batch, numbered);
  if (view == numbered) return batch.whole(self);
  Dims order = view.strides();
  order.insert_at(0, 0);
  const Tensor permuted = aten::permute(batch, batch.whole(self), order);
  return view.has(TensorFlag::conj) ? aten::_conj(batch, permuted) : permuted;
}

Value batch_without_dims(BatchContext& batch, const Tensor& self) {
  const Value& last = batch.arguments().back();
  if (self.rank() > 0 && !(last.is_list() && last.as_list().empty())) return {};
  const Dims sizes = result_on(batch, lookalike(self)).sizes();
  if (sizes.ssize() == self.rank()) return aten::alias(batch, batch.whole(self));
  return aten::expand(batch, aligned(batch, self, sizes.ssize()), batched_sizes(batch, sizes));
}

}  // namespace symshape::ops
