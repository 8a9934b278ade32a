#pragma once

#include <algorithm>
#include <string_view>
#include <symshape/operator.hpp>

#include "ops/aten_name.hpp"

// What a call's schema and traits say about it.

namespace symshape::transform {

using detail::aten_name;

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// The argument of the parameter `name`, or null if there is no such parameter.
const Value* argument_named(const Operator& op, Arguments arguments, std::string_view name);

Tensors written_tensors(const Operator& op, Arguments arguments);
bool returns_many_views(const Operator& op);

/// Whether this call draws random numbers; dropout outside training does not.
bool draws_random(const Operator& op, Arguments arguments);

/// The tensors whose data decides a size or a Python value of the result.
Tensors deciding_tensors(const Operator& op, Arguments arguments);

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
