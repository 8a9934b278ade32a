#include "ops/batching.hpp"

#include <symshape/aten.hpp>

#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

std::optional<std::int64_t> shifted_dim(const Value& dim, std::int64_t rank) {
  if (dim.kind() != Value::Kind::integer) return std::nullopt;
  const std::optional<std::int64_t> given = dim.as_int().concrete();
  if (!given || *given < -rank || *given >= rank) return std::nullopt;
  return (*given < 0 ? *given + rank : *given) + 1;
}

}  // namespace

Value call_wholes_with(BatchContext& batch, std::size_t index, Value argument) {
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  arguments[index] = std::move(argument);
  return batch.context().call(batch.called(), arguments);
}

Tensor pad_rank(Context& context, Tensor whole, std::int64_t example_rank) {
  while (whole.rank() <= example_rank) whole = aten::unsqueeze(context, whole, 1);
  return whole;
}

Value shifted_dims(const Value& dims, std::int64_t rank, Ints first) {
  if (!dims.is_list()) {
    const auto dim = shifted_dim(dims, rank);
    return dim ? Value(*dim) : Value();
  }
  if (dims.as_list().empty()) return {};
  for (const Value& item : dims.as_list()) {
    const auto dim = shifted_dim(item, rank);
    if (!dim) return {};
    first.push_back(*dim);
  }
  return first;
}

Dims batched_sizes(const BatchContext& batch, Dims sizes) {
  sizes.insert_at(0, batch.batch_size());
  return sizes;
}

Tensor stacked(BatchContext& batch, const Tensor& example) {
  if (!example.defined() || batch.is_batched(example)) return batch.whole(example);
  return aten::expand(batch, example, batched_sizes(batch, example.sizes()));
}

Tensor aligned(BatchContext& batch, const Tensor& example, std::int64_t rank) {
  return batch.is_batched(example) ? pad_rank(batch, batch.whole(example), rank) : example;
}

Tensor move_dim(Context& context, const Tensor& tensor, std::int64_t from, std::int64_t to) {
  if (from == to || !tensor.defined()) return tensor;
  Ints order;
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (dim != from) order.push_back(dim);
  }
  order.insert_at(to, from);
  return aten::permute(context, tensor, order);
}

Tensor folded(BatchContext& batch, const Tensor& example, std::int64_t dim) {
  if (!example.defined()) return {};
  dim = batch.axis(dim, example.rank());
  Dims sizes = example.sizes();
  sizes[dim] *= batch.batch_size();
  return reshaped(batch, move_dim(batch, stacked(batch, example), 0, dim), sizes);
}

Tensor unfolded(BatchContext& batch, const Tensor& joined, std::int64_t dim, std::size_t index) {
  if (!joined.defined()) return {};
  Dims sizes = batch.example_result(index).sizes();
  dim = batch.axis(dim, sizes.ssize());
  sizes.insert_at(dim, batch.batch_size());
  return move_dim(batch, reshaped(batch, joined, sizes), dim, 0);
}

Tensor shaped_as_result(BatchContext& batch, const Tensor& whole, std::size_t index) {
  if (!whole.defined()) return {};
  const Dims sizes = batched_sizes(batch, batch.example_result(index).sizes());
  return reshaped(batch, whole, sizes);
}

Value batch_by_folding(BatchContext& batch) {
  Values arguments;
  for (const Value& argument : batch.arguments()) {
    arguments.push_back(
        map_tensors(argument, [&](const Tensor& example) { return folded(batch, example); }));
  }
  const Value joined = batch.context().call(batch.called(), arguments);
  if (!joined.is_list()) return unfolded(batch, joined.as_tensor());
  Values results;
  for (const Value& item : joined.as_list()) {
    results.emplace_back(unfolded(batch, item.as_tensor(), 0, results.size()));
  }
  return results;
}

Value batch_by_stacking(BatchContext& batch) {
  Values arguments;
  for (const Value& argument : batch.arguments()) {
    arguments.push_back(
        map_tensors(argument, [&](const Tensor& example) { return stacked(batch, example); }));
  }
  return batch.context().call(batch.called(), arguments);
}

}  // namespace symshape::ops
