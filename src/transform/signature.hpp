#pragma once

#include <cstddef>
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

inline bool is_shape_only(const Operator& op, std::size_t parameter) {
  const ParameterNames names = op.traits().shape_only;
  return !names.empty() && names.has(op.parameters()[parameter].name);
}

/// Visits the tensors whose elements the call may read.
template <class Visit>
void for_each_read_tensor(const Operator& op, Arguments arguments, Visit&& visit) {
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (!is_shape_only(op, n)) for_each_tensor(arguments[n], visit);
  }
}

/// Whether `result` has a derivative. `index` is its place in the flattened results.
bool has_derivative(const Operator& op, std::size_t index, const Tensor& result);

/// `result` with each tensor replaced by `change(tensor, its place in the flattened results)`.
template <class Change>
Value map_results(const Value& result, Change&& change, std::size_t* next = nullptr) {
  std::size_t first = 0;
  std::size_t& index = next != nullptr ? *next : first;
  if (!result.is_list()) {
    const std::size_t place = index++;
    return result.is_tensor() ? Value(change(result.as_tensor(), place)) : result;
  }
  Values results;
  for (const Value& item : result.as_list()) results.push_back(map_results(item, change, &index));
  return results;
}

}  // namespace symshape::transform
