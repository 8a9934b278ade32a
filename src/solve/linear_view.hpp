#pragma once

#include "expr/arena.hpp"

namespace symshape::detail {

/// A polynomial as `atom * slope + rest`, where no term of `rest` has `atom` for a factor.
struct LinearView {
  Expr slope;
  Expr rest;
};

LinearView split_on(Arena& arena, Expr p, Expr atom);

}  // namespace symshape::detail
