#pragma once

#include <symshape/contents.hpp>
#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// What the folds of many families share. A fold returns none where it knows nothing.

namespace symshape::ops {

/// For a copy that keeps the elements in their order.
Value fold_copy(ResultContext& op, const Tensor& self);
/// `number` in each element. Of floating tensors only those of one element are worth it.
Value filled_with(ResultContext& op, const Value& number);

/// The constant at `place` among the elements of an index.
std::optional<int64_t> constant_at(const Values& index, int64_t place);
/// Where `position` comes among the elements of `tensor`. None if it is outside.
std::optional<int64_t> place_of(const Tensor& tensor, const Ints& position);
/// The position of element `place` of `tensor`.
Ints position_of(const Tensor& tensor, int64_t place);

/// The elements of `self` that `pick(position)` names, for each position in the result. `pick`
/// changes the position into that in `self`, and returns whether it knows it.
template <class Pick>
Value picked_from(ResultContext& op, const Tensor& self, Pick pick) {
  const std::optional<Values> elements = contents(self);
  if (!elements) return {};
  Values picked(contents_capacity(op.result()).value_or(0));
  for (int64_t place = 0; place < std::ssize(picked); ++place) {
    Ints position = position_of(op.result(), place);
    const std::optional<int64_t> source = pick(position) ? place_of(self, position) : std::nullopt;
    if (source) picked[place] = (*elements)[*source];
  }
  return picked;
}

}  // namespace symshape::ops
