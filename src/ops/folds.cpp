#include "ops/folds.hpp"

namespace symshape::ops {

Value fold_copy(ResultContext&, const Tensor& self) {
  std::optional<Values> elements = contents(self);
  return elements ? Value(*std::move(elements)) : Value();
}

Value filled_with(ResultContext& op, const Value& number) {
  const int64_t count = contents_capacity(op.result()).value_or(0);
  if (count > 1 && is_inexact(op.result().dtype())) return {};
  return Values(count, number);
}

std::optional<int64_t> constant_at(const Values& index, int64_t place) {
  return index[place].is_none() ? std::nullopt : index[place].as_int().concrete();
}

std::optional<int64_t> place_of(const Tensor& tensor, const Ints& position) {
  int64_t place = 0;
  for (int64_t dim = 0; dim < tensor.rank(); ++dim) {
    const int64_t size = tensor.sizes()[dim].concrete().value_or(0);
    if (position[dim] < 0 || position[dim] >= size) return std::nullopt;
    place = place * size + position[dim];
  }
  return place;
}

Ints position_of(const Tensor& tensor, int64_t place) {
  Ints position(tensor.rank());
  for (int64_t dim = tensor.rank(); dim-- > 0;) {
    const int64_t size = tensor.sizes()[dim].concrete().value();
    position[dim] = place % size;
    place /= size;
  }
  return position;
}

}  // namespace symshape::ops
