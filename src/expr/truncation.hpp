#pragma once

#include "expr/arena.hpp"

// Division that rounds towards zero, as a choice by signs between Python's divisions.

namespace symshape::detail {

Expr truncated_quotient(Arena& arena, Expr a, Expr b);
Expr truncated_remainder(Arena& arena, Expr a, Expr b);

}  // namespace symshape::detail
