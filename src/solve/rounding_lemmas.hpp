#pragma once

#include "solve/lemmas.hpp"

// The lemmas about a float that is rounded to an integer.

namespace symshape::detail {

/// Below 2**53, `math.ceil(n / 2)` is `(n + 1) // 2`.
void rounding_is_exact_while_small(LemmaContext& context, Expr rounded);
/// However large `n` is, `int(0.75 * n + 1)` lies between two lines of nearly that slope.
void scaling_is_nearly_linear(LemmaContext& context, Expr rounded);

}  // namespace symshape::detail
