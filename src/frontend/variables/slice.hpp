#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

/// The indices that `slice` picks from a sequence of `length` items.
std::vector<std::int64_t> slice_indices(Trace& trace, Var slice, std::int64_t length);
/// The place of `index`, which counts from the end if negative. Breaks if it is out of range.
std::size_t place_of(Trace& trace, Var index, std::int64_t length, const Source& source);

}  // namespace symshape::frontend
