#pragma once

#include <symshape/operator_parts.hpp>

// What batch rules share. They leave a bad call to the general rule, which words its error in terms
// of one example.

namespace symshape::ops {

/// Calls the operator on the whole batch, with another argument at `index`.
Value call_wholes_with(BatchContext& batch, std::size_t index, Value argument);
/// Gives the examples of `whole` leading dimensions of size 1.
Tensor pad_rank(Context& context, Tensor whole, std::int64_t example_rank);
/// Where the dimension or dimensions `dims` of an example lie in its batch, after `first`. None if
/// `dims` is missing, empty or out of range: what those mean varies with the operator.
Value shifted_dims(const Value& dims, std::int64_t rank, Ints first = {});

}  // namespace symshape::ops
