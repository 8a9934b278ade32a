#include "ops/batching.hpp"

#include <symshape/aten.hpp>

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

}  // namespace symshape::ops
