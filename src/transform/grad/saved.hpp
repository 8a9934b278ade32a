#pragma once

#include <cstddef>
#include <symshape/operator.hpp>

// What a differentiated call without a formula keeps for its backward pass, by its traits.

namespace symshape::transform {

/// Whether `tensor`, an argument of `parameter`, is kept. `tracked` has the parameter of each
/// tensor in the call that needs a gradient, and `is_tracked` is whether this is one of them.
bool saves_argument(const Operator& op, std::size_t parameter, const Tensor& tensor,
                    bool is_tracked, const Ints& tracked);
bool saves_result(const Operator& op, std::size_t result);

}  // namespace symshape::transform
