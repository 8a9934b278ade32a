#pragma once

#include <cstddef>
#include <symshape/operator.hpp>

// What a differentiated call keeps for its backward pass. `Traits::saves` speaks of all operands
// at once; these add what follows from the part that each one plays.

namespace symshape::transform {

/// `others_tracked` is whether some other tensor in the call needs a gradient.
bool saves_argument(const Operator& op, std::size_t parameter, bool others_tracked);
bool saves_result(const Operator& op, std::size_t result);

}  // namespace symshape::transform
