#include "ops/view/batch_rules.hpp"

#include <symshape/aten.hpp>
#include <symshape/rule_parts.hpp>
#include <utility>

#include "ops/batching.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/parts/open_views.hpp"

namespace symshape::ops {

Tensor result_on(FormulaContext& c, const Tensor& first) {
  Values arguments;
  for (const Value& argument : c.arguments()) {
    arguments.push_back(arguments.empty() ? first : map_tensors(argument, lookalike));
  }
  return c.context().call_rule(c.called(), arguments).as_tensor();
}

Tensor copied_batch(BatchContext& batch, const Tensor& self, const Tensor& like,
                    const Value& format) {
  const MemoryFormat given = format.kind() == Value::Kind::memory_format ? format.as_memory_format()
                                                                         : MemoryFormat::preserve;
  // Keeping the order of the strides would ask whether there are several examples.
  const bool keeps = given == MemoryFormat::preserve && !batch.proves(is_contiguous(self.layout()));
  const Value own = keeps ? Value() : MemoryFormat::contiguous;
  const std::int64_t channels = given >= MemoryFormat::channels_last ? 2 : self.rank();
  const Tensor whole = move_dim(batch, batch.whole(self), channels, self.rank());
  const Value device = like.device() == self.device() ? Value() : like.device();
  const Tensor copy = like.dtype() == self.dtype() && device.is_none()
                          ? aten::clone(batch, whole, own)
                          : aten::_to_copy(batch, whole, like.dtype(), {}, device, {}, {}, own);
  return move_dim(batch, copy, self.rank(), channels);
}

Value batch_reshape(BatchContext& batch, const Tensor& self, const Dims& sizes) {
  // A -1 has no solution in an empty batch, so it is solved for one example.
  Dims resolved = resolve_sizes(batch, sizes, self.sizes());
  const bool surely_views = detail::view_exists(batch, self.layout(), resolved).is(true);
  resolved.insert_at(0, batch.batch_size());
  // An empty batch would be viewed although each example is copied, which takes a guard.
  if (const Tensor example = surely_views ? Tensor() : lookalike(self);
      example.defined() && !result_on(batch, example).may_share_storage(example)) {
    detail::rely_on_layouts(batch.env());
    return aten::view(batch, aten::clone(batch, batch.whole(self), MemoryFormat::contiguous),
                      resolved);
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
