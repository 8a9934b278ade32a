#pragma once

#include <symshape/sym.hpp>

#include "base/python_float.hpp"

// The operations on floats that `sym.hpp` leaves to `compute`. Like the others, they check that the
// result has a value.

namespace symshape::detail {

SymFloat apply_to_floats(RealOp op, SymFloat a);
SymFloat apply_to_floats(RealOp op, SymFloat a, SymFloat b);

}  // namespace symshape::detail
