#pragma once

#include <cstdint>

#include "expr/arena.hpp"

// Algebra on the terms of polynomials, whatever their atoms stand for.

namespace symshape::detail::indexing {

/// `multiple * divisor + rest`.
struct Divided {
  Expr multiple;
  Expr rest;
};

/// What becomes of a coefficient that the divisor's does not divide.
enum class Inexact : std::uint8_t { stays, rounds_down, rounds_up, rounds_to_nearest };

/// Long division. The divisor is not 0.
Divided divide_terms(Arena& arena, Expr p, Expr divisor, Inexact inexact = Inexact::stays);
/// The largest term, with a positive coefficient, that divides all terms of both. `a` is not 0.
Expr common_term(Arena& arena, Expr a, Expr b);
/// Whether the polynomial `a` is of lower degree than `b`, or else has a smaller leading term.
bool looks_smaller(Expr a, Expr b);

}  // namespace symshape::detail::indexing
