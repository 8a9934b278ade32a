#pragma once

#include <algorithm>
#include <symshape/operator.hpp>
#include <symshape/shape_env.hpp>

// What a call's schema, traits and parts say about it.

namespace symshape::transform {

Tensors written_tensors(const Operator& op, Arguments arguments);
/// `written_tensors`, and those that the schema does not mark, such as running statistics.
Tensors updated_tensors(ShapeEnv& env, const Operator& op, Arguments arguments);
bool returns_many_views(const Operator& op);

/// Whether this call draws random numbers; dropout outside training does not.
bool draws_random(ShapeEnv& env, const Operator& op, Arguments arguments);

/// The tensors whose data decides a size or a Python value of the result.
Tensors deciding_tensors(ShapeEnv& env, const Operator& op, Arguments arguments);

/// `result` with each tensor replaced by `change(tensor, whether it has a derivative)`.
template <class Change>
Value map_results(const Operator& op, const Value& result, Change&& change) {
  const auto map_one = [&](const Value& value, std::size_t index) {
    const bool declared = (op.traits().differentiable >> std::min<std::size_t>(index, 7) & 1) != 0;
    return map_tensors(value, [&](const Tensor& tensor) {
      return change(tensor, declared && is_inexact(tensor.dtype()));
    });
  };
  if (!result.is_list() || op.results().size() == 1) return map_one(result, 0);
  Values results;
  for (const Value& item : result.as_list()) results.push_back(map_one(item, results.size()));
  return results;
}

}  // namespace symshape::transform
