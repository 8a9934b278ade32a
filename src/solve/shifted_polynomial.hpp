#pragma once

#include "expr/node.hpp"
#include "solve/range.hpp"

namespace symshape::detail {

class Ranges;

/// A range of `sum` that sees monotone products. Each atom is measured from one of its bounds, so
/// with `a, b >= 2` the sum `a*b - a` becomes `x*y + x + 2*y + 2` over `x, y >= 0`.
Range shifted_range(Expr sum, Ranges& ranges);

}  // namespace symshape::detail
